import * as z from 'zod';
import { WaybillError } from '../../core/errors.js';
import { clip, dollars, number, oneLine } from '../../core/text.js';
import type { Dispatch } from '../../dispatch/describe.js';
import { localTime, verdictWord } from '../../insight/dispatch-text.js';
import { countDispatches } from '../../ledger/find-dispatches.js';
import { withLog } from '../../library/log.js';
import { dispatchWithin } from '../../library/run.js';
import { projectRoot } from '../../system/project.js';
import { formatDispatch } from '../../views/dispatch.js';
import { quoted } from '../../views/prose.js';
import { SHOWN } from '../some.js';
import { defineTool } from '../tool.js';

export const logTool = defineTool({
  name: 'log',
  description: "List this project's dispatches and their verdicts, or show one with its evidence.",
  input: z.strictObject({
    dispatch: z.string().optional().describe('An id'),
    report: z.boolean().optional().describe("That dispatch's last answer, whole"),
    search: z.string().optional(),
    waiting: z.boolean().optional().describe('Only those that wait for a person'),
  }),
  readOnly: true,
  call: ({ dispatch: named, report, search, waiting }, options) =>
    withLog(options, ({ ledger, list, inFull }) => {
      const project = projectRoot(options.cwd);
      if (named !== undefined) {
        const dispatch = inFull(dispatchWithin(ledger, project, named));
        const { id, verdict, next, costUsd, attempts } = dispatch;
        const answer = attempts.findLast((attempt) => attempt.report)?.report;
        const digest = !report ? formatDispatch(dispatch) : answer ? quoted(answer) : 'No answer was recorded.';
        return { digest, facts: { id, verdict, next, costUsd } };
      }
      if (report) throw new WaybillError('`report` needs a `dispatch`');
      const filter = { project, search, waiting };
      const total = countDispatches(ledger, filter);
      const listed = list({ ...filter, limit: SHOWN });
      const rest = total > SHOWN ? [`and ${number(total - SHOWN)} older`] : [];
      return {
        digest: [...listed.map(lineOf), ...rest].join('\n') || 'No dispatch of this project matches.',
        facts: { total, ids: listed.map(({ id }) => id) },
      };
    }),
});

function lineOf(dispatch: Dispatch): string {
  const { id, startedAt, description, role, attempts, costUsd } = dispatch;
  const cost = attempts.length > 0 ? `, cost ${dollars(costUsd)}` : '';
  const what = clip(oneLine(description || role || dispatch.class), 80);
  return `${id} ${localTime(startedAt)} ${verdictWord(dispatch)}${cost}: ${what}`;
}
