import { without } from '../../core/groups.js';
import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import {
  checksOnlyIn,
  isAboutError,
  isLooser,
  isSameSubject,
  isWider,
  liveChecks,
  tokensOf,
  valuesOf,
  weightOf,
} from './comparisons.js';
import { spellingOf } from './duplicates.js';
import { shareIn } from './likeness.js';
import type { Pairing } from './pairing.js';
import type { Test } from './suite.js';
import { isLiteral, isValue, type Syntax } from './syntax.js';
import { type Row, rowKey } from './tables.js';

/** A check that is new in its test. */
interface Gain {
  check: Check;
  test: Test;
  /** Every name and value that can reach it, but for its table's. */
  reach: Set<string>;
}

/** The checks that are new in a test that runs, or that a new row puts to use. */
interface Case {
  test: Test;
  row?: Row;
  checks: Check[];
  reach: Set<string>;
}

/** Past this many comparisons, a check counts as moved only when it is found word for word. */
const MAX_COMPARISONS = 2_000_000;

const isWeighty = (check: Check): boolean => !check.isIncidental && check.strength > STRENGTH.exists;

/** What a change adds to its tests, which is where anything that a test lost may have gone. */
export class Gains {
  private readonly gains: Gain[] = [];
  private readonly gainsByKey = new Map<string, Gain[]>();
  private readonly setUp: Set<string>;
  private readonly newRows: Set<string>[] = [];
  private readonly cases: Case[] = [];
  private readonly grown = new Map<Test, Set<string>>();
  /** For each file, the checks that it gained less those that it lost. */
  private readonly balances = new Map<string, number>();
  private comparisons = 0;

  constructor({ pairs, gone, added, setUp }: Pairing) {
    this.setUp = setUp();
    const enter = (path: string, test: Test, sign: number): void => {
      this.balances.set(path, (this.balances.get(path) ?? 0) + sign * weightOf(test, isWeighty));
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
      const checks = rows.length > 0 ? liveChecks(test) : checksOnlyIn(test, old);
      for (const check of checks) {
        const gain = { check, test, reach };
        this.gains.push(gain);
        const twins = this.gainsByKey.get(check.key) ?? [];
        twins.push(gain);
        this.gainsByKey.set(check.key, twins);
      }
      for (const row of rows) this.newRows.push(new Set([...row.tokens, ...reach]));
      if (checks.length > 0 && test.behaviour.skips.length <= (old?.behaviour.skips.length ?? 0)) {
        const cases = rows.length > 0 ? rows : [undefined];
        for (const row of cases) this.cases.push({ test, row, checks, reach });
      }
      if (checks.length > 0) this.grown.set(test, reach);
    }
  }

  /** Whether any test has gained this check, as it is or in another form. */
  holds(lost: Check, now: Test | undefined): boolean {
    const twins = this.gainsByKey.get(lost.key) ?? [];
    return twins.some(({ test }) => this.setsScene(test, lost)) || this.isMadeElsewhere(lost, now);
  }

  /** The rows of `old` that no table or test holds now. An edited row is not lost. */
  lostRows(old: Test, now: Test | undefined): Row[] {
    if (now?.behaviour.hasUnseenRows && !old.behaviour.hasUnseenRows) return [];
    if (now && getsRowsElsewhere(old, now)) return [];
    if (old.declared.tables.length === 0 && !old.behaviour.checks.some((check) => check.isLooped)) return [];
    const [before, after] = [old.behaviour.rows, now?.behaviour.rows ?? []];
    const lost = without(before, after, rowKey).filter((row) => {
      // Tokens know neither signs nor spaces, so it takes the very same text to make a row a duplicate.
      if (
        before.some((twin) => twin !== row && spellingOf(twin.text) === spellingOf(row.text)) &&
        after.some((kept) => rowKey(kept) === rowKey(row))
      )
        return false;
      if (now && after.length === 0 && isWrittenOut(row, old, now)) return false;
      return !this.isRunOn(row.tokens.some(isLiteral) ? row.tokens.filter(isLiteral) : row.tokens, 0.75);
    });
    const fresh = new Set(without(after, before, rowKey).map(rowKey));
    if (lost.length <= fresh.size || (after.length >= before.length && fresh.size > 0)) return [];
    // A table may be written anew with other values, and parted between tests.
    const isRewritten = fresh.size > 0 && lost.length >= 3 && this.rowsLike(lost, now) >= lost.length - fresh.size;
    return isRewritten ? [] : lost;
  }

  /** Whether another test, or a new row, now takes the strings that were this test's own, and checks as strictly. */
  takesOver(old: Test, strings: string[]): boolean {
    const wanted = liveChecks(old).filter((check) => !check.isIncidental);
    if (strings.length === 0 || wanted.length === 0 || old.behaviour.rows.length > 0) return false;
    return this.cases.some(({ row, checks, reach }) => {
      const found = strings.filter((string) => reach.has(string) || row?.tokens.includes(string));
      if (!this.canCompare() || found.length < strings.length / 2) return false;
      const spare = checks.filter((check) => !check.isIncidental && (row || !check.isConditional));
      return wanted.every((lost) => {
        const at = spare.findIndex((next) => next.strength >= lost.strength && (!lost.throws || isAboutError(next)));
        return at >= 0 && spare.splice(at, 1);
      });
    });
  }

  /** How many new rows of other tests are made of the same names as these. */
  private rowsLike(rows: Row[], now: Test | undefined): number {
    const namesIn = ({ tokens }: Row): string[] => [...new Set(tokens)].filter((token) => !isValue(token));
    const names = new Set(rows.flatMap(namesIn));
    return this.cases.filter(({ test, row }) => {
      const own = row && test !== now ? namesIn(row) : [];
      return own.length > 1 && shareIn(own, names) >= 0.4;
    }).length;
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

  /** Whether the test's file, or the change as a whole, makes as many checks as it did. */
  makesUpFor({ path }: Test): boolean {
    const total = [...this.balances.values()].reduce((sum, balance) => sum + balance, 0);
    return Math.max(total, this.balances.get(path) ?? 0) >= 0;
  }

  /** The names and values of a test that has gained checks, with those of its table. */
  reachOf(test: Test): Set<string> {
    const reach = this.grown.get(test);
    return new Set(reach && [...reach, ...test.behaviour.rows.flatMap(({ tokens }) => tokens)]);
  }

  someGrown(fits: (test: Test, reach: Set<string>) => boolean): boolean {
    return [...this.grown].some(([test, reach]) => this.canCompare() && fits(test, reach));
  }

  /** Whether the file makes as many checks as it did, and its new ones are about much the same values. */
  isRewritten(old: Test, tokens: string[]): boolean {
    if (tokens.length === 0 || !this.makesUpFor(old)) return false;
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

  get expectAnError(): boolean {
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
      const isInTable = check.isLooped && values.length === 0 && shareIn(words, this.reachOf(test)) === 1;
      const isRelated = check.isOpaque || shareIn(words, reach) >= 0.5 || test === now || isInTable;
      if (!isRelated) return false;
      if (check.isLooped) {
        const { rows, hasUnseenRows } = test.behaviour;
        const rest = values.filter((value) => !reach.has(value));
        // A helper that is handed values goes through those, which are in plain sight.
        const isOutOfSight = hasUnseenRows && rows.length === 0 && !check.given.some(isLiteral);
        if (rest.length === 0 || (isOutOfSight && shareIn(words, reach) > 0.7)) return true;
        return rows.some((row) => rest.every((value) => row.tokens.includes(value)));
      }
      if (values.length > 0) return shareIn(values, own) === 1 || isWider(lost, check, reach);
      return words.length > 0 && shareIn([...words, ...lost.expected], own) >= 0.6;
    });
  }
}

/** A pytest test that keeps its parameters without its table gets them from a fixture, or can't run at all. */
function getsRowsElsewhere(old: Test, now: Test): boolean {
  const parametersOf = ({ declared }: Test): Syntax[] => declared.body.parent?.field('parameters')?.children ?? [];
  if (!now.path.endsWith('.py') || now.declared.tables.length >= old.declared.tables.length) return false;
  const [was, is] = [parametersOf(old), parametersOf(now)];
  const isOneValue = ({ text }: Syntax): boolean => {
    const fixture = old.findDefinition(text) ? undefined : now.findDefinition(text);
    return fixture !== undefined && !/\bparams *=/.test(fixture.parent?.text ?? '');
  };
  return was.length === is.length && is.every((each, at) => each.text === was[at]?.text && !isOneValue(each));
}

/** The table is gone, and the test itself has come to hold the row's values. */
function isWrittenOut({ tokens }: Row, old: Test, now: Test): boolean {
  const written = new Set(without(now.behaviour.tokens, old.behaviour.tokens, String));
  const own = tokens.some(isLiteral) ? tokens.filter(isLiteral) : tokens.filter((token) => !isValue(token));
  return own.length > 0 && shareIn(own, written) >= 0.75;
}

const isWithin = (line: number, node: { line: number; text: string }): boolean =>
  line >= node.line && line < node.line + node.text.split('\n').length;
