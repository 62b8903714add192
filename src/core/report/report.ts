import { plain, readAnswerTable } from './answer-table.js';
import { itemFinder } from './item-names.js';

export type Status = 'done' | 'failed' | 'blocked';

export interface ReportRow {
  /** Null when the cell says something else. */
  status: Status | null;
  verified: string;
  question: string;
}

export interface WorkerReport {
  rows: Map<string, ReportRow>;
  ended: boolean;
  /** Rows for items that the worker was never given. */
  strangers: string[];
}

const COLUMNS = {
  item: ['item', 'items', 'unit', 'units', '單元', '单元'],
  status: ['status', 'state', '狀態', '状态'],
  verified: ['verified', 'verification', '已驗證', '已验证'],
  questions: ['questions', 'question', '待裁決', '待裁决'],
};

const STATUS_WORDS: [Status, RegExp][] = [
  ['blocked', /^(blocked|阻塞|受阻|待裁[決决])/],
  ['failed', /^(fail|not done|error|失[敗败]|未完成)/],
  ['done', /^((done|completed?|ok|pass(ed)?|fixed)\b|已?完成)/],
];
const NOTHING = /^(none|no|n\/?a|nil|no questions?|無|无|[-–—]*)\.?$/i;

/** Reads the report of a worker that had items. An item's last row counts. */
export function readReport(answer: string, items: readonly string[]): WorkerReport {
  const table = readAnswerTable(answer, COLUMNS);
  const find = itemFinder(items);
  const report: WorkerReport = { rows: new Map(), ended: table.ended, strangers: [] };
  for (const row of table.rows) {
    const item = find(row.item);
    const question = NOTHING.test(plain(row.questions)) ? '' : row.questions;
    if (item === undefined) report.strangers.push(plain(row.item));
    else report.rows.set(item, { status: statusOf(row.status), verified: row.verified, question });
  }
  return report;
}

/** A single task keeps the form that its brief asks for, so only a plain statement counts as a status. */
export function readSingleAnswer(answer: string): ReportRow {
  const question = /^[ \t*_>#`-]*BLOCKED[*_`]*[:：][*_ \t]*(.+)$/im.exec(answer)?.[1];
  if (question) return { status: 'blocked', verified: '', question };
  const saysDone = /\b(done|completed?|finished|fixed|implemented|pass(es|ed|ing)?)\b|完成/i.test(answer);
  const hedges = /\b(not|cannot|unable|fail\w*|still|except|partial\w*)\b|n['’]t\b|未|無法/i.test(answer);
  return { status: saysDone && !hedges ? 'done' : null, verified: '', question: '' };
}

function statusOf(cell: string): Status | null {
  const word = cell.toLowerCase().replace(/^[^\p{L}]+/u, '');
  if (word === '') return /[✅✓✔]/.test(cell) ? 'done' : /[❌✗]/.test(cell) ? 'failed' : null;
  return STATUS_WORDS.find(([, pattern]) => pattern.test(word))?.[0] ?? null;
}
