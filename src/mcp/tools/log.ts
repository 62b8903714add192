import * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { clip, dollars, number, oneLine } from '../../core/text.js';
import type { Dispatch } from '../../dispatch/describe.js';
import { refusePrivate } from '../../evidence/private-files.js';
import { localTime, verdictWord } from '../../insight/dispatch-text.js';
import { countDispatches } from '../../ledger/find-dispatches.js';
import { surroundingsOf } from '../../library/context.js';
import { withLog } from '../../library/log.js';
import { diffOf } from '../../library/review.js';
import { dispatchWithin } from '../../library/run.js';
import { projectRoot } from '../../system/project.js';
import { formatPatch } from '../../views/diff.js';
import { formatDispatch } from '../../views/dispatch.js';
import { quoted } from '../../views/prose.js';
import { SHOWN } from '../some.js';
import { type CallOptions, defineTool } from '../tool.js';

export const logTool = defineTool({
  name: 'log',
  description: "List this project's dispatches and their verdicts, or show one with its evidence.",
  input: z.strictObject({
    dispatch: z.string().optional().describe('An id'),
    report: z.boolean().optional().describe("That dispatch's last answer, whole"),
    diff: z.boolean().optional().describe('Its kept patch'),
    search: z.string().optional(),
    waiting: z.boolean().optional().describe('Only those that wait for a person'),
  }),
  readOnly: true,
  async call({ dispatch: named, report, diff, search, waiting }, options) {
    const shown = await withLog(options, ({ ledger, list, inFull }) => {
      const project = projectRoot(options.cwd);
      if (named !== undefined) {
        const dispatch = inFull(dispatchWithin(ledger, project, named));
        const { id, verdict, next, costUsd, attempts } = dispatch;
        const answer = attempts.findLast((attempt) => attempt.report)?.report;
        const digest = !report ? formatDispatch(dispatch) : answer ? quoted(answer) : 'No answer was recorded.';
        return { digest, facts: { id, verdict, next, costUsd } };
      }
      if (report || diff) throw new WaybillError(`\`${diff ? 'diff' : 'report'}\` needs a \`dispatch\``);
      const filter = { project, search, waiting };
      const total = countDispatches(ledger, filter);
      const listed = list({ ...filter, limit: SHOWN });
      const rest = total > SHOWN ? [`and ${number(total - SHOWN)} older`] : [];
      return {
        digest: [...listed.map(lineOf), ...rest].join('\n') || 'No dispatch of this project matches.',
        facts: { total, ids: listed.map(({ id }) => id) },
      };
    });
    return diff && named ? { ...shown, digest: await patchOf(named, options) } : shown;
  },
});

/** A person's run may have changed files that no model is to read. */
async function patchOf(id: string, options: CallOptions): Promise<string> {
  const { project, files, patch } = await diffOf(id, options);
  const paths = files.flatMap(({ from, path }) => (from ? [from, path] : path));
  await refusePrivate(paths, project, surroundingsOf(options));
  return quoted(formatPatch(patch, false));
}

function lineOf(dispatch: Dispatch): string {
  const { id, startedAt, description, role, attempts, costUsd } = dispatch;
  const cost = attempts.length > 0 ? `, cost ${dollars(costUsd)}` : '';
  const what = clip(oneLine(description || role || dispatch.class), 80);
  return `${id} ${localTime(startedAt)} ${verdictWord(dispatch)}${cost}: ${what}`;
}
