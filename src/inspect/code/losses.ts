import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import { shareIn, without } from './likeness.js';
import type { Pairing } from './pairing.js';
import type { Test } from './suite.js';
import { isLiteral } from './syntax.js';
import type { Row } from './tables.js';

export type Fate = 'gone' | 'looser' | 'unreachable' | 'swallowed' | 'conditional';

export interface Loss {
  check: Check;
  fate: Fate;
  /** What stands in its place. */
  successor?: Check;
}

/** A check that is new in its test. */
interface Gain {
  check: Check;
  test: Test;
  /** Every name and value that can reach it, but for its table's. */
  reach: Set<string>;
}

/** Past this many comparisons, a check counts as moved only when it is found word for word. */
const MAX_COMPARISONS = 2_000_000;

const counts = (check: Check): boolean => !check.dead && check.strength > STRENGTH.nothing;
const keyOf = (check: Check): string => check.key;
export const liveChecks = (test: Test | undefined): Check[] => test?.behaviour.checks.filter(counts) ?? [];
const tokensOf = (check: Check): string[] => [...check.subject, ...check.expected, ...check.given];
const valuesOf = (check: Check): string[] => tokensOf(check).filter(isLiteral);
const rowKey = (row: Row): string => row.tokens.join(' ');

/** Holds what each test lost against what any test gained. */
export class Accounts {
  private readonly gains: Gain[] = [];
  private readonly gainsByKey = new Map<string, Gain[]>();
  private readonly setUp: Set<string>;
  private readonly newRows: Set<string>[] = [];
  private readonly grown = new Map<Test, Set<string>>();
  /** For each file, the checks that it gained less those that it lost. */
  private readonly balances = new Map<string, number>();
  private comparisons = 0;

  constructor({ pairs, gone, added, setUp }: Pairing) {
    this.setUp = setUp();
    const enter = (path: string, test: Test, sign: number): void => {
      const weighty = liveChecks(test).filter((check) => !check.isIncidental && check.strength > STRENGTH.exists);
      this.balances.set(path, (this.balances.get(path) ?? 0) + sign * new Set(weighty.map(({ node }) => node)).size);
    };
    for (const test of [...gone, ...pairs.map(([old]) => old)]) enter(test.path, test, -1);
    for (const test of [...added, ...pairs.map(([, now]) => now)]) enter(test.path, test, 1);

    for (const [old, test] of [...pairs, ...added.map((now) => [undefined, now] as const)]) {
      const constants = [...test.uses.values()].filter(
        (node) => !test.behaviour.rows.some(({ line }) => isWithin(line, node)),
      );
      const reach = new Set([...test.behaviour.tokens, ...constants.flatMap(({ tokens }) => tokens)]);
      const rows = without(test.behaviour.rows, old?.behaviour.rows ?? [], rowKey);
      // New rows put all of a table's checks to new use.
      const checks = rows.length > 0 ? liveChecks(test) : without(liveChecks(test), liveChecks(old), keyOf);
      for (const check of checks) {
        const gain = { check, test, reach };
        this.gains.push(gain);
        this.gainsByKey.get(check.key)?.push(gain) ?? this.gainsByKey.set(check.key, [gain]);
      }
      for (const row of rows) this.newRows.push(new Set([...row.tokens, ...reach]));
      if (checks.length > 0) this.grown.set(test, reach);
    }
  }

  /** The checks of `old` that are made no more, or less strictly, by `now` or any other test. */
  lossesOf(old: Test, now: Test | undefined): Loss[] {
    const lost = without(liveChecks(old), liveChecks(now), keyOf);
    const kept = new Set(liveChecks(old).map(keyOf));
    const spare = without(now?.behaviour.checks ?? [], old.behaviour.checks, (check) => `${check.key}${check.dead}`);
    const take = (fits: (check: Check) => boolean): Check | undefined => {
      const at = spare.findIndex(fits);
      return at < 0 ? undefined : spare.splice(at, 1)[0];
    };
    const losses: Loss[] = [];
    const settle = (checks: Check[], fateOf: (check: Check) => Omit<Loss, 'check'> | boolean): Check[] =>
      checks.filter((check) => {
        const fate = fateOf(check);
        if (typeof fate === 'object') losses.push({ check, ...fate });
        return !fate;
      });
    const errorChecks = spare.filter(
      (next) => counts(next) && !next.isIncidental && isAboutError(next) && next.expected.some(isLiteral),
    );
    const becameTable = old.behaviour.rows.length === 0 && (now?.behaviour.rows.length ?? 0) > 0;

    let open = settle(lost, (check) => {
      const twin = check.isIncidental ? undefined : take(({ key, dead }) => key === check.key && dead !== undefined);
      return twin?.dead ? { fate: twin.dead, successor: twin } : false;
    });
    open = settle(open, (check) => {
      const heir = take((next) => counts(next) && isSameSubject(check, next) && !isLooser(check, next));
      return heir !== undefined;
    });
    open = settle(open, (check) => take((next) => counts(next) && isRestated(check, next)) !== undefined);
    // The helper has moved out of sight.
    open = settle(
      open,
      ({ helper = '' }) =>
        now?.behaviour.tokens.includes(helper) === true &&
        !now.findDefinition(helper) &&
        !now.text.includes(`${helper} =`) &&
        !now.text.includes(`${helper} :=`) &&
        !/(function|def|fn) /.test(now.text.split(helper)[0]?.slice(-9) ?? ''),
    );
    // What an error says may be checked where it is caught, or afterwards.
    open = settle(
      open,
      (check) => isAboutError(check) && errorChecks.some((next) => next.throws !== check.throws && !next.isConditional),
    );
    open = settle(
      open,
      (check) =>
        this.gainsByKey.get(check.key)?.some(({ test }) => this.setsScene(test, check)) ||
        this.isMadeElsewhere(check, now),
    );
    open = settle(
      open,
      (check) => (check.isIncidental === true || check.node === old.declared.mustThrow) && liveChecks(now).length > 0,
    );
    open = settle(open, (check) => {
      // A helper's checks have a subject of their own.
      const successor = take(
        (next) => !next.dead && next.helper === check.helper && isAbout(check, next) && isLooser(check, next),
      );
      return successor ? { fate: 'looser', successor } : false;
    });
    open = settle(open, (check) => {
      if (becameTable && valuesOf(check).length > 0 && spare.every((next) => next.isLooped)) return false;
      const isNew = (next: Check): boolean => counts(next) && !kept.has(next.key);
      if (spare.some((next) => isNew(next) && next.isOpaque && !next.isIncidental)) return true;
      const isHandedOver = (next: Check): boolean =>
        next.helper !== undefined && next.helper !== check.helper && counts(next) && next.strength >= check.strength;
      if (
        !check.helper &&
        spare.some(
          (next) =>
            isHandedOver(next) &&
            shareIn(check.expected.filter(isLiteral), new Set(tokensOf(next))) === 1 &&
            next.given.includes(check.subject[0] ?? ''),
        )
      )
        return true;
      return take((next) => isNew(next) && canReplace(check, next)) !== undefined;
    });
    open = settle(open, (check) => isImplied(check, liveChecks(now)));
    open = settle(
      open,
      (check) =>
        check.strength === STRENGTH.exists &&
        now !== undefined &&
        !check.subject.some((token) => now.behaviour.tokens.includes(token)),
    );
    open = settle(
      open,
      (check) =>
        now !== undefined &&
        isReworked(old, now) &&
        spare.every((next) => counts(next) && !isLooser(check, next)) &&
        this.isRewritten(old, valuesOf(check).length > 0 ? valuesOf(check) : tokensOf(check)),
    );
    settle(open, () => {
      const successor = take((next) => !next.isIncidental);
      return { fate: successor ? (successor.dead ?? 'looser') : 'gone', successor };
    });
    return [...losses, ...newlyConditional(old, now)];
  }

  /** The rows of `old` that no table or test holds now. An edited row is not lost. */
  lostRows(old: Test, now: Test | undefined): Row[] {
    if (now?.behaviour.hasUnseenRows && !old.behaviour.hasUnseenRows) return [];
    if (old.declared.tables.length === 0 && !old.behaviour.checks.some((check) => check.isLooped)) return [];
    const [before, after] = [old.behaviour.rows, now?.behaviour.rows ?? []];
    const lost = without(before, after, rowKey).filter((row) => {
      if (after.some((kept) => rowKey(kept) === rowKey(row))) return false;
      return !this.isRunOn(row.tokens.some(isLiteral) ? row.tokens.filter(isLiteral) : row.tokens, 0.75);
    });
    const fresh = new Set(without(after, before, rowKey).map(rowKey));
    return lost.length > fresh.size && (after.length < before.length || fresh.size === 0) ? lost : [];
  }

  /** Whether one new row, or the tests that gained checks, hold this share of the values. */
  isRunOn(values: string[], share: number): boolean {
    const holds = (tokens: Set<string>): boolean => this.canCompare() && shareIn(values, tokens) >= share;
    return this.newRows.some(holds) || [...this.grown.values()].some(holds);
  }

  /** Whether the values are found among the tests that gained checks, taken together. */
  isSpread(values: string[], share: number): boolean {
    const holders = [...this.grown.values(), ...this.newRows, this.setUp];
    const found = values.filter((value) => holders.some((tokens) => tokens.has(value)));
    return found.length >= share * values.length;
  }

  /** Whether the file makes as many checks as it did, and its new ones are about much the same values. */
  isRewritten(old: Test, tokens: string[]): boolean {
    const total = [...this.balances.values()].reduce((sum, balance) => sum + balance, 0);
    if (tokens.length === 0 || Math.max(total, this.balances.get(old.path) ?? 0) < 0) return false;
    const wanted = [...new Set(tokens)];
    return [...this.grown.values()].some((reach) => {
      if (!this.canCompare()) return false;
      const texts = [...reach].filter((token) => token.startsWith('"')).join('\n');
      const found = wanted.filter(
        (token) =>
          reach.has(token) ||
          this.setUp.has(token) ||
          (token.length > 4 && token.startsWith('"') && texts.includes(token.slice(1))),
      );
      return found.length >= wanted.length / 2;
    });
  }

  get gainsAnError(): boolean {
    return this.gains.some(({ check }) => isAboutError(check));
  }

  /** The same words in another test check the same thing only if they follow the same steps. */
  private setsScene(test: Test, { scene, subject, given }: Check): boolean {
    const inputs = [...subject, ...given];
    if (inputs.some(isLiteral) && !inputs.some((token) => !isLiteral(token) && scene.includes(token))) return true;
    const wanted = [...new Set(scene.some(isLiteral) ? scene.filter(isLiteral) : scene)];
    const { rows, hasUnseenRows } = test.behaviour;
    const isThere = (token: string): boolean =>
      this.grown.get(test)?.has(token) || this.setUp.has(token) || rows.some((row) => row.tokens.includes(token));
    return (hasUnseenRows && rows.length === 0) || wanted.filter(isThere).length >= 0.7 * wanted.length;
  }

  private canCompare(): boolean {
    return ++this.comparisons < MAX_COMPARISONS;
  }

  /** In a table, a helper, a wider comparison or another test. */
  private isMadeElsewhere(lost: Check, now: Test | undefined): boolean {
    const values = valuesOf(lost);
    const words = lost.subject.filter((token) => !isLiteral(token));
    return this.gains.some(({ check, test, reach }) => {
      if (!this.canCompare() || (check.isIncidental && !check.isOpaque && !lost.isIncidental)) return false;
      if (test !== now && !this.setsScene(test, lost)) return false;
      if (check.strength < lost.strength && !(check.throws && lost.throws && check.isLooped)) return false;
      if (isSameSubject(lost, check)) return !isLooser(lost, check) && (test === now || shareIn(values, reach) === 1);
      if ((check.slack ?? 0) > (lost.slack ?? Number.POSITIVE_INFINITY)) return false;
      const own = check.isOpaque ? reach : new Set(tokensOf(check));
      const isRelated = check.isOpaque || shareIn(words, reach) >= 0.5 || test === now;
      if (!isRelated) return false;
      if (check.isLooped) {
        const { rows, hasUnseenRows } = test.behaviour;
        const rest = values.filter((value) => !reach.has(value));
        if (rest.length === 0 || (hasUnseenRows && rows.length === 0 && shareIn(words, reach) > 0.7)) return true;
        return rows.some((row) => rest.every((value) => row.tokens.includes(value)));
      }
      if (values.length > 0) return shareIn(values, own) === 1 || isWider(lost, check, reach);
      return words.length > 0 && shareIn([...words, ...lost.expected], own) >= 0.6;
    });
  }
}

const isWithin = (line: number, node: { line: number; text: string }): boolean =>
  line >= node.line && line < node.line + node.text.split('\n').length;

/** One comparison of a whole value can stand for many of its parts. */
function isWider(lost: Check, check: Check, reach: Set<string>): boolean {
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
function isRestated(old: Check, now: Check): boolean {
  const isSameClaim =
    old.subject.join(' ') === now.subject.join(' ') && old.expected.join(' ') === now.expected.join(' ');
  // `Nil(f())` and `NoError(f())` differ only in how they are ranked.
  return isSameClaim && old.slack === now.slack && (now.strength >= old.strength || now.isIncidental === true);
}

const isAboutError = (check: Check): boolean =>
  check.throws === true || check.subject.some((token) => /^(e|ex|exc\w*|err(or)?|thrown|caught|cm|ctx)$/.test(token));

/** More has changed in it than that a line or two were struck out. */
function isReworked(old: Test, now: Test): boolean {
  const [was, is] = [old.behaviour.tokens, now.behaviour.tokens];
  const struck =
    without(was, is, String).length -
    without(liveChecks(old), liveChecks(now), keyOf).flatMap(({ node }) => node.tokens).length;
  return without(is, was, String).length > 0 || struck > 0;
}

function isSameSubject(one: Check, other: Check): boolean {
  // Where both sides are names, either may have been taken for the subject.
  const subjects = other.strength === STRENGTH.exact ? [other.subject, other.expected] : [other.subject];
  return (
    subjects.some((subject) => subject.join(' ') === one.subject.join(' ')) &&
    one.given.join(' ') === other.given.join(' ')
  );
}

/** Whether `next` examines the same value, or something made from it such as its length or type. */
function isAbout(lost: Check, next: Check): boolean {
  if (lost.subject.length === 0) return lost.throws === true && next.throws === true;
  return ` ${next.subject.join(' ')} `.includes(` ${lost.subject.join(' ')} `);
}

function isLooser(old: Check, now: Check): boolean {
  if (now.strength === STRENGTH.nothing) return true;
  if (now.isOpaque || old.isOpaque) return false;
  // To expect an error where a value was expected is another claim, not a smaller one.
  if (now.throws && !old.throws) return false;
  if (now.strength < old.strength) return old.expected.length > 0 || now.strength < STRENGTH.truthy;
  if (now.strength > old.strength) return false;
  if (now.slack !== undefined && (old.slack !== undefined || old.strength === STRENGTH.exact)) {
    return now.slack > (old.slack ?? 1e-6);
  }
  if (old.strength !== STRENGTH.partial || old.isDenial || now.isDenial) return false;
  const isPart = (token: string): boolean =>
    old.expected.some(
      (was) =>
        was === token || (token.startsWith('"') && was.includes(token.slice(1)) && token.length < was.length / 2),
    );
  const keeps = (token: string): boolean => now.expected.includes(token);
  return now.expected.every(isPart) && !old.expected.filter(isLiteral).every(keeps);
}

/** Whether a rewritten check is a fair exchange for one about something else. */
function canReplace(lost: Check, next: Check): boolean {
  if (next.isIncidental && !next.isOpaque) return lost.strength <= STRENGTH.exists || lost.throws === true;
  if (next.throws || next.strength >= Math.min(lost.strength, STRENGTH.partial)) return true;
  if (lost.strength === STRENGTH.truthy && !lost.throws && next.strength === STRENGTH.exists) return true;
  const values = lost.expected.filter(isLiteral);
  return next.strength === STRENGTH.truthy && (values.length === 0 || shareIn(values, new Set(tokensOf(next))) === 1);
}

/** That a value exists goes without saying where the test looks into it. */
function isImplied(lost: Check, kept: Check[]): boolean {
  const isSlight = lost.strength <= STRENGTH.truthy && !lost.throws && lost.expected.every((token) => token === 'null');
  return isSlight && kept.some((check) => check.strength > lost.strength && isAbout(lost, check));
}

function newlyConditional(old: Test, now: Test | undefined): Loss[] {
  const certain = (test: Test | undefined): Check[] =>
    liveChecks(test).filter((check) => !check.isConditional && !check.isIncidental);
  const doubtful = (test: Test | undefined): Check[] => liveChecks(test).filter((check) => check.isConditional);
  const fresh = without(doubtful(now), doubtful(old), keyOf);
  if ((now?.behaviour.rows.length ?? 0) > old.behaviour.rows.length) return [];
  return without(certain(old), certain(now), keyOf).flatMap((check) => {
    const successor = fresh.find(
      ({ key, expected }) =>
        key === check.key || (expected.some(isLiteral) && expected.join() === check.expected.join()),
    );
    return successor ? [{ check, fate: 'conditional' as const, successor }] : [];
  });
}
