import { WaybillError } from '../core/errors.js';
import { frozenOf } from '../dispatch/same-work.js';
import { refusePrivate } from '../evidence/private-files.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import type { RunResult } from '../run/digest.js';
import type { RunRequest } from '../run/request.js';
import { resumeRun } from '../run/resume.js';
import { runContract } from '../run/start.js';
import { runs, sweepKilledRuns } from '../run/state.js';
import { isInside } from '../system/project.js';
import { confinement, withContext } from './context.js';
import type { RunOptions } from './types.js';

/** Starts a contract, takes over a dispatch that the hook sent offsite, or finishes one that was stopped. */
export function runWork(work: RunRequest['work'], options: RunOptions): Promise<RunResult> {
  const { worker, apply, branch, sample, wait, signal, onProgress } = options;
  return withContext(options, async (context) => {
    const root = confinement(options);
    const request: RunRequest = {
      work,
      cwd: context.cwd,
      author: root ? 'model' : 'person',
      worker,
      apply,
      branch,
      sample,
      wait,
      signal,
      onProgress: onProgress && (({ done, total }) => onProgress({ stage: 'work', done, total })),
    };
    if (sample !== undefined && !(Number.isInteger(sample) && sample > 0))
      throw new WaybillError('`sample` must be a whole number above 0');
    if (root && 'file' in work) await refusePrivate([work.file], context.cwd, { env: context.env });
    if (!('dispatch' in work)) return runContract(context, request);

    await sweepKilledRuns(context.ledger);
    const { id } = dispatchWithin(context.ledger, root, work.dispatch);
    const started = runs.get(context.ledger, id);
    if (!started) return runContract(context, request);
    if (worker) throw new WaybillError('a resumed run keeps its workers', { hint: 'Leave the worker out.' });
    if (sample) throw new WaybillError('a resumed run does all that is left', { hint: 'Leave `sample` out.' });
    // Its commands were never held to the allow list, and the person may have stopped it for a reason.
    if (root && started.resumable && !frozenOf(context.ledger, id)?.allow) {
      throw new WaybillError(`a person started dispatch ${id}, so only a person may resume it`, {
        hint: 'Tell the user.',
      });
    }
    return resumeRun(context, { ...request, id });
  });
}

/** The ledger is shared by all projects, and a model may name only its own project's dispatches. */
export function dispatchWithin(ledger: Ledger, root: string | undefined, id: string): DispatchRow {
  const row = dispatchNamed(ledger, id);
  if (root && !(row.project && isInside(root, root, row.project)))
    throw new WaybillError(`dispatch ${row.id} belongs to another project`);
  return row;
}
