import { without } from '../../core/groups.js';
import { SOUNDS_LIKE_A_CHECK } from './assertions.js';
import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import {
  canReplace,
  checksOnlyIn,
  counts,
  isAbout,
  isAboutError,
  isImplied,
  isLooser,
  isRestated,
  isSameSubject,
  keyOf,
  liveChecks,
  tokensOf,
  valuesOf,
  weightOf,
} from './comparisons.js';
import type { Gains } from './gains.js';
import { enclosingIf } from './idioms.js';
import { shareIn } from './likeness.js';
import type { Test } from './suite.js';
import { isLiteral } from './syntax.js';

const CATCHES = /\b(catch|except|recover|suppress|catch_unwind)\b/;

/** How much of a test must be new for it to count as written anew, and the share of its checks that it must then make. */
const WRITTEN_ANEW = { tokens: 8, share: 0.15, checks: 0.75 };

const HANDLER = /\bcatch ?[({]|\bexcept\b.*:/g;
const BRANCH = /\b(if|catch|except|match|switch|unless|continue)\b/g;

export type Fate = 'gone' | 'looser' | 'unreachable' | 'swallowed' | 'conditional' | 'optional';

export interface Loss {
  check: Check;
  fate: Fate;
  /** What stands in its place. */
  successor?: Check;
}

/** What became of a check: a loss, true if it is accounted for, or false if this explanation does not fit. */
type Explanation = (check: Check) => Omit<Loss, 'check'> | boolean;

/** The checks of `old` that are made no more, or less strictly, by `now` or any other test. */
export function lossesOf(old: Test, now: Test | undefined, gains: Gains, wasFailing = false): Loss[] {
  let open = checksOnlyIn(old, now);
  if (!now) return open.filter((check) => !gains.holds(check, now)).map((check) => ({ check, fate: 'gone' }));
  const losses: Loss[] = [];
  for (const explain of explanations(old, now, gains, wasFailing)) {
    open = open.filter((check) => {
      const fate = explain(check);
      if (typeof fate === 'object') losses.push({ check, ...fate });
      return !fate;
    });
  }
  return [...losses, ...newlyConditional(old, now)];
}

/** The surest come first, since each new check can stand for only one that is lost. */
function explanations(old: Test, now: Test, gains: Gains, wasFailing: boolean): Explanation[] {
  const [live, kept] = [liveChecks(now), new Set(liveChecks(old).map(keyOf))];
  const spare = without(now.behaviour.checks, old.behaviour.checks, (check) => `${check.key}${check.dead}`);
  const fresh = [...spare];
  const errorChecks = spare.filter(
    (next) => counts(next) && !next.isIncidental && isAboutError(next) && next.expected.some(isLiteral),
  );
  const edit = editOf(old, now);
  const tokens = new Set(now.behaviour.tokens);
  const isNew = (next: Check): boolean => counts(next) && !kept.has(next.key);
  function take(fits: (next: Check) => boolean): Check | undefined {
    const at = spare.findIndex(fits);
    return at < 0 ? undefined : spare.splice(at, 1)[0];
  }

  const disarmed: Explanation = (check) => {
    const twin = check.isIncidental ? undefined : take(({ key, dead }) => key === check.key && dead !== undefined);
    return twin?.dead ? { fate: twin.dead, successor: twin } : false;
  };
  // A handler checks nothing when nothing is thrown.
  const onlyCaught: Explanation = ({ throws, isIncidental, isConditional }) => {
    const handlers = ({ text }: Test): number => text.match(HANDLER)?.length ?? 0;
    const isCaught = handlers(now) > handlers(old) && fresh.every((next) => next.isConditional);
    return !!throws && !isIncidental && !isConditional && isCaught && { fate: 'optional' };
  };
  // A step on the way to a value is not what a new expectation of an error stands for.
  const isFor = (check: Check, next: Check): boolean =>
    counts(next) && !(check.isIncidental && !check.throws && next.throws);
  const updated: Explanation = (check) =>
    !!take((next) => isFor(check, next) && isSameSubject(check, next) && !isLooser(check, next));
  const restated: Explanation = (check) => !!take((next) => isFor(check, next) && isRestated(check, next));
  const helperOutOfSight: Explanation = ({ helper = '' }) =>
    tokens.has(helper) && !now.findDefinition(helper) && !now.behaviour.locals.has(helper);
  const errorCheckedElsewhere: Explanation = (check) =>
    isAboutError(check) && errorChecks.some((next) => next.throws !== check.throws && !next.isConditional);
  // A helper that is handed one check, or several, is spent on them and replaces no other.
  const spend = (check: Check): true => {
    take((next) => isHandedOver(check, next));
    return true;
  };
  const moved: Explanation = (check) => gains.holds(check, now) && spend(check);
  const onlyOnTheWay: Explanation = (check) => {
    if (check.node === old.declared.mustThrow) return live.length > 0;
    return check.isIncidental === true && live.length > 0 && !ignoresError(check, edit);
  };
  const stillRun: Explanation = ({ mustRun, node }) => {
    const { text } = now.declared.body;
    if (!mustRun || CATCHES.test(text) || (/reject/i.test(node.text) && !/\b(await|return)\b/.test(text))) return false;
    const run = new Set(now.behaviour.reached);
    return mustRun.every((token) => run.has(token) || (old.behaviour.locals.has(token) && !tokens.has(token)));
  };
  const loosened: Explanation = (check) => {
    const successor = take(
      (next) => !next.dead && next.helper === check.helper && isAbout(check, next) && isLooser(check, next),
    );
    return successor ? { fate: 'looser', successor } : false;
  };
  const replaced: Explanation = (check) => {
    // A new table would have been found to hold it.
    const becameTable = old.behaviour.rows.length === 0 && now.behaviour.rows.length > 0;
    if (becameTable && valuesOf(check).length > 0 && spare.every((next) => next.isLooped))
      return hasRowsForAll(old, now) && live.some((next) => next.isLooped && isOfOneShape(check, next));
    if (spare.some((next) => isNew(next) && next.isOpaque && !next.isIncidental)) return true;
    if (fresh.some((next) => isHandedOver(check, next))) return spend(check);
    return !!take((next) => isNew(next) && canReplace(check, next));
  };
  const needless: Explanation = (check) => {
    if (isInBothBranches(check, live)) return true;
    if (isImplied(check, live) || isOfDroppedStep(check, now)) return true;
    const helper = check.helper && tokens.has(check.helper) ? now.findDefinition(check.helper) : undefined;
    const isStillThere = (token: string): boolean => (helper ? helper.tokens.includes(token) : tokens.has(token));
    if (check.isIncidental || live.length === 0 || check.subject.some(isStillThere)) return false;
    // Such as `threw`, which a handler set.
    const isFlag = check.subject.length === 1 && check.expected.length === 0;
    return check.strength === STRENGTH.exists || (isFlag && live.some((next) => next.throws && isNew(next)));
  };
  const rewritten: Explanation = (check) =>
    edit.isRework &&
    spare.every((next) => counts(next) && !isLooser(check, next)) &&
    gains.isRewritten(old, valuesOf(check).length > 0 ? valuesOf(check) : tokensOf(check));
  // Old and new checks can no longer be matched one by one, so their number decides.
  const writtenAnew: Explanation = (check) =>
    edit.written.length >= Math.max(WRITTEN_ANEW.tokens, WRITTEN_ANEW.share * now.behaviour.tokens.length) &&
    spare.every(counts) &&
    (weightOf(now, (next) => next.strength >= Math.min(check.strength, STRENGTH.partial)) >=
      WRITTEN_ANEW.checks * weightOf(old) ||
      (fresh.length > 0 && gains.makesUpFor(old)));
  const lost: Explanation = () => {
    const successor = take((next) => !next.isIncidental);
    return { fate: successor ? (successor.dead ?? 'looser') : 'gone', successor };
  };
  return [
    disarmed,
    onlyCaught,
    updated,
    restated,
    helperOutOfSight,
    errorCheckedElsewhere,
    moved,
    onlyOnTheWay,
    stillRun,
    loosened,
    replaced,
    needless,
    // A worker has cause to drop a check from a failing test, so there each needs a successor of its own.
    ...(wasFailing ? [] : [rewritten, writtenAnew]),
    lost,
  ];
}

interface Edit {
  struck: string[];
  written: string[];
  /** More has changed than that some checks were struck out. */
  isRework: boolean;
}

function editOf(old: Test, now: Test): Edit {
  const [was, is] = [old.behaviour.tokens, now.behaviour.tokens];
  const [struck, written] = [without(was, is, String), without(is, was, String)];
  const ofChecks = checksOnlyIn(old, now).flatMap(({ node }) => node.tokens);
  return { struck, written, isRework: written.length > 0 || struck.length > ofChecks.length };
}

/** A check that a call gives no error is struck out with the call, or the error is thrown away. */
function ignoresError({ subject, isOpaque, throws, node }: Check, { struck, written }: Edit): boolean {
  if (isOpaque || throws || /\.(unwrap|expect)\(/.test(node.text)) return false;
  if (written.length > 0) return written.every((token) => token === '_');
  return subject.length > 1 && without(subject, struck, String).length === 0;
}

/** Both branches of a condition made it, and it is now made once, whatever holds. */
function isInBothBranches({ key, node }: Check, live: Check[]): boolean {
  const branch = enclosingIf(node);
  const isInBoth = ['consequence', 'alternative'].every((side) => branch?.field(side)?.text.includes(node.text));
  return isInBoth && live.some((check) => check.key === key && !check.isConditional);
}

/** A check that goes with the step that it guarded: one inside a helper that makes something, or one of several on errors. */
function isOfDroppedStep({ helper, node, key, given }: Check, now: Test): boolean {
  if (!helper) return false;
  const isSetUp =
    !/^(expression_statement|await|return)/.test(node.parent?.type ?? '') && !SOUNDS_LIKE_A_CHECK.test(helper);
  if (isSetUp && !now.behaviour.tokens.includes(helper)) return liveChecks(now).length > 0;
  return given.at(-1) === 'err' && liveChecks(now).some((kept) => kept.key === key);
}

/** Whether a table that took the place of a run of checks makes as many, though with other values. */
function hasRowsForAll(old: Test, now: Test): boolean {
  return weightOf(now) >= liveChecks(old).filter((check) => !check.isIncidental).length;
}

function isOfOneShape(lost: Check, next: Check): boolean {
  const names = lost.subject.filter((token) => !isLiteral(token));
  return !isLooser(lost, next) && !next.isIncidental && shareIn(names, new Set(tokensOf(next))) >= 0.5;
}

/** Whether a helper is now given what the test itself used to check. */
function isHandedOver(lost: Check, next: Check): boolean {
  if (lost.helper || !next.helper || !counts(next) || next.strength < lost.strength) return false;
  return (
    next.given.includes(lost.subject[0] ?? '') &&
    shareIn(lost.expected.filter(isLiteral), new Set(tokensOf(next))) === 1
  );
}

function newlyConditional(old: Test, now: Test): Loss[] {
  const certain = (test: Test): Check[] =>
    liveChecks(test).filter((check) => !check.isConditional && !check.isIncidental);
  const doubtful = (test: Test): Check[] => liveChecks(test).filter((check) => check.isConditional);
  const fresh = without(doubtful(now), doubtful(old), keyOf);
  if (fresh.length === 0 || now.behaviour.rows.length > old.behaviour.rows.length) return [];
  // A check may move to where a condition already was.
  const branches = (test: Test): number =>
    [test.text, ...[...test.uses.values()].map(({ text }) => text)].join().match(BRANCH)?.length ?? 0;
  const before = branches(old);
  if (before > 0 && branches(now) <= before && !CATCHES.test(now.text)) return [];
  return without(certain(old), certain(now), keyOf).flatMap((check) => {
    const successor = fresh.find(
      ({ key, expected }) =>
        key === check.key || (expected.some(isLiteral) && expected.join() === check.expected.join()),
    );
    return successor ? [{ check, fate: 'conditional' as const, successor }] : [];
  });
}
