import { rmSync } from 'node:fs';
import { WaybillError } from '../core/errors.js';
import { workerInstructions } from '../core/report/instructions.js';
import type { Ending } from '../core/worker.js';
import { assessWork } from '../evidence/assess.js';
import type { CheckOptions } from '../evidence/check.js';
import { refusePrivate } from '../evidence/private-files.js';
import { probeContract } from '../evidence/probe.js';
import { snapshotTree } from '../evidence/snapshot.js';
import { newSnapshotFolder } from '../evidence/snapshot-store.js';
import { freezeWork } from '../run/plan.js';
import { submissionOf, workOf } from '../run/request.js';
import { optionsOf } from '../run/state.js';
import { runGuardOn } from '../tree/guard-before.js';
import { confinement, withContext } from './context.js';
import type { Document, Verification, Worker, WorkOptions } from './types.js';

/**
 * Judges work that your own code does in the project. The check must fail before `worker` is called and pass after it.
 * Every change in between counts as the worker's. Nothing is recorded, sent back or undone.
 */
export function verify(contract: Document, worker: Worker, options: WorkOptions): Promise<Verification> {
  const { signal } = options;
  return withContext(options, async (context) => {
    const { cwd, env } = context;
    if (confinement(options) && 'file' in contract) await refusePrivate([contract.file], cwd, { env });
    const submission = submissionOf(context, {
      work: contract,
      cwd,
      author: confinement(options) ? 'model' : 'person',
    });
    const work = workOf(submission);
    if (work.declaration.kind !== 'contract')
      throw new WaybillError('only a contract can be verified', { hint: 'Give `step`, `output` and `check`.' });
    const checking = (): CheckOptions => ({
      env,
      signal,
      deadline: Date.now() + optionsOf({}).checkTimeoutSeconds * 1000,
    });

    const listed = await freezeWork(context, submission, work);
    const frozen = await probeContract(listed, listed.root, checking());
    const { root, items } = frozen;
    // The caller's process may live on for long, and nothing needs these snapshots afterwards.
    const snapshots = newSnapshotFolder(root, { env });
    try {
      const base = await snapshotTree(root, { ...checking(), snapshots });
      const brief = `${work.task}\n\n${workerInstructions(frozen.contract, items, frozen.protection.files)}`;
      const answer = (await worker({ brief, items })) ?? '';

      const ending: Ending = answer.trim() ? { kind: 'whole' } : { kind: 'empty', why: 'the worker gave no answer' };
      const { judgement } = await assessWork(
        { ...frozen, snapshot: base },
        { ending, answer, toolLog: null, items },
        {
          root,
          base,
          shared: false,
          tryBefore: (guard) => runGuardOn(frozen, base, { ...checking(), snapshots }, guard),
        },
        { ...checking(), snapshots },
      );
      signal?.throwIfAborted();
      return judgement;
    } finally {
      rmSync(snapshots, { recursive: true, force: true });
    }
  });
}
