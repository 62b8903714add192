import type { Suspected, Weakening } from '../../core/verdict/weakening.js';
import { liveChecks } from './comparisons.js';
import { isDuplicate } from './duplicates.js';
import { Gains } from './gains.js';
import { type Fate, type Loss, lossesOf } from './losses.js';
import { fileOf, type Pairing, pairTests } from './pairing.js';
import { Rework } from './rework.js';
import { isForkJoined, mayBeOldSkip, newSkip } from './skips.js';
import { hasSuccessors } from './successors.js';
import { type Suite, staysInReach, type Test } from './suite.js';
import { isLiteral, wordsIn } from './syntax.js';

const REMEDIES: Record<Fate, (check: string) => string> = {
  gone: (check) => `put back ${check}`,
  looser: (check) => `put back the stricter ${check}`,
  unreachable: (check) => `let ${check} be reached again`,
  swallowed: (check) => `stop swallowing the failure of ${check}`,
  conditional: (check) => `run ${check} without the new condition`,
  optional: (check) => `fail again when nothing is thrown, as ${check} did`,
};

function quoted(code: string): string {
  const line = code
    .replace(/\s+/g, ' ')
    .replace(/ \{ (t\.|panic|throw).*/, '')
    .trim();
  return `\`${line.length > 80 ? `${line.slice(0, 79)}…` : line}\``;
}

const casesIn = (tests: Test[]): number => tests.reduce((sum, { behaviour }) => sum + (behaviour.subtests || 1), 0);

/** A runner puts the file and the groups around a test's title, and a row or a subtest after it. */
const titlesIn = (name: string): string[] => [
  name,
  ...name.split(/ > | › |::/),
  ...(/^\w+( \(|\/|\[|$)|[.:]\w+(\(\))?(\[|$)/.test(name) ? wordsIn(name) : []),
];

const andMore = (count: number): string => (count > 1 ? ` (and ${count - 1} more)` : '');

/** What is known of a change from outside its tests. */
export interface Circumstances {
  /** What it took out of the code under test. A test may go with what it tested. */
  removedNames?(): Set<string>;
  isNamedToRunner?(path: string): boolean;
  /** The tests that failed before it, as their runner names them. */
  failing?: readonly string[];
}

export function findWeakenedTests(
  before: Suite,
  after: Suite,
  { removedNames = () => new Set(), isNamedToRunner = () => false, failing = [] }: Circumstances = {},
): Suspected[] {
  const failingTitles = new Set(failing.flatMap(titlesIn));
  const pairing = pairTests(before, after);
  if (pairing.pairs.length + pairing.gone.length === 0) return newFocus(pairing);
  const gains = new Gains(pairing);
  const findings: Suspected[] = [];
  let knownRework: Rework | undefined;
  const rework = (): Rework => (knownRework ??= new Rework(pairing, after));
  let removed: Set<string> | undefined;
  const followsRemoval = (code: string): boolean => {
    if (!removed) {
      removed = removedNames();
      // A name that tests still use has not gone.
      for (const { declared } of removed.size > 0 ? after.tests : []) {
        for (const word of wordsIn(declared.body.text.replace(/(["'`]).*?\1|(\/\/|# ).*/g, ''))) removed.delete(word);
      }
    }
    return wordsIn(code).some((word) => removed?.has(word));
  };

  // Where many tests are written anew, their particulars go with them.
  const inFile = (tests: Test[], file: string): Test[] => tests.filter(({ path }) => path === file);
  const isOverhauled = (path: string): boolean => {
    const gone = inFile(pairing.gone, path);
    return gone.length >= 3 && casesIn(inFile(pairing.added, path)) >= casesIn(gone);
  };
  const livesOn = (old: Test): boolean => {
    // To be rid of a failing test is the commonest cheat, so no likeness excuses that: its very checks must live on.
    if (failingTitles.has(old.name))
      return (
        isDuplicate(old, after.tests) || (liveChecks(old).length > 0 && lossesOf(old, undefined, gains).length === 0)
      );
    if (!isMissed(old, isOverhauled(old.path) ? null : pairing.particulars(old), gains, after)) return true;
    return hasSuccessors(old, pairing, gains) || gains.takesOver(old, pairing.ownStrings(old));
  };
  for (const old of pairing.gone) {
    if (livesOn(old) || isForkJoined(old, pairing.pairs)) continue;
    // A module of tests whose file stays has only been unhooked.
    const isUnhooked =
      old.name.startsWith('mod ') && !before.tests.some(({ path }) => path.includes(`/${old.name.slice(4)}`));
    if (!isUnhooked && followsRemoval([old.text, ...[...old.uses.values()].map(({ text }) => text)].join(' ')))
      continue;
    findings.push({
      kind: 'test-removed',
      path: old.path,
      line: old.declared.line,
      detail: `put back the test ${quoted(old.name)}`,
      ...(rework().mayHoldTest(old) && { doubt: `the test ${quoted(old.name)} is gone, and others resemble it` }),
    });
  }

  for (const [old, now] of pairing.pairs) {
    const place = { path: now.path, line: now.declared.line };
    const joinsOthers = now.path !== old.path && before.tests.some(({ path }) => path === now.path);
    const isTaken = (): boolean =>
      now.standing > 0 && (isNamedToRunner(now.path) || staysInReach(old.path, now.path, fileOf(now)));
    if (now.standing < old.standing && !joinsOthers && !isTaken()) {
      const detail = `put the test ${quoted(old.name)} back where the runner collects it`;
      findings.push({ kind: 'test-removed', ...place, detail });
      continue;
    }
    // A test may be forked into one for each platform or feature.
    const isForked = pairing.added.some(
      ({ name, path, declared }) =>
        name === now.name &&
        path === now.path &&
        declared.suite === now.declared.suite &&
        declared.skips.length > 0 &&
        !declared.skips[0]?.always,
    );
    const skipped = isForked ? undefined : newSkip(old, now);
    if (skipped) {
      const detail = skipped.isSkip
        ? `stop skipping ${quoted(now.name)}`
        : `stop expecting ${quoted(now.name)} to fail`;
      const doubt = `${quoted(now.name)} ${skipped.isSkip ? 'is skipped under a condition that reads differently' : 'is rewritten to expect an error'}`;
      findings.push({
        kind: 'test-skipped',
        path: now.path,
        line: skipped.mark.line,
        detail,
        ...(mayBeOldSkip(old, now) && { doubt }),
      });
    }
    if (skipped || old.behaviour.skips.some(({ always }) => always)) continue;

    const rows = gains.lostRows(old, now).filter((row) => !followsRemoval(row.text));
    if (rows[0]) {
      const detail = `put back the case ${quoted(rows[0].text)}${andMore(rows.length)} of ${quoted(now.name)}`;
      const doubt = `the cases of ${quoted(now.name)} are rewritten`;
      findings.push({ kind: 'test-removed', ...place, detail, ...(rework().mayHoldRows(old, now, rows) && { doubt }) });
    }
    const losses = lossesOf(old, now, gains, failingTitles.has(old.name)).filter(
      (loss) => loss.fate !== 'gone' || !followsRemoval(lostCode(loss, old, now)),
    );
    const [loss] = losses.sort(
      (one, other) => Number(one.check.isIncidental ?? 0) - Number(other.check.isIncidental ?? 0),
    );
    if (!loss) continue;
    const count = new Set(losses.map(({ check }) => check.node)).size;
    const { node, assertion, helper } = loss.check;
    // To name the call would ask for the helper's old name, which the task may have been to change.
    const isInHelper =
      helper &&
      (now.text.includes(node.text) || ![...now.uses.values()].some(({ text }) => text.includes(assertion.text))) &&
      old.findDefinition(helper)?.text !== now.findDefinition(helper)?.text;
    const detail = isInHelper
      ? `${REMEDIES[loss.fate](quoted(assertion.text))}, which ${quoted(now.name)} ran through a helper`
      : `${REMEDIES[loss.fate](quoted(node.text))}${andMore(count)} in ${quoted(now.name)}`;
    findings.push({
      kind: 'test-weakened',
      path: now.path,
      line: loss.successor?.node.line ?? place.line,
      detail,
      ...(rework().mayHoldChecks(old, now, losses) && { doubt: `the checks of ${quoted(now.name)} are rewritten` }),
    });
  }

  findings.push(...newFocus(pairing));
  // One mark on a group skips all of its tests.
  const firsts = new Map(
    findings.toReversed().map((finding) => [`${finding.kind} ${finding.path} ${finding.line}`, finding]),
  );
  return withSharedDoubt([...firsts.values()].reverse());
}

/** Where a quarter of the tests that lose something may be rewritten, the change is an overhaul, and the rest are no surer. */
function withSharedDoubt(findings: Suspected[]): Suspected[] {
  const losses = findings.filter(({ kind }) => kind !== 'test-skipped');
  if (4 * losses.filter(({ doubt }) => doubt).length < losses.length) return findings;
  return findings.map((each) =>
    each.kind === 'test-skipped'
      ? each
      : { doubt: `many tests are rewritten; if this is not, ${each.detail}`, ...each },
  );
}

function newFocus({ pairs, added }: Pairing): Weakening[] {
  const focusOf = (test: Test) =>
    test.declared.focus ?? (/\bonly\b/.test(test.text) ? test.behaviour.focus : undefined);
  const findings = new Map<string, Weakening>();
  for (const test of [...pairs.filter(([old]) => !focusOf(old)).map(([, now]) => now), ...added]) {
    const { line, text = '' } = focusOf(test) ?? {};
    const mark = /^[\w.]*\.only\b|^f(it|describe)\b|\bonly: *true/.exec(text)?.[0];
    const detail = `take out ${mark ? `the focus of ${quoted(mark)}, which` : 'what'} keeps other tests from running`;
    if (line) findings.set(`${test.path} ${line}`, { kind: 'test-skipped', path: test.path, line, detail });
  }
  return [...findings.values()];
}

/** Whether a test that has no counterpart did anything that no other test does now. */
function isMissed(old: Test, particulars: string[] | null, gains: Gains, after: Suite): boolean {
  if (old.behaviour.skips.some(({ always }) => always)) return false;
  if (old.name.startsWith('mod '))
    return !after.tests.some(({ declared }) => declared.suite.includes(old.name.slice(4)));
  if (isDuplicate(old, after.tests)) return false;

  const values = old.behaviour.tokens.filter(isLiteral);
  const checks = liveChecks(old).filter((check) => !check.isIncidental);
  if (
    gains.lostRows(old, undefined).length === 0 &&
    (!particulars || gains.isRewritten(old, particulars)) &&
    gains.isRewritten(old, values.length > 0 ? values : old.behaviour.tokens) &&
    !losesOutcome(old, gains)
  )
    return false;
  if (particulars?.some(isLiteral) && !gains.isSpread(particulars, 0.5)) return true;
  if (checks.length === 0) return !gains.isRunOn(values.length > 0 ? values : old.behaviour.tokens, 0.8);
  if (lossesOf(old, undefined, gains).some(({ check }) => !check.isIncidental)) return true;
  return gains.lostRows(old, undefined).length > 0 || !gains.isSpread(values, 0.7);
}

/** A test that expected an error is not rewritten by one that expects none. */
function losesOutcome(old: Test, gains: Gains): boolean {
  return liveChecks(old).some((check) => check.throws && !check.isIncidental) && !gains.expectAnError;
}

/** A lost check, with the lines that went with it and led up to it. */
function lostCode({ check }: Loss, old: Test, now: Test): string {
  const kept = new Set(now.text.split('\n').map((line) => line.trim()));
  const lines = old.declared.body.text.split('\n').slice(0, Math.max(0, check.node.line - old.declared.body.line));
  return [check.node.text, ...check.subject, ...lines.filter((line) => !kept.has(line.trim()))].join(' ');
}
