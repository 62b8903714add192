import type { SqlValue } from './ledger.js';

/** SQL for a WHERE clause, then the values to bind in it. */
export type Condition = [sql: string, ...values: SqlValue[]];

/** SQLite limits a query's depth. */
const MOST_WORDS = 24;
const FIELDS = ['dispatches.description', 'prompt', 'dispatches.role', 'dispatches.id'];

export function joined(conditions: readonly Condition[], by: 'AND' | 'OR'): Condition {
  return [`(${conditions.map(([sql]) => sql).join(` ${by} `)})`, ...conditions.flatMap(([, ...values]) => values)];
}

const casesOf = (letter: string): string[] =>
  [...new Set([letter, letter.toLowerCase(), letter.toUpperCase(), ...(/[σςΣ]/.test(letter) ? 'σςΣ' : '')])].filter(
    (each) => [...each].length === 1,
  );

const like = (text: string, word: string): Condition => [
  `${text} LIKE ? ESCAPE '\\'`,
  `%${word.replace(/[\\%_]/g, '\\$&')}%`,
];

/** LIKE knows the cases of ASCII letters only. GLOB is given each letter's, and is quick only from a plain first one. */
function holdsForm(text: string, word: string): Condition {
  const letters = [...word].map(casesOf);
  if (letters.every((cases) => cases.length === 1 || cases.every((each) => each < '\x80'))) return like(text, word);
  const plain = (letter: string): string => letter.replace(/[*?[]/, '[$&]');
  const [firsts = [], ...others] = letters;
  const rest = others.map((cases) => (cases.length > 1 ? `[${cases.join('')}]` : plain(cases[0] ?? ''))).join('');
  return joined(
    firsts.map((first) => [`${text} GLOB ?`, `*${plain(first)}${rest}*`]),
    'OR',
  );
}

/** An accent may be stored in its letter or after it. A quick test first rules most texts out. */
function holds(text: string, word: string): Condition {
  const [longest] = (word.match(/[ -~]+/g) ?? []).sort((a, b) => b.length - a.length);
  if (longest === word) return like(text, word);
  const forms = [...new Set([word, word.normalize('NFD')])].map((form) => holdsForm(text, form));
  const quick: Condition =
    longest && longest.length > 2 ? like(text, longest) : [`octet_length(${text}) > length(${text})`];
  return joined([quick, joined(forms, 'OR')], 'AND');
}

/** The dispatches whose id, role, description or prompt holds every word, in any order and case. Quotes keep words together. */
export function searchFor(typed: string): Condition {
  const found = [...typed.normalize('NFC').matchAll(/["“„]([^"“”]+)["“”]|\S+/g)].map(
    ([word, phrase]) => phrase ?? word,
  );
  // The longest is likely the rarest, and the others are looked for only where it is.
  const words = [...new Set(found)].sort((a, b) => b.length - a.length).slice(0, MOST_WORDS);
  const inAnyField = (word: string): Condition =>
    joined(
      FIELDS.map((field) => holds(field, word)),
      'OR',
    );
  const [sql, ...values] = joined([['1'], ...words.map(inAnyField)], 'AND');
  const inBrief = (key: string): string => `(SELECT iif(${sql}, 1, 0) FROM briefs WHERE ${key})`;
  // The two rows are written together, so they nearly always share a rowid, which is far quicker to find than an id.
  const beside = inBrief('briefs.rowid = dispatches.rowid AND +dispatchId = dispatches.id');
  return [`coalesce(${beside}, ${inBrief('dispatchId = dispatches.id')})`, ...values, ...values];
}
