import * as z from 'zod';
import { describeGap, figuresOf, headline, reasonsOf } from '../../decide/describe.js';
import { decideDocument } from '../../library/decide.js';
import { some } from '../some.js';
import { defineTool, documentOf } from '../tool.js';

export const decideTool = defineTool({
  name: 'decide',
  description: 'Pick one row of a table by written rules, with no model. Give decision or file.',
  input: z.strictObject({
    decision: z
      .string()
      .optional()
      .describe(
        'YAML: key, sources {name: {file}}, fields {name: type}, exclude [{id, when}], rank [{id, by, order}]; CEL over item, now',
      ),
    file: z.string().optional(),
  }),
  readOnly: true,
  async call({ decision, file }, options) {
    const result = await decideDocument(documentOf('decision', decision, file), options);
    const { id, pick, tie, ranking, rankedBy, excluded, gaps, assumptions } = result;
    const lines = [
      headline(result),
      ...some('Gaps', gaps, describeGap),
      ...some('Ranking', ranking, (ranked) => [ranked.key, figuresOf(ranked, rankedBy)].filter(Boolean).join(': ')),
      ...some('Excluded', excluded, (each) => `${each.key}: ${reasonsOf(each)}`),
      ...some('Assumed', assumptions, String),
      ...(id ? [`In full: waybill decide --replay ${id} --all`] : []),
    ];
    const counts = { eligible: ranking.length, excluded: excluded.length, tied: tie.length, gaps: gaps.length };
    return { digest: lines.join('\n'), facts: { id, pick, counts } };
  },
});
