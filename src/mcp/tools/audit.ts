import * as z from 'zod';
import { describeCost } from '../../ask/cost.js';
import { describeBound, headline } from '../../audit/describe.js';
import type { AuditedItem } from '../../audit/result.js';
import { auditDocument } from '../../library/audit.js';
import { some } from '../some.js';
import { defineTool, documentOf } from '../tool.js';

const withReason = ({ item, why }: AuditedItem): string => (why ? `${item}: ${why}` : item);

export const auditTool = defineTool({
  name: 'audit',
  description:
    'Ask one question of many files or rows: a cheap model screens, a strong one judges. Give audit or file.',
  input: z.strictObject({
    audit: z.string().optional().describe('YAML: items (glob, list or {file, key}), question (yes means a problem)'),
    file: z.string().optional(),
  }),
  async call({ audit, file }, options) {
    const result = await auditDocument(documentOf('audit', audit, file), options);
    const { id, finished, findings, unsure, unresolved, counts, missedAtMost, gaps, stages } = result;
    const lines = [
      `Audit ${id}: ${headline(result)}`,
      ...some('Findings', findings, withReason),
      ...some('Unsure, for a person', unsure, withReason),
      ...some('Unresolved', unresolved, ({ item }) => item),
      ...some('Gaps', gaps, String),
      ...describeBound(result),
      `Cost: screen ${describeCost(stages.screen)}, judge ${describeCost(stages.judge)}`,
      ...(finished ? [] : ['It is unfinished. The same call goes on where it stopped.']),
      `Every item: waybill audit --show ${id} --csv`,
    ];
    return { digest: lines.join('\n'), facts: { id, finished, counts, missedAtMost } };
  },
});
