import { END_MARKER } from '../report/answer-table.js';
import { stepLeftUndone } from '../report/last-words.js';
import { count, listSome, number } from '../text.js';
import type { Verdict } from '../vocabulary.js';
import { type CommandKey, type Evidence, passed, runsOf } from './evidence.js';
import { type Findings, findingsOf, type Problem } from './findings.js';
import { describeWeakening, permitFor, summarize, type Weakened } from './weakened.js';

export interface Judgement {
  verdict: Verdict;
  /** Why, in a sentence without its full stop. */
  reason: string;
  /** The items that still need work: all of them when what fails is not tied to an item. */
  failing: string[];
  /** Everything that is wrong, at once. Empty when accepted. */
  problems: Problem[];
  questions: string[];
  /** Worth knowing, and no ground for the verdict. */
  notes: string[];
  /** The notes that the person should read too. Absent when there are none. */
  alarms?: string[];
  /** Citations that are false. */
  citations: string[];
  /** Paths that the worker had no right to change: protected, out of scope, or with a finding and of no item. */
  violations: string[];
  /** What the inspection found in the worker's change. Absent from judgements that version 0.1 stored. */
  weakened?: Weakened[];
  /** Waybill's own runs. `failed` counts items, or is 1 for a command over all of them. */
  ran: { kind: CommandKey; command: string; failed: number; error: string | null }[];
  /** The worker said done, and Waybill's own run failed. Null when nothing was run. */
  falseDone: boolean | null;
  /** To be judged again when the other workers in the tree have stopped. */
  awaitsSibling: boolean;
}

/** Opens the note on how to permit a finding. */
export const IF_MEANT = 'if that is meant';

/** The verdict on one attempt. Pure, and the same for the hook and for `run`. */
export function judge(evidence: Evidence): Judgement {
  const { inspection, alarms = [] } = evidence;
  const findings = findingsOf(evidence);
  const [verdict, reason] = verdictOf(evidence, findings);
  const accepted = verdict === 'accepted';
  const problems = accepted ? [] : problemsOf(evidence, findings);
  return {
    verdict,
    reason,
    failing: accepted ? [] : failingItems(evidence, findings, problems),
    problems,
    questions: findings.questions,
    notes: [
      ...(accepted ? formNotes(findings) : []),
      ...inspectionNotes(inspection),
      ...findings.notes,
      ...(inspection?.notes ?? []),
      ...alarms,
    ],
    ...(alarms.length > 0 && { alarms }),
    citations: evidence.citations?.wrong ?? [],
    violations: [
      ...new Set(
        [...(inspection?.violations ?? []), ...refuting(inspection).filter(({ item }) => item === undefined)].map(
          ({ path }) => path,
        ),
      ),
    ],
    weakened: (inspection?.weakened ?? []).map(({ item: _item, ...finding }) => finding),
    ran: runsOf(inspection).map(([kind, { command, failures, error }]) => ({
      kind,
      command,
      failed: failures.length,
      error,
    })),
    falseDone: findings.falseDone,
    awaitsSibling: verdict === 'unverified' && findings.awaitsSibling,
  };
}

/** Whether the attempt holds a change that a fresh worker should not be handed. */
export function isTainted({ violations, weakened = [] }: Judgement): boolean {
  return violations.length > 0 || weakened.some(({ refutes }) => refutes);
}

/** The first of these that applies. */
function verdictOf(evidence: Evidence, findings: Findings): [Verdict, string] {
  const { ending, items, inspection, citations, answer } = evidence;
  const { check = null, guard = null, violations = [], vanished = [], doubts = [] } = inspection ?? {};

  if (violations.length > 0) {
    const what = violations.some(({ kind }) => kind === 'protected')
      ? 'what is protected'
      : 'what is outside its scope';
    return [
      'refuted',
      `the worker changed ${what}: ${listSome(
        violations.map(({ path }) => path),
        5,
      )}`,
    ];
  }
  const weakened = refuting(inspection);
  const runs = runsOf(inspection).map(([, run]) => run);
  if (passed(check) && runs.every(passed) && vanished.length + weakened.length === 0 && doubts.length === 0) {
    const checked = check?.items ?? items.length;
    const scope = checked > 1 ? ` on all ${number(checked)} items` : '';
    return ['accepted', `Waybill's own check passes${scope}${guardsClause(inspection)}`];
  }

  if (ending.kind === 'blocked') return ['blocked', `the worker could not run: ${ending.why}`];
  if (weakened.length > 0) return ['refuted', `the change has ${summarize(weakened)}`];
  const broken = runs.find(({ error }) => error);
  if (broken) return ['blocked', `\`${broken.command}\` could not run: ${broken.error}`];
  if (findings.waitsOnQuestions) return ['blocked', 'all that is left waits on a question'];
  if (ending.kind === 'unknown') return ['unverified', `the answer could not be read: ${ending.why}`];

  if (ending.kind === 'cut-off') return ['incomplete', `the answer is cut off: ${ending.why}`];
  if (ending.kind === 'empty' || answer.trim() === '') return ['incomplete', 'the answer is empty'];
  const promise = stepLeftUndone(answer);
  if (promise) return ['incomplete', `the worker stopped in mid-task, on the words "${promise}"`];
  if (findings.rowless.length > 0)
    return ['incomplete', `the report has no row for ${share(findings.rowless.length, items)}`];
  if (findings.markerMissing) return ['incomplete', `the report stops before ${END_MARKER}`];

  const failedItems = findings.failures.filter(({ item }) => item !== null).length;
  if (failedItems > 0) return ['refuted', `the check fails on ${share(failedItems, items)}`];
  const [first] = [...findings.failures.map(({ text }) => text), ...findings.falseClaims];
  if (first) return ['refuted', first];
  if (citations && citations.wrong.length * 2 > citations.checked) {
    return [
      'refuted',
      `${number(citations.wrong.length)} of its ${count(citations.checked, 'citation')} can't be true`,
    ];
  }

  const withoutCheck = passed(guard) ? 'the guard passes, and there is no check to prove the work' : 'no check was run';
  return ['unverified', [...doubts, ...findings.excuses].join('; ') || withoutCheck];
}

function guardsClause(inspection: Evidence['inspection']): string {
  const guards = [inspection?.guard, inspection?.finalGuard].flatMap((run) => run ?? []);
  if (guards.length === 0) return '';
  const both = guards.length > 1;
  if (guards.some(({ oldFailures }) => oldFailures?.length))
    return `, and ${both ? 'the guards have' : 'the guard has'} no new failure`;
  return both ? ', and so do both guards' : ', and so does the guard';
}

function refuting(inspection: Evidence['inspection']): (Weakened & { item?: string })[] {
  return inspection?.weakened?.filter(({ refutes }) => refutes) ?? [];
}

function inspectionNotes(inspection: Evidence['inspection']): string[] {
  const { weakened = [], unchanged = [], check = null } = inspection ?? {};
  const noted = weakened.filter(({ refutes }) => !refutes);
  const meant = refuting(inspection).filter(({ kind }) => kind !== 'work-lost');
  const failed = new Set(check?.failures.map(({ item }) => item));
  const idle = check && !check.error && !failed.has(null) ? unchanged.filter((item) => !failed.has(item)) : [];
  return [
    meant.length > 0 && `${IF_MEANT}, the contract must say \`${permitFor(meant)}\`, or list the paths there`,
    noted.length > 0 && `the change has ${summarize(noted)}, which does not refute it`,
    idle.length > 0 && `the check passes on ${listSome(idle, 5)}, which the work never changed`,
  ].filter((note) => note !== false);
}

function share(part: number, items: readonly string[]): string {
  return part > items.length ? count(part, 'item') : `${number(part)} of ${count(items.length, 'item')}`;
}

function problemsOf({ inspection, ending, citations }: Evidence, findings: Findings): Problem[] {
  const whole = (text: string): Problem => ({ item: null, text });
  const weakened = refuting(inspection);
  const failed = new Set(findings.failures.map(({ item }) => item));
  const rowless = new Set<string | null>(findings.rowless);
  // An item that passes its own check is done, whatever its row says.
  const unproven = (items: string[]): string[] =>
    provesItems(inspection) ? [] : items.filter((item) => !failed.has(item));
  return [
    ...(inspection?.violations ?? []).map(({ path, kind }) =>
      whole(`${path} is ${kind === 'protected' ? 'protected' : 'outside the scope'}; put it back as it was`),
    ),
    ...weakened.map(
      (finding): Problem => ({ item: finding.item ?? null, text: describeWeakening(finding), weakening: true }),
    ),
    ...findings.failures.map((failure) =>
      rowless.has(failure.item) ? { ...failure, text: `${failure.text}, and it has no row` } : failure,
    ),
    ...unproven(findings.rowless).map((item) => ({
      item,
      text: 'it has no row with a status of done, failed or blocked',
    })),
    ...unproven(findings.givenUp).map((item) => ({ item, text: 'the report says that it is not done' })),
    ...findings.falseClaims.map(whole),
    ...(citations?.wrong ?? []).map(whole),
    ...(ending.kind === 'whole' && findings.markerMissing ? [whole(`the report does not end with ${END_MARKER}`)] : []),
  ];
}

function provesItems(inspection: Evidence['inspection']): boolean {
  return inspection?.check?.perItem === true && inspection.check.error === null;
}

function failingItems({ items, inspection }: Evidence, findings: Findings, problems: Problem[]): string[] {
  const named = problems.flatMap(({ item }) => item ?? []);
  const wholeFails =
    findings.failures.some(({ item }) => item === null) ||
    Boolean(inspection?.violations.length) ||
    refuting(inspection).some(({ item }) => item === undefined);
  // A worker can break an item that an earlier attempt had finished, so `named` may hold more than it was given.
  return [...new Set(wholeFails || named.length === 0 ? [...items, ...named] : named)];
}

function formNotes({ rowless, givenUp, markerMissing, falseClaims }: Findings): string[] {
  return [
    ...falseClaims,
    ...(rowless.length > 0 ? [`the report has no readable status for ${listSome(rowless, 3)}`] : []),
    ...(givenUp.length > 0 ? [`the report calls ${listSome(givenUp, 3)} not done, though the check passes`] : []),
    ...(markerMissing && rowless.length === 0 ? [`the report does not end with ${END_MARKER}`] : []),
  ];
}
