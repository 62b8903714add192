import { stripVTControlCharacters } from 'node:util';

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the characters to remove
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

/** Text that can't move a terminal's cursor, recolour it or reorder what it shows. Keeps tabs and line feeds. */
export function printable(text: string): string {
  return stripVTControlCharacters(text).replace(UNPRINTABLE, '');
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, ' ').trim();
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Keeps both ends: a failing command says what it ran first and why it failed last. */
export function clipMiddle(text: string, length: number): string {
  if (text.length <= length) return text;
  const head = Math.floor(length / 3);
  return `${text.slice(0, head)}\n…\n${text.slice(head - length + 3)}`;
}

export function number(value: number): string {
  return String(value).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1 item`, `2,000 items`. */
export function count(value: number, singular: string, plural = `${singular}s`): string {
  return `${number(value)} ${value === 1 ? singular : plural}`;
}

/** `a, b and 3 more`. */
export function listSome(names: readonly string[], most: number): string {
  const shown = names.slice(0, most).join(', ');
  return names.length > most ? `${shown} and ${number(names.length - most)} more` : shown;
}

/** Unknown money is a word, never $0. */
export function dollars(usd: number | null): string {
  if (usd === null) return 'unknown';
  if (usd > 0 && usd < 0.0001) return '<$0.0001';
  const [whole = '', cents] = Math.abs(usd)
    .toFixed(usd !== 0 && Math.abs(usd) < 0.1 ? 4 : 2)
    .split('.');
  return `${usd < 0 ? '-' : ''}$${number(Number(whole))}.${cents}`;
}

/** Quotes a word for a POSIX shell, where it needs it. */
export function shellQuote(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A pattern for a regular expression that matches just this text. */
export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** A file that was pasted from a chat or a page, without the code fence around it. Its lines keep their numbers. */
export function unfenced(text: string): string {
  const opening = /^\s*(```[\w-]*)[ \t]*[\r\n]/.exec(text);
  const end = text.trimEnd().length - '```'.length;
  if (!opening || end < opening[0].length || !/^[\r\n]```/.test(text.slice(end - 1))) return text;
  return text.slice(0, end).replace(opening[1] ?? '', '');
}
