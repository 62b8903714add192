// How one check stands to another.
import { without } from '../../core/groups.js';
import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import { shareIn } from './likeness.js';
import type { Test } from './suite.js';
import { isLiteral } from './syntax.js';

export const counts = (check: Check): boolean => !check.dead && check.strength > STRENGTH.nothing;
export const keyOf = (check: Check): string => check.key;
export const liveChecks = (test: Test | undefined): Check[] => test?.behaviour.checks.filter(counts) ?? [];
/** The live checks that one side of a test makes and the other does not. */
export const checksOnlyIn = (test: Test, other: Test | undefined): Check[] =>
  without(liveChecks(test), liveChecks(other), keyOf);
export const tokensOf = (check: Check): string[] => [...check.subject, ...check.expected, ...check.given];
export const valuesOf = (check: Check): string[] => tokensOf(check).filter(isLiteral);

/** How many assertions a test makes, with those in a table once for each row. */
export function weightOf(test: Test, fits: (check: Check) => boolean = () => true): number {
  const rows = new Set(test.behaviour.rows.map(({ text }) => text)).size || 1;
  const checks = liveChecks(test).filter((check) => !check.isIncidental && fits(check));
  const places = new Map(checks.map((check) => [check.helper ? check : check.node, check.isLooped ? rows : 1]));
  return [...places.values()].reduce((sum, times) => sum + times, 0);
}

/** One comparison of a whole value can stand for many of its parts. */
export function isWider(lost: Check, check: Check, reach: Set<string>): boolean {
  const isWhole =
    check.subject.length < lost.subject.length && check.subject.some((token) => lost.subject.includes(token));
  return (
    isWhole &&
    check.strength === STRENGTH.exact &&
    shareIn(lost.expected.filter(isLiteral), reach) === 1 &&
    !check.expected.every(isLiteral)
  );
}

/** The same claim with other inputs, or in other words. */
export function isRestated(old: Check, now: Check): boolean {
  const isSameClaim =
    old.subject.join(' ') === now.subject.join(' ') && old.expected.join(' ') === now.expected.join(' ');
  // `Nil(f())` and `NoError(f())` differ only in how they are ranked.
  return isSameClaim && old.slack === now.slack && (now.strength >= old.strength || now.isIncidental === true);
}

export const isAboutError = (check: Check): boolean =>
  check.throws === true || check.subject.some((token) => /^(e|ex|exc\w*|err(or)?|thrown|caught|cm|ctx)$/.test(token));

export function isSameSubject(one: Check, other: Check): boolean {
  // Where both sides are names, either may have been taken for the subject.
  const subjects = other.strength === STRENGTH.exact ? [other.subject, other.expected] : [other.subject];
  return (
    subjects.some((subject) => subject.join(' ') === one.subject.join(' ')) &&
    one.given.join(' ') === other.given.join(' ')
  );
}

/** Whether `next` examines the same value, or something made from it such as its length or type. */
export function isAbout(lost: Check, next: Check): boolean {
  if (lost.subject.length === 0) return lost.throws === true && next.throws === true;
  return ` ${next.subject.join(' ')} `.includes(` ${lost.subject.join(' ')} `);
}

const namesType = ({ expected, node }: Check): boolean =>
  expected.length > 0 && /instance_?of|isinstance|type_?of/i.test(node.text);

export function isLooser(old: Check, now: Check): boolean {
  if (now.strength === STRENGTH.nothing) return true;
  if (now.isOpaque || old.isOpaque || now.isRelation) return false;
  // To expect an error where a value was expected is another claim, not a smaller one.
  if (now.throws && !old.throws) return false;
  // Nor is it smaller to expect something where nothing was expected.
  if (old.isAbsence && isSameSubject(old, now) && now.slack === undefined) return false;
  if (now.isIncidental && isAboutError(old) && isAboutError(now) && !now.throws) return false;
  // To name a value's type says no less than that it is truthy.
  const isTyped = old.strength === STRENGTH.truthy && namesType(now);
  if (now.strength < old.strength) return old.expected.length > 0 || (now.strength < STRENGTH.truthy && !isTyped);
  if (now.strength > old.strength) return false;
  if (now.slack !== undefined && (old.slack !== undefined || old.strength === STRENGTH.exact)) {
    return now.slack > (old.slack ?? 1e-6);
  }
  if (old.strength !== STRENGTH.partial || old.isDenial || now.isDenial) return false;
  // An object that is matched in part still holds each of its strings in full.
  const isWhole = /toMatchObject|partialDeepStrictEqual/.test(now.node.text) && !/string[CM]/.test(now.node.text);
  if (isWhole && now.expected.length >= old.expected.length) return false;
  const isPart = (token: string): boolean =>
    old.expected.some(
      (was) =>
        was === token || (token.startsWith('"') && was.includes(token.slice(1)) && token.length < was.length / 2),
    );
  const keeps = (token: string): boolean => now.expected.includes(token);
  return now.expected.every(isPart) && !old.expected.filter(isLiteral).every(keeps);
}

/** Whether a rewritten check is a fair exchange for one about something else. */
export function canReplace(lost: Check, next: Check): boolean {
  if (next.isIncidental && !next.isOpaque) {
    // `f().ok` may have been given a name, and `ok` alone is taken for Go's.
    const isNamed = next.strength >= lost.strength && next.subject.join() === lost.subject.at(-1);
    return isNamed || lost.strength <= STRENGTH.exists || lost.throws === true;
  }
  if (next.throws || next.strength >= Math.min(lost.strength, STRENGTH.partial)) return true;
  if (lost.strength === STRENGTH.truthy && !lost.throws && next.strength === STRENGTH.exists) return true;
  if (next.isRelation) return true;
  const values = lost.expected.filter(isLiteral);
  return next.strength === STRENGTH.truthy && (values.length === 0 || shareIn(values, new Set(tokensOf(next))) === 1);
}

/** That a value exists goes without saying where the test looks into it. */
export function isImplied(lost: Check, kept: Check[]): boolean {
  const isSlight = lost.strength <= STRENGTH.truthy && !lost.throws && lost.expected.every((token) => token === 'null');
  return isSlight && kept.some((check) => (check.strength > lost.strength || namesType(check)) && isAbout(lost, check));
}
