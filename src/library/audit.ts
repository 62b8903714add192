import { askerOf } from '../ask/asker.js';
import { type AuditPlan, type AuditRequest, loadAudit, readAudit } from '../audit/load.js';
import { type Projection, projectAudit } from '../audit/projection.js';
import type { AuditResult } from '../audit/result.js';
import { runAudit } from '../audit/run.js';
import { type CallContext, confinement, withContext } from './context.js';
import type { AuditOptions, Document } from './types.js';

/** What only the command line offers. */
interface Extras extends Pick<AuditRequest, 'overrides'> {
  fresh?: boolean;
  onStart?(audit: { id: string; resumed: boolean }, plan: AuditPlan): void;
}

function planOf(
  document: Document,
  context: CallContext,
  options: AuditOptions,
  { overrides }: Extras,
): Promise<AuditPlan> {
  const request = { ...context, root: confinement(options), overrides, signal: options.signal };
  return 'file' in document ? loadAudit(document.file, request) : readAudit(document.text, 'audit', request);
}

export function projectDocument(document: Document, options: AuditOptions, extras: Extras): Promise<Projection> {
  return withContext(options, async (context) =>
    projectAudit(askerOf(context), await planOf(document, context, options, extras)),
  );
}

export function auditDocument(document: Document, options: AuditOptions, extras: Extras = {}): Promise<AuditResult> {
  const { signal, onProgress } = options;
  const { fresh, onStart } = extras;
  return withContext(options, async (context) => {
    const plan = await planOf(document, context, options, extras);
    return runAudit(askerOf(context, signal), plan, {
      fresh,
      onStart: (audit) => onStart?.(audit, plan),
      onProgress: (stage, done, total) => onProgress?.({ stage, done, total }),
    });
  });
}
