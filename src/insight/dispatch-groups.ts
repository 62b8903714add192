// The dispatches behind a figure or a finding of the report.
import { REDO_KINDS } from '../ledger/aftermaths.js';
import type { Bounds } from '../ledger/bounds.js';
import type { Prices } from '../ledger/costs.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Condition } from '../ledger/search.js';
import { ofKinds } from './redos/list.js';
import { type Cell, RAN } from './report/cells.js';
import { dispatchFigures } from './report/dispatch-figures.js';
import { READINGS } from './report/readings.js';
import { MANY_RESUMES, RESUMES } from './report/resumed.js';
import { routingFigures } from './report/routing-figures.js';
import { Snapshot } from './snapshot.js';

/** SQL on a row of `dispatches`, or the report's own sum of one cell, so that a list and its figure can't disagree. */
type Test = string | ((cell: Cell) => number);

const withAttempt = (test: string): string =>
  `id IN (SELECT dispatchId FROM attempts INDEXED BY attemptsInBrief WHERE ${test})`;

export const GROUPS = {
  ran: ['A worker ran', RAN],
  cheap: ['Began on Haiku or Sonnet', (cell) => dispatchFigures({ cells: [cell], paid: [] }).cheap.count],
  inherited: ['Inherited Opus or Fable', (cell) => routingFigures([cell]).inheritedDear.count],
  'dear-by-default': [
    "Opus or Fable, perhaps by an agent's file",
    (cell) => routingFigures([cell]).dearByDefault.count,
  ],
  ungated: ['Ran with no gate', (cell) => routingFigures([cell]).ungated.count],
  'ignored-gate': ['Denied, and run all the same', (cell) => routingFigures([cell]).ignoredGate.count],
  'not-honoured': ['Ran on another model than was chosen', (cell) => routingFigures([cell]).notHonoured.length],
  'false-done': ['Said “done” while the check failed', withAttempt('falseDone')],
  checked: ['A check ran', withAttempt('falseDone IS NOT NULL')],
  'sent-back': ['Sent back', withAttempt("reason IN ('send-back', 'retry')")],
  resumed: [
    `Resumed ${MANY_RESUMES} times or more`,
    `${withAttempt("reason = 'resume'")} AND route != 'offsite' AND ${RESUMES} >= ${MANY_RESUMES}`,
  ],
  escalated: ['Escalated', withAttempt("reason = 'escalation'")],
  routed: [
    'Routed down by a rule',
    "action = 'atMost' AND mode = 'enforce' AND arm IS NOT 'holdout' AND verdict IS NOT 'denied'",
  ],
  'held-out': ['Held out', "arm = 'holdout'"],
  observed: ['Only observed', "mode = 'observe'"],
  offsite: ['Sent or run offsite', "(action = 'offsite' OR route != 'local')"],
  'no-usage': ['Left no usage', `NOT EXISTS (SELECT 1 FROM spend WHERE dispatchId = dispatches.id) AND ${RAN}`],
  redone: ['Silently redone', `id IN (SELECT dispatchId FROM aftermaths WHERE ${ofKinds(REDO_KINDS)})`],
} satisfies Record<string, [label: string, test: Test]>;

export type Group = keyof typeof GROUPS;
export const GROUP_NAMES = Object.keys(GROUPS) as Group[];

/** Holds for the dispatches that are in one of these cells. */
function inCells(ledger: Ledger, cells: readonly Cell[]): Condition {
  const [first] = cells;
  if (!first) return ['0'];
  const columns = ledger
    .all<{ name: keyof Cell }>("SELECT name FROM pragma_table_info('dispatches')")
    .flatMap(({ name }) => (name in first ? name : []));
  const wanted = `SELECT json_array(${columns.map((_, index) => `value ->> ${index}`)}) FROM json_each(?)`;
  return [
    `json_array(${columns}) IN (${wanted}) AND ${RAN}`,
    JSON.stringify(cells.map((cell) => columns.map((name) => cell[name]))),
  ];
}

export function inGroup(group: Group, ledger: Ledger, prices: Prices, scope: Bounds): Condition {
  const test: Test = GROUPS[group][1];
  if (typeof test === 'string') return [test];
  const { cells } = Snapshot.take(ledger, prices, (snapshot) => snapshot.sum(READINGS, scope));
  return inCells(ledger, cells.filter(test));
}
