import type { Summary } from '../snapshot.js';
import { CAUSE_SUMS, type CauseSum } from './bill-figures.js';
import { CELLS, type Cell } from './cells.js';
import { CONTEXTS, type Contexts, REPORT_LENGTHS, TOOLS, type ToolSums } from './controller-figures.js';
import { PAID, type Paid } from './dispatch-figures.js';
import { ATTEMPTS, type AttemptCell, MOVES, type Move } from './outcome-figures.js';
import { RESUMED, type Resumed } from './resumed.js';
import { SLOTS, type SlotCost, USAGE, type UsageCell } from './usage-figures.js';

/** What a report reads from every dispatch, response and thread in scope. */
export interface Readings {
  cells: Cell[];
  paid: Paid[];
  attempts: AttemptCell[];
  moves: Move[];
  resumed: Resumed[];
  reportLengths: { lengths: number[] }[];
  usage: UsageCell[];
  slots: SlotCost[];
  contexts: Contexts[];
  tools: ToolSums[];
  causes: CauseSum[];
}

export const READINGS: Summary<Readings> = {
  name: 'report',
  tables: {
    cells: CELLS,
    paid: PAID,
    attempts: ATTEMPTS,
    moves: MOVES,
    resumed: RESUMED,
    reportLengths: REPORT_LENGTHS,
    usage: USAGE,
    slots: SLOTS,
    contexts: CONTEXTS,
    tools: TOOLS,
    causes: CAUSE_SUMS,
  },
};
