import { clip, count, dollars, number } from '../../core/text.js';
import type { BillFigures, Cause } from '../../insight/report/bill-figures.js';
import { compact, percent } from '../../insight/report/figures-text.js';
import { ratio, sum } from '../../insight/report/sums.js';
import { type Block, table } from '../document.js';

const MOST_ROWS = 10;
export const CAUSE_NAMES: Record<Cause, string> = {
  'base-context': 'Base context',
  'tool-output': 'Tool output carried',
  reports: 'Reports carried',
  conversation: 'Conversation',
  'cache-lost': 'Cache lost',
  output: 'Output',
  compactions: 'Compactions',
  advisers: 'Adviser calls',
  'not-explained': 'Not explained',
};
const PIECES: Record<BillFigures['baseContext'][number]['kind'], string> = {
  system: "The host's own prompt",
  instructions: 'File',
  tool: 'Tool',
  mcp: 'MCP server',
  skill: 'Skill',
  agents: 'The list of subagents',
  other: 'Not itemised in the log',
};
export const LOSS_NAMES: Record<BillFigures['cacheLost'][number]['why'], string> = {
  idle: 'Idle for up to an hour, on a five-minute cache',
  paused: 'Idle for up to an hour',
  away: 'Idle for over an hour',
  'model-switch': 'A switch of model',
  other: 'A changed prompt, or no cause that the log shows',
};

const present = (bill: BillFigures): BillFigures['parts'] => bill.parts.filter(({ usd }) => usd > 0);

/** The causes in a sentence. */
export function billInBrief(bill: BillFigures): string[] {
  const parts = present(bill).map(({ cause, share }) => `${CAUSE_NAMES[cause].toLowerCase()} ${percent(share)}`);
  return parts.length > 0 ? [`Controllers' bill of ${dollars(bill.totalUsd)}: ${parts.join(', ')}.`] : [];
}

export function billBlocks(bill: BillFigures): Block[] {
  const { totalUsd, compactions } = bill;
  const line = (name: string, usd: number): string[] => [name, dollars(usd), percent(ratio(usd, totalUsd))];
  const dearest = (rows: [name: string, usd: number][]): string[][] => {
    const rest = rows.length > MOST_ROWS ? rows.slice(MOST_ROWS - 1) : [];
    const shown = rows.slice(0, rows.length - rest.length).map(([name, usd]) => line(name, usd));
    const restUsd = sum(rest, (row) => row[1]);
    return rest.length > 0 ? [...shown, line(`and ${number(rest.length)} more`, restUsd)] : shown;
  };
  const isItemised = bill.baseContext.some(({ kind }) => kind !== 'other');
  const pieces = bill.baseContext.map(({ kind, name, usd }): [string, number] => [
    name ? `${PIECES[kind]} ${lastOf(name)}` : PIECES[kind],
    usd,
  ]);
  return [
    ...table(
      ['Cause', 'Cost', 'Share'],
      [...present(bill).map(({ cause, usd }) => line(CAUSE_NAMES[cause], usd)), line('Total', totalUsd)],
    ),
    ...(compactions.estimatedUsd > 0
      ? [
          `The host logs no usage for a compaction, so ${dollars(compactions.estimatedUsd)} of the cost of ${count(compactions.count, 'compaction')} is an estimate. No other section counts it.`,
        ]
      : []),
    ...(present(bill).some(({ cause }) => cause === 'not-explained')
      ? ['What is not explained is in logs that were deleted or rewritten before their turns were traced.']
      : []),
    ...table(['Base context', 'Cost', 'Share'], isItemised ? dearest(pieces) : []),
    ...table(['Output carried, of', 'Cost', 'Share'], dearest(bill.toolOutput.map(({ tool, usd }) => [tool, usd]))),
    ...table(
      ['Dearest calls', 'Session', 'Tokens', 'Cost'],
      bill.dearestCalls.map(({ tool, subject, session, tokens, usd }) => [
        `${tool} ${tool === 'Read' ? lastOf(subject ?? '') : clip(subject ?? '', 44)}`.trim(),
        session.slice(0, 8),
        compact(tokens),
        dollars(usd),
      ]),
      2,
    ),
    ...table(
      ['Cache lost to', 'Times', 'Cost'],
      bill.cacheLost.map(({ why, times, usd }) => [LOSS_NAMES[why], number(times), dollars(usd)]),
    ),
  ];
}

/** The end of a path says the most. */
function lastOf(path: string): string {
  const characters = [...path];
  return characters.length > 44 ? `…${characters.slice(-43).join('')}` : path;
}
