import { askerOf } from '../ask/asker.js';
import { type AuditPlan, type AuditRequest, loadAudit, readAudit } from '../audit/load.js';
import type { AuditResult } from '../audit/result.js';
import { runAudit } from '../audit/run.js';
import { confinement, withContext } from './context.js';
import type { AuditOptions, Document } from './types.js';

/** What only the command line offers. */
interface Extras extends Pick<AuditRequest, 'overrides'> {
  fresh?: boolean;
  onStart?(audit: { id: string; resumed: boolean }, plan: AuditPlan): void;
}

export function auditDocument(document: Document, options: AuditOptions, extras: Extras = {}): Promise<AuditResult> {
  const { signal, onProgress } = options;
  const { overrides, fresh, onStart } = extras;
  return withContext(options, async (context) => {
    const request = { ...context, root: confinement(options), overrides, signal };
    const plan = await ('file' in document
      ? loadAudit(document.file, request)
      : readAudit(document.text, 'audit', request));
    return runAudit(askerOf(context, signal), plan, {
      fresh,
      onStart: (audit) => onStart?.(audit, plan),
      onProgress: (stage, done, total) => onProgress?.({ stage, done, total }),
    });
  });
}
