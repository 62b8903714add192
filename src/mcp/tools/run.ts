import * as z from 'zod';
import { isWaybillError, WaybillError } from '../../core/errors.js';
import { frozenOf } from '../../dispatch/same-work.js';
import { withContext } from '../../library/context.js';
import { runWork } from '../../library/run.js';
import type { Document } from '../../library/types.js';
import { digestOf, resultOf } from '../../run/digest.js';
import { runToResume } from '../../run/resume.js';
import { sweepKilledRuns } from '../../run/state.js';
import { readIfPresent } from '../../system/read-text.js';
import { withAnswer } from '../../views/run.js';
import { type CallOptions, defineTool, documentOf } from '../tool.js';

export const runTool = defineTool({
  name: 'run',
  description:
    'Have mechanical work done outside this context, checked, and applied if it passes. Give one of contract, file, dispatch.',
  input: z.strictObject({
    contract: z
      .string()
      .optional()
      .describe(
        'YAML: items (globs, !glob), step, output, check (fails now, passes after; "$ITEM", "$ITEM_STEM", "$ITEM_DIR"), guard (or a list)',
      ),
    file: z.string().optional(),
    dispatch: z.string().optional().describe('Id of one sent offsite, or stopped'),
    worker: z.string().optional().describe("A name in Waybill's policy"),
    sample: z.number().optional().describe('Try only this many items'),
    branch: z.string().optional().describe('Commit to this new branch instead'),
  }),
  async call({ contract, file, dispatch, worker, sample, branch }, options) {
    if ([contract, file, dispatch].filter((given) => given !== undefined).length !== 1)
      throw new WaybillError('give one of `contract`, `file` and `dispatch`');
    const work = dispatch === undefined ? documentOf('contract', contract, file) : { dispatch };
    const stopped = 'dispatch' in work || worker || sample ? null : await stoppedRunOf(work, options);
    if (stopped) options.onNotice?.('this contract had been stopped, and went on from where it was.');
    const result = await runWork(stopped ? { dispatch: stopped } : work, { ...options, worker, sample, branch });

    const { id, verdict, next, costUsd, run } = result;
    const digest = digestOf(result, {
      resume: `call this tool with {"dispatch": "${id}"}`,
      diff: `the log tool, with {"dispatch": "${id}", "diff": true}`,
      log: `the log tool, with {"dispatch": "${id}"}`,
    });
    return {
      digest: withAnswer(digest, result, readIfPresent),
      facts: { id, verdict, next, costUsd, applied: run?.applied ?? false, resumable: run?.resumable ?? false },
    };
  },
});

/** A cancelled call gets no result, and so no id. Making the same call again is how it is resumed. */
function stoppedRunOf(work: Document, options: CallOptions): Promise<string | null> {
  return withContext({ ...options, onNotice() {} }, async (context) => {
    await sweepKilledRuns(context.ledger);
    try {
      const id = runToResume(context, context.cwd, { work, cwd: context.cwd, author: 'model' });
      if (id === null || !frozenOf(context.ledger, id)?.allow) return null;
      const { verdict, run } = resultOf(context, id);
      return verdict === 'abandoned' && run?.resumable !== false ? id : null;
    } catch (error) {
      if (isWaybillError(error)) return null; // The run itself records a broken contract.
      throw error;
    }
  });
}
