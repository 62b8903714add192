// A test that another, unchanged one repeats can go without loss.
import type { Check } from './checks.js';
import { liveChecks } from './comparisons.js';
import type { Test } from './suite.js';
import { isValue } from './syntax.js';

const STRING_OR_SPACE = /("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`)|\s+/g;
const WRITTEN_VALUE = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|-?\b\d[\d.]*/g;

/** Layout aside, but for the spaces in strings, which may be what is tested. */
export const spellingOf = (code: string): string => code.replace(STRING_OR_SPACE, '$1');

export function isDuplicate(old: Test, tests: readonly Test[]): boolean {
  if (old.declared.tables.length > 0) return false;
  // In another group, other hooks set the scene.
  const neighbours = tests.filter(
    ({ path, declared }) =>
      path === old.path &&
      (declared.suite === old.declared.suite || declared.name === old.name) &&
      declared.mustThrow?.text === old.declared.mustThrow?.text &&
      declared.skips.length === 0,
  );
  const steps = stepsOf(old);
  return neighbours.some((kept) => opensWith(kept, steps) || hasRowFor(old, kept));
}

function stepsOf({ declared: { body } }: Test): string[] {
  const block = (body.isFunction ? body.field('body') : body) ?? body;
  const [only, ...more] = block.children;
  const statements = only?.type === 'statement_list' && more.length === 0 ? only.children : block.children;
  return (/block$/.test(block.type) ? statements : [block]).map(({ text }) => spellingOf(text));
}

function opensWith(kept: Test, steps: string[]): boolean {
  const own = stepsOf(kept);
  return (steps.length > 0 || own.length === 0) && steps.every((step, at) => step === own[at]);
}

/** Whether one row of a table makes every check of `old`, after the same steps. */
function hasRowFor(old: Test, kept: Test): boolean {
  const checks = liveChecks(old);
  if (checks.length === 0 || old.behaviour.rows.length > 0 || !/for|each|param|Source|case/i.test(kept.text))
    return false;
  const { rows, skips } = kept.behaviour;
  const looped = liveChecks(kept).filter((check) => check.isLooped && !check.isConditional);
  // Tokens know neither signs nor spaces.
  const valuesIn = (code: string): string[] => code.match(WRITTEN_VALUE) ?? [];
  const shared = valuesIn(rows.reduce((text, row) => text.replace(row.text, ''), kept.declared.body.text));
  return (
    skips.length === 0 &&
    rows.some(({ text, tokens }) => {
      const written = new Set([...shared, ...valuesIn(text)]);
      return (
        valuesIn(old.declared.body.text).every((value) => written.has(value)) &&
        checks.every((check) => looped.some((next) => isFilledIn(check, next, tokens)))
      );
    })
  );
}

/** Whether `check` is `general` with the row's values, in their order, in place of names. */
function isFilledIn(check: Check, general: Check, row: string[]): boolean {
  const spelt = ({ scene, subject, expected, given }: Check): string[] => [...scene, ...subject, ...expected, ...given];
  const [tokens, pattern] = [spelt(check), spelt(general)];
  if (general.strength < check.strength || general.slack !== check.slack || tokens.length !== pattern.length)
    return false;
  let next = 0;
  return tokens.every((token, at) => {
    if (token === pattern[at]) return true;
    next = row.indexOf(token, next) + 1;
    return next > 0 && isValue(token) && !isValue(pattern[at] ?? '');
  });
}
