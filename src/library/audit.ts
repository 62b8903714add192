import { askerOf } from '../ask/asker.js';
import { loadAudit, readAudit } from '../audit/load.js';
import type { AuditResult } from '../audit/result.js';
import { runAudit } from '../audit/run.js';
import { confinement, withContext } from './context.js';
import type { AuditOptions, Document } from './types.js';

export function auditDocument(document: Document, options: AuditOptions): Promise<AuditResult> {
  const { signal, onProgress } = options;
  return withContext(options, async (context) => {
    const request = { ...context, root: confinement(options), signal };
    const plan = await ('file' in document
      ? loadAudit(document.file, request)
      : readAudit(document.text, 'audit', request));
    return runAudit(askerOf(context, signal), plan, {
      onProgress: (stage, done, total) => onProgress?.({ stage, done, total }),
    });
  });
}
