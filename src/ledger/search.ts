import type { SqlValue } from './ledger.js';

/** SQL for a WHERE clause, then the values to bind in it. */
export type Condition = [sql: string, ...values: SqlValue[]];

/** Each costs a pass over the prompts that are left, and SQLite limits a query's depth. */
const MOST_WORDS = 24;
const BRIEF = "id || ' ' || coalesce(role, '') || ' ' || coalesce(description, '')";

export function joined(conditions: readonly Condition[], by: 'AND' | 'OR'): Condition {
  return [`(${conditions.map(([sql]) => sql).join(` ${by} `)})`, ...conditions.flatMap(([, ...values]) => values)];
}

const casesOf = (letter: string): string[] =>
  [...new Set([letter, letter.toLowerCase(), letter.toUpperCase(), ...(/[σςΣ]/.test(letter) ? 'σςΣ' : '')])].filter(
    (each) => [...each].length === 1,
  );

/** LIKE is the quicker, but it knows the cases of ASCII letters only. */
function holdsForm(text: string, word: string): Condition {
  const letters = [...word].map(casesOf);
  if (letters.every((cases) => cases.length === 1 || cases.every((each) => each < '\x80')))
    return [`${text} LIKE ? ESCAPE '\\'`, `%${word.replace(/[\\%_]/g, '\\$&')}%`];
  const parts = letters.map((cases) => (cases.length > 1 ? `[${cases.join('')}]` : cases[0]?.replace(/[*?[]/, '[$&]')));
  return [`${text} GLOB ?`, `*${parts.join('')}*`];
}

/** An accent may be stored in its letter or after it. */
function holds(text: string, word: string): Condition {
  const forms = new Set([word.normalize('NFC'), word.normalize('NFD')]);
  return joined(
    [...forms].map((form) => holdsForm(text, form)),
    'OR',
  );
}

/** The dispatches whose id, role, description or prompt holds every word, in any order and case. Quotes keep words together. */
export function searchFor(typed: string): Condition {
  const found = [...typed.matchAll(/["“„]([^"“”]+)["“”]|\S+/g)].map(([word, phrase]) => phrase ?? word);
  // The longest is likely the rarest. One pass finds it, and the others are looked for only where it is.
  const words = [...new Set(found)].sort((a, b) => b.length - a.length).slice(0, MOST_WORDS);
  const conditions = words.map((word, index): Condition => {
    const [sql, ...values] = holds('prompt', word);
    const inPrompt =
      index === 0
        ? `id IN (SELECT dispatchId FROM briefs WHERE ${sql})`
        : `EXISTS (SELECT 1 FROM briefs WHERE dispatchId = id AND ${sql})`;
    return joined([holds(BRIEF, word), [inPrompt, ...values]], 'OR');
  });
  return joined([['1'], ...conditions], 'AND');
}
