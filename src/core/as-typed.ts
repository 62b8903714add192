// People and models type prose and globs into YAML without quotes. Before parsing, each mark that YAML would take for
// syntax there is swapped for one character that it takes for text, so every line and column stays where it was.
import { isScalar, parseDocument } from 'yaml';
import { unfenced } from './text.js';

const PROSE_KEYS = ['step', 'output', 'question'];
const GLOB_KEYS = ['items', 'scope', 'protect', 'permit'];

const MARKS = '-?:,[]{}#&*!|>\'"%@`';
/** Unicode sets these code points aside for a program's own use. */
const FIRST_STAND_IN = 0xfdd0;
const STAND_INS = /[\ufdd0-\ufde2]/g;

const KEY = /^( *)(["']?)(\w+)\2[ \t]*:(?=\s|$)/;
const BLOCK_HEADER = /^[|>][-+\d]{0,2}[ \t]*(?:[ \t]#.*)?$/m;
/** A line of its own. One that opens with `#12` goes on with a sentence. */
const COMMENT = /^\s*#(?!\d)/;
/** The `!` or `*` that opens a glob, and a set such as `{ts,tsx}`. */
const GLOB_MARKS = /(?<=^|[\s,[])[!*](?=\S)|(?<=^|[\s,[])\*|\{[^\s{}:]*,[^\s{}:]*\}/g;

/** The text to parse. `keys` are the document's own, and `unmasked` gives back what was typed. */
export function masked(source: string, keys: readonly string[]): string {
  const text = unpasted(source);
  const lines = text.split('\n');
  const indent = KEY.exec(lines.find((line) => !/^\s*(#|$)|^(---|%)/.test(line)) ?? '')?.[1];
  if (indent === undefined) return text;
  const inValue = (line: string): boolean => line.startsWith(`${indent} `) || /^\s*(#|- |$)/.test(line);
  const pieces: string[] = [];
  for (let start = 0, end = 1; start < lines.length; start = end++) {
    const [lead = '', own, , key = ''] = KEY.exec(lines[start] ?? '') ?? [];
    const isTop = own === indent && keys.includes(key);
    // A key that is indented by mistake must stay an error, and not vanish into the prose above it.
    const isKey = (line: string): boolean => keys.includes(KEY.exec(line)?.[3] ?? '');
    while (isTop && end < lines.length && inValue(lines[end] ?? '')) end++;
    const value = lines.slice(start, end).join('\n').slice(lead.length);
    if (!isTop || isAnchored(value, text)) pieces.push(lead + value);
    else if (PROSE_KEYS.includes(key)) pieces.push(lead + asProse(value, isKey));
    else pieces.push(lead + (GLOB_KEYS.includes(key) ? value.replace(GLOB_MARKS, hide) : value));
  }
  return pieces.join('\n');
}

export function unmasked(text: string): string {
  return text.replace(STAND_INS, (standIn) => MARKS[standIn.charCodeAt(0) - FIRST_STAND_IN] ?? '');
}

function hide(text: string): string {
  return text.replace(/[^\w\s]/g, (mark) =>
    MARKS.includes(mark) ? String.fromCharCode(FIRST_STAND_IN + MARKS.indexOf(mark)) : mark,
  );
}

function asProse(value: string, isKey: (line: string) => boolean): string {
  const lines = value.split('\n');
  const isText = (line: string): boolean => line.trim() !== '' && !COMMENT.test(line);
  const first = lines.findIndex(isText);
  if (first < 0) return value;
  const opening = lines[first]?.trim() ?? '';
  if (BLOCK_HEADER.test(opening) || (/^["']/.test(opening) && isQuoted(value))) return value;
  return lines.map((line, index) => (isText(line) && (index === first || !isKey(line)) ? hide(line) : line)).join('\n');
}

/** `"Save" becomes "Keep"` only begins with a quote. */
function isQuoted(value: string): boolean {
  const { errors, contents } = parseDocument(value, { prettyErrors: false });
  return errors.length === 0 && isScalar(contents);
}

/** Whether a value is an anchor that is used, or an alias of one. */
function isAnchored(value: string, text: string): boolean {
  const name = /^\s*[&*](\w+)(?:\s|$)/.exec(value)?.[1];
  return name !== undefined && ['&', '\\*'].every((mark) => new RegExp(`: +${mark}${name}\\b`).test(text));
}

/** Undoes what pasting adds: a code fence, and no-break spaces in an indent or after a key. A lone CR ends a line. */
function unpasted(source: string): string {
  return unfenced(source)
    .replace(/\r(?!\n)/g, '\n')
    .replace(/^[ \u00a0-]*(?:\w[\w.-]*:[ \u00a0]*)?/gm, (lead) => lead.replaceAll('\u00a0', ' '));
}
