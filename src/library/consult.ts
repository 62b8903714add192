import { askerOf } from '../ask/asker.js';
import { type ConsultResult, consult } from '../consult/consult.js';
import { gatherMaterial } from '../consult/material.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { type PolicyInForce, workerNamed } from '../policy/load.js';
import { projectRoot } from '../system/project.js';
import { confinement, withContext } from './context.js';
import type { AuditOptions } from './types.js';

interface Consultation {
  question: string;
  files?: string[];
  /** Sends the changes since this revision. */
  diffFrom?: string;
  workers?: string[];
  /** Told who is asked and what is sent, before anything leaves. */
  onStart?(advisers: string[], sent: string[]): void;
}

/** The workers that were named, each once, or else the ladder's dearest. */
export function advisersOf(inForce: PolicyInForce, names: readonly string[] = []): NamedWorker[] {
  return [...new Set(names.length > 0 ? names : inForce.policy.ladder.slice(-1))].map((name) =>
    workerNamed(inForce, name),
  );
}

/** A second opinion, for the command line and the MCP server. */
export function consultAdvisers(consultation: Consultation, options: AuditOptions): Promise<ConsultResult> {
  const { question, files, diffFrom, workers, onStart } = consultation;
  const { signal, onProgress } = options;
  return withContext(options, async (context) => {
    const { cwd, env, inForce } = context;
    const advisers = advisersOf(inForce, workers);
    const material = await gatherMaterial({ cwd, env, files, diffFrom, root: confinement(options), signal });
    onStart?.(
      advisers.map(({ name }) => name),
      material.exhibits.map(({ name }) => name),
    );
    return consult(askerOf(context, signal), {
      question,
      advisers,
      project: projectRoot(cwd),
      material,
      onProgress: (done, total) => onProgress?.({ stage: 'advise', done, total }),
    });
  });
}
