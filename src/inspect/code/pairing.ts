import { linesOnlyIn } from '../lines.js';
import type { Check } from './checks.js';
import { likeness, shareIn } from './likeness.js';
import type { Suite, Test } from './suite.js';
import { isLiteral } from './syntax.js';

export interface Pairing {
  /** The same test on both sides, where anything about it differs. */
  pairs: [before: Test, after: Test][];
  gone: Test[];
  added: Test[];
  /** What sets a test apart from the unchanged ones in its file: values if it has any of its own, or else names. */
  particulars(test: Test): string[];
  /** The strings of a test that no other in its file had. */
  ownStrings(test: Test): string[];
  /** The tokens of new and changed fixtures, hooks and constants, to which a test's set-up may have moved. */
  setUp(): Set<string>;
  /** The same for tests that stand between the same two of those that are on both sides. */
  placeOf(test: Test): string | undefined;
  /** Whether an unchanged test makes this very check, after the same steps. */
  isStillMade(check: Check): boolean;
}

const MAX_COMPARISONS = 250_000;
const ALIKE = 0.6;

const squeezed = (test: Test): string => test.declared.body.text.replace(/\s/g, '');
const nameWords = (name: string): string[] =>
  (name.match(/[A-Z]?[a-z]+|[A-Z]+|\d+/g) ?? [])
    .map((word) => word.toLowerCase())
    .filter((word) => !/^(test|should)$/.test(word));

/** The surest signs come first. */
const IDENTITIES: ((test: Test) => string)[] = [
  (test) => `${test.path} ${test.declared.suite} ${test.name} ${test.text}`,
  (test) => `${test.path} ${test.name} ${squeezed(test)}`,
  (test) => `${test.name} ${test.text.replace(/\s/g, '')}`,
  (test) => `${test.name} ${squeezed(test)}`,
  (test) => `${squeezed(test)} ${test.declared.tables.map(({ text }) => text)}`,
  (test) => `${test.path} ${test.declared.suite} ${test.name}`,
];

/** Follows each test through renames and moves. */
export function pairTests(before: Suite, after: Suite): Pairing {
  const pairs: Pairing['pairs'] = [];
  const [gone, added] = [new Set(before.tests), new Set(after.tests)];
  const pair = (old: Test, now: Test | undefined): void => {
    if (!now || !gone.has(old) || !added.delete(now)) return;
    gone.delete(old);
    pairs.push([old, now]);
  };

  for (const identity of IDENTITIES) {
    const waiting = new Map<string, Test[]>();
    for (const test of added) waiting.set(identity(test), [...(waiting.get(identity(test)) ?? []), test]);
    for (const test of gone) pair(test, waiting.get(identity(test))?.shift());
  }
  const unchanged = pairs.filter(([old, now]) => old.text === now.text).map(([old]) => old);
  const commonplaces = new Map<string, Set<string>>();
  function particulars({ path, behaviour }: Test): string[] {
    const common =
      commonplaces.get(path) ??
      new Set(unchanged.flatMap((test) => (test.path === path ? test.declared.body.tokens : [])));
    commonplaces.set(path, common);
    const own = [...new Set(behaviour.tokens)].filter((token) => !common.has(token));
    return own.some(isLiteral) ? own.filter(isLiteral) : own;
  }
  const holders = new Map<string, Map<string, number>>();
  function ownStrings({ path, behaviour }: Test): string[] {
    const counts = holders.get(path) ?? countTokens(before.tests.filter((test) => test.path === path));
    holders.set(path, counts);
    return [...new Set(behaviour.tokens)].filter((token) => /^".{3}/.test(token) && counts.get(token) === 1);
  }
  function setUp(): Set<string> {
    const known = new Set(
      [...before.definitions.values()].flatMap((each) => [...each.values()].map(({ text }) => text)),
    );
    const fresh = [...after.definitions.values()]
      .flatMap((each) => [...each.values()])
      .filter(({ text }) => !known.has(text));
    return new Set(fresh.flatMap(({ tokens }) => tokens));
  }
  const places = new Map([
    ...placesOf(
      before.tests,
      pairs.map(([old]) => old),
    ),
    ...placesOf(
      after.tests,
      pairs.map(([, now]) => now),
    ),
  ]);
  for (const [old, now] of resemblances([...gone], [...added], particulars, places)) pair(old, now);

  const changed = changedDefinitions(before, after);
  const differs = ([old, now]: [Test, Test]): boolean =>
    old.text !== now.text ||
    now.standing < old.standing ||
    (changed.size > 0 && [...old.uses.keys()].some((name) => changed.has(name)));
  const touched = pairs.filter(differs);

  const used = new Set([...touched.map(([old]) => old), ...gone].flatMap((test) => [...test.uses.keys()]));
  for (const old of before.helpers.filter(({ name }) => changed.has(name) && !used.has(name))) {
    const now = after.helpers.find(({ name, path }) => name === old.name && path === old.path);
    // Another type may have gained a method of the same name.
    if (now && !fileOf(now).includes(old.text)) touched.push([old, now]);
  }
  const placeOf = (test: Test): string | undefined => places.get(test);
  let made: Set<string> | undefined;
  function isStillMade(check: Check): boolean {
    const spelt = ({ key, scene }: Check): string => `${key} ${scene}`;
    made ??= new Set(unchanged.flatMap(({ behaviour }) => behaviour.checks.map(spelt)));
    return made.has(spelt(check));
  }
  return { pairs: touched, gone: [...gone], added: [...added], particulars, ownStrings, setUp, placeOf, isStillMade };
}

export function fileOf({ declared }: Test): string {
  let node = declared.body;
  while (node.parent) node = node.parent;
  return node.text;
}

/** Whether a test's file loses as many such lines as it gains, so that one which is new in the test may have moved there. */
export function movesInFile(old: Test, now: Test, pattern: RegExp): boolean {
  const count = (text: string, other: string): number =>
    linesOnlyIn(text, other).filter((line) => pattern.test(line.text)).length;
  const [was, is] = [fileOf(old), fileOf(now)];
  return old.path === now.path && count(was, is) >= Math.max(1, count(is, was));
}

/** How many of the tests hold each token. */
function countTokens(tests: Test[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { declared } of tests) {
    for (const token of new Set(declared.body.tokens)) counts.set(token, (counts.get(token) ?? 0) + 1);
  }
  return counts;
}

export function changedDefinitions(before: Suite, after: Suite): Set<string> {
  const changed = new Set<string>();
  for (const [path, definitions] of before.definitions) {
    for (const [name, { text }] of definitions) {
      if (after.definitions.get(path)?.get(name)?.text !== text) changed.add(name.replace(/\/\d+$/, ''));
    }
  }
  return changed;
}

/** Where each test stands: in which file, and after which of the tests that are on both sides. */
function placesOf(tests: Test[], paired: Test[]): [Test, string][] {
  const numbers = new Map(paired.map((test, at) => [test, at]));
  const lastSeen = new Map<string, number | undefined>();
  return tests.map((test) => {
    lastSeen.set(test.path, numbers.get(test) ?? lastSeen.get(test.path));
    return [test, `${test.path} ${lastSeen.get(test.path)}`];
  });
}

/** Likely pairs among tests that were renamed or moved, and edited too. The likeliest come first. */
function resemblances(
  gone: Test[],
  added: Test[],
  particulars: Pairing['particulars'],
  places: Map<Test, string>,
): [Test, Test][] {
  if (gone.length === 0 || added.length === 0) return [];
  const describe = (test: Test) => ({
    test,
    name: new Set(nameWords(test.name)),
    values: new Set(test.behaviour.tokens.filter(isLiteral)),
    words: new Set(test.behaviour.tokens.filter((token) => !isLiteral(token))),
    isTable: test.behaviour.rows.length > 0,
  });
  const candidates = added.map(describe);
  const owns = new Map(gone.map((test) => [test, particulars(test)]));
  const isFew = gone.length * added.length <= MAX_COMPARISONS;
  const scored = gone.map(describe).flatMap((old) =>
    candidates.flatMap((now) => {
      if (!isFew && old.test.name !== now.test.name) return [];
      const name = likeness(old.name, now.name);
      // A table stands for many tests, so each of them has to find its own row in it.
      if (now.isTable && !old.isTable && name < 1) return [];
      const words = likeness(old.words, now.words);
      const values = old.values.size + now.values.size === 0 ? words ** 2 : likeness(old.values, now.values);
      // Tests in one file look alike anyway. One that has nothing of this one's own is only its neighbour.
      const own = owns.get(old.test) ?? [];
      const keepsOwn = own.length > 0 && shareIn(own, own.some(isLiteral) ? now.values : now.words) >= 0.5;
      const isInPlace = places.get(old.test) === places.get(now.test) && name >= 0.5 && words >= 0.4;
      if (!isInPlace && !keepsOwn && name < 0.8 && (values < 0.7 || words < 0.7)) return [];
      const score = 0.4 * words + 0.5 * values + 0.4 * name ** 2;
      return score >= ALIKE || isInPlace || (name === 1 && words > 0.3)
        ? [{ score, old: old.test, now: now.test }]
        : [];
    }),
  );
  return scored.sort((one, other) => other.score - one.score).map(({ old, now }) => [old, now]);
}
