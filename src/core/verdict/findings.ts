import { falseClaims } from '../report/claims.js';
import { type ReportRow, readReport, readSingleAnswer } from '../report/report.js';
import { count, listSome } from '../text.js';
import { type CheckRun, type CommandKey, type Evidence, runsOf } from './evidence.js';

/** One thing that is wrong, for a worker or the controller to put right. */
export interface Problem {
  /** Null when it concerns the whole attempt. */
  item: string | null;
  text: string;
  /** What the check printed. */
  output?: string;
  /** It stands for one of the judgement's `weakened`. */
  weakening?: true;
}

/** The worker's report set beside Waybill's own evidence. */
export interface Findings {
  /** Failures of the check and the guard that are the worker's to answer for, and vanished items. */
  failures: Problem[];
  /** Why other failures can't be laid on the worker. */
  excuses: string[];
  /** Some failure waits for another worker to stop. */
  awaitsSibling: boolean;
  /** Items that have no readable row. */
  rowless: string[];
  /** Items that the worker itself calls failed or blocked. */
  givenUp: string[];
  markerMissing: boolean;
  falseClaims: string[];
  questions: string[];
  /** All that fails is blocked on a question. */
  waitsOnQuestions: boolean;
  falseDone: boolean | null;
  notes: string[];
}

export function findingsOf({ answer, items, inspection, toolLog }: Evidence): Findings {
  const report = inspection && items.length > 0 ? readReport(answer, items) : null;
  const rows = new Map<string | null, ReportRow>(
    report?.rows ?? (inspection ? [[null, readSingleAnswer(answer)]] : []),
  );
  const { check = null, vanished = [], guardWasRed, siblingWriting } = inspection ?? {};

  const failures: Problem[] = vanished.map((item) => ({ item, text: 'the file is gone; restore it' }));
  const gone = new Set<string | null>(vanished);
  const excuses: string[] = [];
  let awaitsSibling = false;
  const weigh = (key: CommandKey, run: CheckRun): void => {
    if (run.error || run.failures.length === 0) return;
    if (!run.perItem && siblingWriting) {
      awaitsSibling = true;
      excuses.push(`the ${key} fails while another worker is still writing, and is run again when that one stops`);
    } else if (key === 'guard' && guardWasRed) {
      excuses.push(`the guard \`${run.command}\` fails, and was red before the work too`);
    } else {
      for (const { item, exitCode, output, how = `exits ${exitCode}` } of run.failures) {
        const text = item === null ? `the ${key} \`${run.command}\` ${how}` : `the check ${how}`;
        if (!gone.has(item)) failures.push({ item, text, ...(output && { output }) });
      }
    }
  };
  const runs = runsOf(inspection);
  for (const [key, run] of runs) weigh(key, run);

  const statusOf = (item: string | null): ReportRow['status'] => rows.get(item)?.status ?? null;
  const asks = (item: string | null): boolean => statusOf(item) === 'blocked' && rows.get(item)?.question !== '';
  const rowless = report ? items.filter((item) => statusOf(item) === null) : [];
  const givenUp = items.filter((item) => statusOf(item) === 'failed' || statusOf(item) === 'blocked');
  const subjects = report ? items : [null];
  const notDone = subjects.filter((item) => statusOf(item) !== 'done');
  const named = failures.flatMap(({ item }) => item ?? []);
  // A command over the whole tree is explained by the items that are known to be left undone.
  const unfinished = check?.perItem ? named : notDone;
  const cells = new Set([...rows.values()].filter(({ status }) => status === 'done').map(({ verified }) => verified));
  const checked = runs.some(([, run]) => !run.error);

  return {
    failures,
    excuses,
    awaitsSibling,
    rowless,
    givenUp,
    markerMissing: report !== null && !report.ended,
    falseClaims: toolLog ? [...new Set([...cells].flatMap((cell) => falseClaims(cell, toolLog)))] : [],
    questions: [...rows].flatMap(([item, { question }]) =>
      question ? [item ? `${item}: ${question}` : question] : [],
    ),
    waitsOnQuestions: unfinished.length > 0 && unfinished.every(asks),
    falseDone: checked
      ? failures.some(({ item }) => (item === null ? notDone.length === 0 : statusOf(item) === 'done'))
      : null,
    notes: report?.strangers.length
      ? [
          `the report has ${count(report.strangers.length, 'row')} for no item of this attempt: ${listSome(report.strangers, 3)}`,
        ]
      : [],
  };
}
