// Reads a patch that git wrote, file by file, with no repository.
import { readFileSync } from 'node:fs';
import { nameOf } from '../system/file-names.js';

/** One side of a file. The id is null where only the mode changes. */
export interface Side {
  mode: string;
  id: string | null;
}

/** One file's part of a patch, which is a patch itself. A null side is absence. */
export interface FilePatch {
  path: string;
  /** Where it was, in a patch that shows renames. A kept patch shows none. */
  from: string | null;
  before: Side | null;
  after: Side | null;
  added: number;
  removed: number;
  binary: boolean;
  bytes: Buffer;
}

const OPENING = 'diff --git ';
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

export function readPatch(file: string): FilePatch[] {
  return splitPatch(readFileSync(file));
}

/** No line of a hunk can start as a header does. */
export function splitPatch(bytes: Buffer): FilePatch[] {
  const files: FilePatch[] = [];
  for (let start = 0; start < bytes.length; ) {
    const end = bytes.indexOf(`\n${OPENING}`, start) + 1 || bytes.length;
    const part = readPart(bytes.subarray(start, end));
    const last = files.at(-1);
    // A file that becomes a link is removed by one part, and added by the next.
    if (last?.path === part.path) files.splice(-1, 1, joined(last, part));
    else files.push(part);
    start = end;
  }
  return files;
}

export function joinPatch(files: readonly FilePatch[]): Buffer {
  return Buffer.concat(files.map(({ bytes }) => bytes));
}

function readPart(bytes: Buffer): FilePatch {
  const text = bytes.toString('latin1');
  const body = /\n(@@ |GIT binary patch\n|Binary files )/.exec(text);
  const header = text.slice(0, body?.index);
  const field = (name: string): string | undefined => new RegExp(`\n${name} ([^\n]*)`).exec(header)?.[1];
  const [, oldId = null, newId = null, sameMode] = /^(\w+)\.\.(\w+)(?: (\d+))?/.exec(field('index') ?? '') ?? [];
  const side = (mode: string | undefined, id: string | null): Side | null => (mode ? { mode, id } : null);
  // But for a rename, the first line names the file twice.
  const twice = text.slice(OPENING.length, text.indexOf('\n'));
  const [from, to] = [field('rename from'), field('rename to')];
  const hunks = body?.[1] === '@@ ' ? text.slice(body.index) : '';
  return {
    path: to ? unquoted(to) : unquoted(twice.slice(0, (twice.length - 1) / 2)).slice('a/'.length),
    from: from ? unquoted(from) : null,
    before: side(field('(?:old|deleted file) mode') ?? sameMode, oldId),
    after: side(field('new(?: file)? mode') ?? sameMode, newId),
    added: occurrences(hunks, '\n+'),
    removed: occurrences(hunks, '\n-'),
    binary: body !== null && hunks === '',
    bytes,
  };
}

function joined(removal: FilePatch, addition: FilePatch): FilePatch {
  const binary = removal.binary || addition.binary;
  return { ...removal, after: addition.after, added: addition.added, binary, bytes: joinPatch([removal, addition]) };
}

/** Git quotes an unusual name as C does. */
function unquoted(name: string): string {
  const unescaped = (_: string, code: string): string =>
    code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code);
  const raw = name.startsWith('"') ? name.slice(1, -1).replace(/\\([0-7]{3}|.)/g, unescaped) : name;
  return nameOf(Buffer.from(raw, 'latin1'));
}

function occurrences(text: string, part: string): number {
  let found = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1)) found++;
  return found;
}
