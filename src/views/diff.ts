import { count, number } from '../core/text.js';
import type { ChangedFile } from '../run/review/diff.js';
import { nameOf, shownName } from '../system/file-names.js';

const BAR_WIDTH = 40;
const NAME_WIDTH = 60;
const COLOURS = { header: 1, '@': 36, '+': 32, '-': 31 } as const;
/** Controls, line separators, marks that reorder text, and characters with no width that can hide some. */
const UNSEEN = /(?![\t\n\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** A patch for a terminal. What would act on one is spelt out and not dropped, since it is part of the change. */
export function formatPatch(patch: Buffer, coloured: boolean): string {
  let inHeader = false;
  const lines = spelt(shownName(nameOf(patch)))
    .replace(/\n$/, '')
    .split('\n')
    .map((line) => {
      inHeader = line.startsWith('diff --git ') || (inHeader && !line.startsWith('@@ '));
      return painted(line, coloured && COLOURS[inHeader ? 'header' : (line[0] as '@' | '+' | '-')]);
    });
  return lines.join('\n');
}

/** As `git diff --stat` has it, with no name cut short. */
export function formatStat(files: readonly ChangedFile[], coloured: boolean): string {
  const rows = files.map(({ path, from, added, removed }) => ({
    name: formatName(from ? `${from} => ${path}` : path),
    size: added === null ? 'Bin' : number(added + (removed ?? 0)),
    added: added ?? 0,
    removed: removed ?? 0,
  }));
  type Row = (typeof rows)[number];
  const most = (of: (row: Row) => number): number => rows.reduce((top, row) => Math.max(top, of(row)), 0);
  const sum = (of: (row: Row) => number): number => rows.reduce((total, row) => total + of(row), 0);
  const names = Math.min(
    NAME_WIDTH,
    most(({ name }) => name.length),
  );
  const sizes = most(({ size }) => size.length);
  const scale = Math.min(1, BAR_WIDTH / most(({ added, removed }) => added + removed));
  const bar = (mark: '+' | '-', lines: number): string =>
    painted(mark.repeat(Math.ceil(lines * scale)), coloured && lines > 0 && COLOURS[mark]);
  const lines = rows.map(({ name, size, added, removed }) =>
    ` ${name.padEnd(names)} | ${size.padStart(sizes)} ${bar('+', added)}${bar('-', removed)}`.trimEnd(),
  );
  const [added, removed] = [sum((row) => row.added), sum((row) => row.removed)];
  const total = `${count(rows.length, 'file')} changed, ${count(added, 'insertion')}(+), ${count(removed, 'deletion')}(-)`;
  return [...lines, ` ${total}`].join('\n');
}

/** A file's name on one line. */
export function formatName(name: string): string {
  return spelt(name).replace(/[\t\n]/g, spelling);
}

function spelt(text: string): string {
  return text.replace(UNSEEN, spelling);
}

function spelling(character: string): string {
  const code = character.codePointAt(0) ?? 0;
  if (code < 0x20) return `^${String.fromCharCode(code + 0x40)}`;
  return `<U+${code.toString(16).toUpperCase().padStart(4, '0')}>`;
}

function painted(text: string, colour: number | false | undefined): string {
  return colour ? `\x1b[${colour}m${text}\x1b[m` : text;
}
