import { checksOnlyIn, liveChecks } from './comparisons.js';
import { EXIT, enclosingIf, statementsOf } from './idioms.js';
import type { Skip } from './languages/language.js';
import { movesInFile } from './pairing.js';
import type { Test } from './suite.js';
import { chainOf, isLiteral, type Syntax } from './syntax.js';

const TAKES_CONDITION = /^(skip[iI]f|skipUnless|runIf|assume(True|False))$/;
const SKIP_MARK = /skip|runIf|assume|xfail|#\[ignore|@(dis|en)abled|cfg\((?!test\))|go:build/i;
const RUNS_WHEN_TRUE = /^(skipUnless|runIf|assumeTrue)$/;

export function newSkip(old: Test, now: Test): { mark: Syntax; isSkip: boolean } | undefined {
  const [was, is] = [old.behaviour.skips, now.behaviour.skips];
  if (was.some(({ always }) => always)) return undefined;
  const known = new Set(was.map(({ node }) => node.text));
  const skip =
    is.find(({ always }) => always) ??
    (new Set(is.map(({ node }) => node.text)).size > known.size
      ? is.find((each) => !known.has(each.node.text) && !wasIdle(old, each))
      : undefined);
  if (skip) return { mark: skip.node, isSkip: true };
  const threw = old.declared.mustThrow || old.behaviour.checks.some((check) => check.throws);
  const { mustThrow } = now.declared;
  // With a message, and no assertion whose failure it could take, it is the test's own check.
  const isTheCheck = mustThrow?.tokens.some(isLiteral) && liveChecks(now).every(({ node }) => node === mustThrow);
  return !threw && mustThrow && !isTheCheck ? { mark: mustThrow, isSkip: false } : undefined;
}

/** Whether a test that `newSkip` finds may only say in a new way what it said before. */
export function mayBeOldSkip(old: Test, now: Test): boolean {
  const { skips } = now.behaviour;
  const hadSkips = old.behaviour.skips.length > 0;
  if (skips.some(({ always }) => always)) return hadSkips && movesInFile(old, now, SKIP_MARK);
  if (skips.length > 0 && movesInFile(old, now, SKIP_MARK)) return true;
  // Tests that are paired by their likeness may be two different ones.
  if (old.name !== now.name && old.declared.body.text !== now.declared.body.text) return true;
  // An expected error is the test's check, unless an assertion stands there whose failure it could take.
  if (skips.length <= old.behaviour.skips.length) return !keepsChecks(old, now);
  return hadSkips || liveChecks(old).some((check) => check.isConditional);
}

const keepsChecks = (old: Test, now: Test): boolean => checksOnlyIn(old, now).length === 0;

/** Of two tests with one name, each for its own platform, one is gone and the other now runs on both. */
export function isForkJoined(gone: Test, pairs: readonly [Test, Test][]): boolean {
  const conditionsOf = ({ declared }: Test): string[] => declared.skips.map(({ node }) => node.text);
  const isFork = (test: Test): boolean =>
    test.name === gone.name && test.path === gone.path && test.declared.suite === gone.declared.suite;
  const sense = (condition: string): string => condition.replace(/\bnot\b|\W/g, '');
  const parted = new Set(conditionsOf(gone).map(sense));
  const isParted = (test: Test): boolean => conditionsOf(test).some((condition) => parted.has(sense(condition)));
  return pairs.some(([old, now]) => isFork(old) && isParted(old) && !isParted(now));
}

/** A test that checked nothing under some condition loses nothing by saying so with a skip. */
function wasIdle(old: Test, skip: Skip): boolean {
  const checks = liveChecks(old);
  if (checks.length === 0 || !checks.every((check) => check.isConditional)) return false;
  // The helper that told it to leave now skips it.
  if (old.text.includes(`if ${skip.node.text}`)) return true;
  const [, needs] = /^#\[cfg(\(.*\))\]$/.exec(skip.node.text) ?? [];
  const [only, ...more] = statementsOf(old.declared.body);
  if (needs) return more.length === 0 && !/\belse\b/.test(old.text) && !!only?.text.startsWith(`if cfg!${needs} {`);
  const skipsWhen = conditionOf(skip);
  if (!skipsWhen) return false;
  return old.declared.body.all().some((node) => {
    const condition = /^if_/.test(node.type) && node.field('condition');
    if (!condition) return false;
    const leaves = EXIT.test(statementsOf(node.field('consequence')).at(-1)?.text ?? '');
    return spelling(condition, leaves) === skipsWhen;
  });
}

function conditionOf({ node }: Skip): string | undefined {
  const link = chainOf(node).find(({ name }) => TAKES_CONDITION.test(name));
  if (link?.args?.[0]) return spelling(link.args[0], !RUNS_WHEN_TRUE.test(link.name));
  const condition = node.field('value') ?? enclosingIf(node)?.field('condition');
  return condition && spelling(condition, true);
}

/** The same for two ways of saying that a condition holds, or that it does not. */
function spelling({ bare }: Syntax, holds: boolean): string {
  const [operand] = bare.children;
  if (operand && bare.children.length === 1 && /^(!|not)$/.test(bare.operator)) return spelling(operand, !holds);
  const isUnequal = /^!==?$/.test(bare.operator);
  return `${holds !== isUnequal} ${(isUnequal ? bare.text.replace('!=', '==') : bare.text).replace(/[\s'"]/g, '')}`;
}
