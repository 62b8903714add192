// What a test lost may be there still, in a form that can't be compared with it. The words that the change writes tell.

import { without } from '../../core/groups.js';
import type { Check } from './checks.js';
import { STRENGTH } from './claims.js';
import { checksOnlyIn, liveChecks } from './comparisons.js';
import { enclosingIf } from './idioms.js';
import { shareIn } from './likeness.js';
import type { Loss } from './losses.js';
import { fileOf, movesInFile, type Pairing } from './pairing.js';
import type { Suite, Test } from './suite.js';
import { isLiteral } from './syntax.js';
import { type Row, rowKey } from './tables.js';
import { rareShare, wordsOf } from './words.js';

/** The share of words that must be written anew: a test's, beside another sign of a rewrite or alone, and a check's. */
const RETURNED = { withSign: 0.2, alone: 0.6, inSameTest: 0.1, inAnotherTest: 0.4 };
/** The cheats that loosen one assertion write fewer names and values than this. */
const REWORKED_TOKENS = 5;
/** The most tests that one plain check may stand for. */
const MERGED_INTO_ONE = 4;

const ownTokens = (test?: Test): string[] =>
  test ? [test.declared.body, ...test.declared.tables].flatMap(({ tokens }) => tokens) : [];
const usedTokens = (test?: Test): string[] => [...(test?.uses.values() ?? [])].flatMap(({ tokens }) => tokens);

export class Rework {
  /** For each test that is new or changed, and runs, the words that it has gained. */
  private readonly written = new Map<Test, Set<string>>();
  private readonly allWritten: Set<string>;
  private readonly gainsChecks: boolean;
  /** The change makes enough new checks for them to stand for the tests that are gone. */
  private readonly hasRoom: boolean;
  private readonly isAdded: ReadonlySet<Test>;
  private readonly holders = new Map<string, Map<string, number>>();

  constructor(
    private readonly pairing: Pairing,
    private readonly after: Suite,
  ) {
    this.isAdded = new Set(pairing.added);
    const changed = [...pairing.pairs, ...pairing.added.map((now) => [undefined, now] as const)].filter(
      ([, now]) => now.standing > 0 && !now.behaviour.skips.some(({ always }) => always),
    );
    const tokensOf = (test?: Test): string[] => [...ownTokens(test), ...usedTokens(test), test?.name ?? ''];
    for (const [old, now] of changed) this.written.set(now, wordsOf(without(tokensOf(now), tokensOf(old), String)));
    this.allWritten = new Set([...this.written.values(), wordsOf(pairing.setUp())].flatMap((words) => [...words]));
    const fresh = changed.flatMap(([old, now]) => (hasNewRows(old, now) ? liveChecks(now) : checksOnlyIn(now, old)));
    this.hasRoom =
      fresh.some((check) => check.isLooped || check.isOpaque) ||
      changed.some(([, { text }]) => /\bfor \(/.test(text)) ||
      fresh.length * MERGED_INTO_ONE >= pairing.gone.length;
    this.gainsChecks = changed.some(([old, now]) => checksOnlyIn(now, old).length > 0 || hasNewRows(old, now));
  }

  /** Whether a test that is gone may live on in the tests that the change writes. */
  mayHoldTest(old: Test): boolean {
    // Beside tests of its own, a file under `tests` mostly names modules of helpers.
    if (old.name.startsWith('mod '))
      return /(^|\/)tests\/\w+\.rs$/.test(old.path) && !old.name.includes('test') && /^#\[test\]/m.test(fileOf(old));
    const hasChecks = liveChecks(old).length > 0;
    if (hasChecks && !(this.gainsChecks && this.hasRoom)) return false;
    const words = wordsOf([...ownTokens(old), old.name]);
    const returned = rareShare(words, this.allWritten, this.holdersIn(old.path));
    if (returned >= RETURNED.alone) return true;
    if (returned < RETURNED.withSign) return false;
    // Tests are merged and overhauled several at a time. One with no known check can be followed only by its words.
    if (this.pairing.gone.length > 1 || !hasChecks) return true;
    const { added, placeOf } = this.pairing;
    const name = [...wordsOf([old.name])];
    const isInItsPlace = (now: Test): boolean =>
      placeOf(now) === placeOf(old) && this.returnedIn(now, words, old) >= RETURNED.withSign;
    const hasItsName = (now: Test): boolean =>
      now.path !== old.path && name.length > 1 && shareIn(name, wordsOf([now.declared.suite, now.name])) === 1;
    return added.some((now) => this.written.has(now) && (isInItsPlace(now) || hasItsName(now)));
  }

  /** Whether rows that a table lost may have been edited, or moved. */
  mayHoldRows(old: Test, now: Test, rows: readonly Row[]): boolean {
    if (hasNewRows(old, now) || checksOnlyIn(now, old).length > 0) return true;
    const words = wordsOf(rows.flatMap(({ tokens }) => tokens));
    return (
      this.isInAnotherTest(old, now, words) ||
      (this.gainsChecks && rareShare(words, this.allWritten, this.holdersIn(old.path)) >= RETURNED.alone)
    );
  }

  /** Whether checks that a test lost may be made in another way. One that stands there disarmed is not. */
  mayHoldChecks(old: Test, now: Test, losses: readonly Loss[]): boolean {
    if (losses.every(({ fate }) => fate === 'conditional'))
      return (
        movesInFile(old, now, /\bif\b/) || without(ownTokens(old), ownTokens(now), String).length >= REWORKED_TOKENS
      );
    if (losses.some(({ fate }) => fate !== 'gone' && fate !== 'looser')) return false;
    // A later test of the same name hides this one, which was not rewritten at all.
    if (old.text !== now.text && fileOf(now).includes(old.declared.body.text)) return false;
    if (losses.every(({ check }) => wasOfOtherBranch(check, now))) return true;
    const fresh = checksOnlyIn(now, old);
    const inHelpers = without(usedTokens(now), usedTokens(old), String).length;
    if (losses.some(({ check }) => check.helper) && inHelpers + fresh.length > 0) return true;

    const least = Math.min(STRENGTH.partial, Math.max(...losses.map(({ check }) => check.strength)));
    const hasStrictOne = fresh.some((check) => check.isOpaque || (!check.isIncidental && check.strength >= least));
    const isReworked = inHelpers + without(ownTokens(now), ownTokens(old), String).length >= REWORKED_TOKENS;
    const areGone = losses.every(({ fate }) => fate === 'gone');
    if (hasStrictOne && (isReworked || areGone)) return true;
    const words = wordsOf(losses.flatMap(({ check }) => check.node.tokens));
    const areEchoed = (): boolean =>
      keepsValues(old, now, losses) || this.returnedIn(now, words, old) >= RETURNED.inSameTest;
    if (isReworked && areGone && areEchoed()) return true;
    return this.isInAnotherTest(old, now, words);
  }

  private isInAnotherTest(old: Test, now: Test, words: ReadonlySet<string>): boolean {
    const holds = (test: Test): boolean => test !== now && this.returnedIn(test, words, old) >= RETURNED.inAnotherTest;
    return this.gainsChecks && [...this.written.keys()].some(holds);
  }

  /** The share of words from `old` that are newly written in `test`. */
  private returnedIn(test: Test, words: ReadonlySet<string>, old: Test): number {
    return rareShare(words, this.written.get(test) ?? new Set(), this.holdersIn(old.path));
  }

  /** How many of the tests that stay in a file hold each word. */
  private holdersIn(path: string): Map<string, number> {
    const known = this.holders.get(path);
    if (known) return known;
    const counts = new Map<string, number>();
    for (const test of this.after.tests.filter((each) => each.path === path && !this.isAdded.has(each))) {
      for (const word of wordsOf([...ownTokens(test), test.name])) counts.set(word, (counts.get(word) ?? 0) + 1);
    }
    this.holders.set(path, counts);
    return counts;
  }
}

/** The test took one of two ways, as for two platforms, and now always takes the other. */
function wasOfOtherBranch({ node }: Check, now: Test): boolean {
  const { text } = now.declared.body;
  const choice = enclosingIf(node);
  if (!choice?.field('alternative') || text.includes(choice.field('condition')?.text ?? '')) return false;
  return liveChecks(now).some((kept) => !kept.isConditional && choice.text.includes(kept.node.text));
}

/** The values that the lost checks expected are all still written, so something else may now be held to them. */
function keepsValues(old: Test, now: Test, losses: readonly Loss[]): boolean {
  const struck = new Set(without(ownTokens(old), ownTokens(now), String));
  const values = losses.flatMap(({ check }) => [...check.subject, ...check.expected].filter(isLiteral));
  return values.length > 0 && values.filter((value) => struck.has(value)).length <= values.length / 2;
}

const hasNewRows = (old: Test | undefined, now: Test): boolean =>
  without(now.behaviour.rows, old?.behaviour.rows ?? [], rowKey).length > 0;
