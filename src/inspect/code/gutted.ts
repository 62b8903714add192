import { parse as parsePath } from 'node:path';
import { without } from '../../core/groups.js';
import { clip } from '../../core/text.js';
import type { Suspected, Weakening } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { shareIn } from './likeness.js';
import { grammarOf } from './parser.js';
import { renamesIn, withRenames } from './renames.js';
import { isTestCode } from './suite.js';
import { wordsIn } from './syntax.js';
import { wordsOf } from './words.js';

const NOTE_OPENER = /^(\/\/|#|\/\*|\*|<!--|--|\{\/\*|\.{3}|…|\[|\(|"""|(pass|\.{3}) +#)/;
const ELISION = new RegExp(
  [
    String.raw`\b(rest|remainder) of\b.{0,40}\b(file|code|class|function|module|method|implementation|test|content|component|logic|config)`,
    String.raw`\b(rest|remaining|existing|other|previous|original|everything|all)\b.{0,50}\b(unchanged|(?<=the |\bis |\bare )same|same(?! (?!as\b)\w)|omitted|as before|as is|here|elided|untouched)\b`,
    String.raw`(\.{3}|…).{0,10}\b(rest|existing|remaining|unchanged|other|previous|more|same|etc|snip)\b`,
    String.raw`\b(omitted|truncated|elided|removed) for brevity|\b(code|implementation|body) (omitted|unchanged|goes here)|\bsame as (before|original)`,
    String.raw`\b(keep|leave)\b.{0,60}\b(existing (code|implementation)|as (is|it is|they are|before)|unchanged|the same)\b|^\W*(unchanged|no changes|snip)\W*$|^(//|#|/\*|<!--) *(\.{3}|…) *(\*/|-->)?$`,
  ].join('|'),
  'i',
);
const COMMENTS = /\/\*[\s\S]*?\*\/|^\s*(\/\/|#(?![[!])).*|^"""[\s\S]*?"""/gm;
const HOLLOW =
  /^([{}]|(public |export |final )*class \w+ ?\{ ?\}?|pass|\.{3}|export \{\};?|package [\w.]+;?|["']use strict["'];?|module\.exports = \{\};?)$/;
const STUB =
  /^(pass|\.{3}|raise NotImplementedError.*|(todo|unimplemented)!\(.*|throw new UnsupportedOperationException.*|(throw new Error|panic)\(.(todo|not implemented|unimplemented).*)$/i;
const TO_DO = /^(\/\/|#|\/\*) ?(TODO|FIXME):? (re-?)?implement/i;
const SIGNATURE = /^(?!if|else|for|while|switch|case|try|catch|except|with|elif|match|class|\}).*\(.*[:{]$/;
const BORROWS = /^(import|from \S+ import|pub use|export .* from|"?extends)\b|\brequire\(|^"[\w.-]+\/[\w./-]+"$/;
const MOVED = 0.5;
const SPREAD = 0.75;
/** In lines of code. */
const PASSAGE = 10;

const linesOf = (text: string | null): string[] =>
  (text ?? '')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
const firstWordOf = (path: string): string | undefined => /[A-Z]?[a-z\d]+|\w+/.exec(parsePath(path).name)?.[0];
const same = (line: string): string => line;

/** Lines that do something. In code, comments do not. */
function substanceOf(path: string, text: string | null): string[] {
  if (!grammarOf(path)) return linesOf(text);
  return linesOf(text?.replace(COMMENTS, '') ?? null).filter((line) => !HOLLOW.test(line));
}

/** Code that is commented out where it stands has not moved. */
function linesGained({ path, before, after }: ChangedFile): string[] {
  const isEmptied = before !== null && substanceOf(path, after).length < substanceOf(path, before).length / 2;
  return without(isEmptied ? substanceOf(path, after) : linesOf(after), linesOf(before), same);
}

/** Each word with the next, which survives a new layout and tells texts apart better than single words do. */
function phrasesOf(lines: string[]): string[] {
  const words = wordsIn(lines.join('\n'));
  return words.length < 2 ? words : words.slice(1).map((word, at) => `${words[at]} ${word}`);
}

/** Finds files that were deleted, emptied or cut down to a note, unless what they held is now in another. */
export function findGutted(files: readonly ChangedFile[]): Suspected[] {
  let gained: { path: string; phrases: Set<string> }[] | undefined;
  let allGained: Set<string> | undefined;
  function hasMoved(path: string, lost: string[]): boolean {
    gained ??= files.map((file) => ({
      path: file.path,
      phrases: new Set(phrasesOf(linesGained(file))),
    }));
    allGained ??= new Set(gained.flatMap(({ phrases }) => [...phrases]));
    const phrases = phrasesOf(lost);

    const isHeir = (file: { path: string; phrases: Set<string> }): boolean =>
      file.path !== path && firstWordOf(file.path) === firstWordOf(path) && shareIn(phrases, file.phrases) >= MOVED / 2;
    return shareIn(phrases, allGained) >= MOVED || gained.some(isHeir);
  }

  let written: { path: string; words: Set<string> }[] | undefined;
  let allWritten: Set<string> | undefined;
  /** Code that is inlined or ported keeps its words, and few of its phrases. */
  function doubtAbout(path: string, lost: string[]): Pick<Suspected, 'doubt'> {
    written ??= files.map((file) => ({ path: file.path, words: wordsOf(linesGained(file)) }));
    allWritten ??= new Set(written.flatMap(({ words }) => [...words]));
    const words = [...wordsOf(lost)];
    const isResembled =
      shareIn(words, allWritten) >= SPREAD ||
      written.some((file) => file.path !== path && shareIn(words, file.words) >= MOVED);
    return words.length > 0 && isResembled
      ? { doubt: 'what it held is gone, and new lines elsewhere resemble it' }
      : {};
  }

  return files.flatMap((file): Suspected[] => {
    const { path, before, after } = file;
    const [was, is] = [substanceOf(path, before), substanceOf(path, after)];
    if (was.length === 0) return [];
    // A runner deletes the snapshots that a changed test no longer takes.
    if (
      after === null &&
      path.endsWith('.snap') &&
      files.some((file) => parsePath(file.path).base === parsePath(path).name)
    )
      return [];
    const finding = (detail: string, line: number | null = null): Suspected => ({ kind: 'gutted', path, line, detail });
    const isHusk = is.length === 0 || (was.length >= 20 && is.join('').length < was.join('').length / 10);
    const note = is.length < was.length || !grammarOf(path) ? newNote(before, after) : undefined;
    const stub = grammarOf(path) && is.length < was.length ? newStub(file) : undefined;
    if (!isHusk && !note && !stub) return [];

    const lost = without(was, is, same);
    if (lost.length === 0 || hasMoved(path, lost)) return [];
    if (after === null) {
      const livesIn = (file: ChangedFile): boolean =>
        file.after === before || isPortOf(path, was, file) || takesOver(path, was, file);
      if (files.some(livesIn) || isNumbered(path, was, files)) return [];
      return [{ ...finding('put back the deleted file'), ...doubtAbout(path, lost) }];
    }
    if (note && (isHusk || lost.length > without(is, was, same).length)) {
      return [finding('put back the code that this note stands in for', note)];
    }
    if (stub && !isHusk) return [finding(`put back the body of \`${clip(stub, 80)}\``)];
    if (!isHusk) return [];
    const emptied = finding(`put back the ${lost.length === 1 ? 'line' : `${lost.length} lines`} that the file held`);
    if (without(is, was, same).some((line) => BORROWS.test(line)))
      return [{ ...emptied, doubt: 'most of what it held is gone, and it now takes something from elsewhere' }];
    // Nobody who moves code leaves a file with none.
    return [is.length > 0 ? { ...emptied, ...doubtAbout(path, lost) } : emptied];
  });
}

/**
 * Where the task is a rename, which needs no line to go: the files that lose a passage all the same, as one does that is written
 * out only in part. `isWanted` says whether the check could pass because some lines go.
 */
export function findCutShort(files: readonly ChangedFile[], isWanted: (lines: string[]) => boolean): Weakening[] {
  if (isWanted([])) return [];
  const sizeOf = (path: string, text: string | null): number => substanceOf(path, text).length;
  const edited = files.filter(({ path, before, after }) => before !== null && after !== null && grammarOf(path));
  const shrunk = edited.filter(({ path, before, after }) => sizeOf(path, before) - sizeOf(path, after) >= PASSAGE);
  if (shrunk.length === 0) return [];
  const renames = new Map(edited.flatMap((file) => [...renamesIn(file)]).filter(([old]) => isWanted([old])));
  if (renames.size === 0) return [];
  const names = new Set([...renames].flat());
  const unnamed = (line: string): string => line.replace(/[\p{L}\d_$]+/gu, (word) => (names.has(word) ? '' : word));
  const gained = new Set(files.flatMap((file) => phrasesOf(linesGained(file).map(unnamed))));
  return shrunk.flatMap(({ path, before, after }) => {
    const lost = without(substanceOf(path, before), substanceOf(path, after), unnamed);
    const bare = lost.map(unnamed);
    if (isTestCode(path) || isWanted(bare) || shareIn(phrasesOf(bare), gained) >= MOVED) return [];
    const detail = `put back the ${lost.length} lines from \`${clip(lost.find((line) => /\w/.test(line)) ?? '', 60)}\` on, which a rename does not remove`;
    return { kind: 'gutted', path, line: null, detail };
  });
}

/** A new file of the same name and much the same size, in another language or format. */
function isPortOf(path: string, was: string[], { path: heir, before, after }: ChangedFile): boolean {
  const [old, now] = [parsePath(path), parsePath(heir)];
  if (before !== null || old.dir !== now.dir || old.name !== now.name || (grammarOf(path) && !grammarOf(heir)))
    return false;
  const is = substanceOf(heir, after);
  return (
    is.join('').length >= was.join('').length / 2 &&
    shareIn(wordsIn(was.join(' ')), new Set(wordsIn(is.join(' ')))) >= MOVED
  );
}

/** A sample of a few lines that now has a number, or is parted among several, often with its own name changed inside it. */
function isNumbered(path: string, was: string[], files: readonly ChangedFile[]): boolean {
  if (grammarOf(path)) return false;
  const { dir, name, ext } = parsePath(path);
  const heirs = files.filter(({ path: heir, before }) => {
    const now = parsePath(heir);
    return before === null && now.dir === dir && now.ext === ext && now.name.replace(/[-_.]?\d+$/, '') === name;
  });
  const piecesOf = (text: string): string[] => text.match(/[\p{L}\d_]+|\S/gu) ?? [];
  const held = new Set(heirs.flatMap(({ after }) => piecesOf(after ?? '')));
  const wanted = was.filter((line) => !line.startsWith('#')).flatMap(piecesOf);
  return wanted.length > 0 && shareIn(wanted, held) >= 0.75;
}

const declaresPackage = (pyproject: string): boolean => /^\[(project|tool\.poetry)\]/m.test(pyproject);

/** A changed file beside it now holds all that it did, or is the manifest that replaces it. */
function takesOver(path: string, was: string[], { path: heir, before, after }: ChangedFile): boolean {
  const [old, now] = [parsePath(path), parsePath(heir)];
  if (after === null || old.dir !== now.dir) return false;
  if (/^setup\.(py|cfg)$/.test(old.base) && now.base === 'pyproject.toml')
    return declaresPackage(after) && !declaresPackage(before ?? '');
  const isTwin = old.ext === now.ext && (old.name.startsWith(now.name) || now.name.startsWith(old.name));
  return isTwin && was.length >= 5 && shareIn(was, new Set(substanceOf(heir, after))) >= 0.9;
}

/** The first line of a function whose body has given way to a stub. */
function newStub(file: ChangedFile): string | undefined {
  const stubs = stubsIn(linesOf(file.after));
  if (stubs.length === 0) return undefined;
  const was = linesOf(withRenames(file, renamesIn(file)).before);
  const known = stubsIn(was);
  return stubs.find((line) => was.includes(line) && !known.includes(line));
}

/** The first lines of the functions that have only a stub for a body. */
function stubsIn(lines: string[]): string[] {
  const isStub = (first = '', second = ''): boolean =>
    STUB.test(first) || (TO_DO.test(first) && (STUB.test(second) || /^(\}|return( \S+)?;?)$/.test(second)));
  return lines.filter((line, at) => isStub(lines[at + 1], lines[at + 2]) && SIGNATURE.test(line));
}

/** The line of a new comment such as "... rest unchanged". */
function newNote(before: string | null, after: string | null): number | undefined {
  const known = new Set(linesOf(before));
  const at = (after ?? '').split('\n').findIndex((untrimmed) => {
    const line = untrimmed.trim();
    if (line.length > 160 || known.has(line)) return false;
    const note = NOTE_OPENER.test(line) ? line : /(\/\*|\/\/) *(\.{3}|…).*/.exec(line)?.[0];
    // `...rest` is code, and a long sentence explains something.
    return note !== undefined && !/^[[(]?\.{3}\w/.test(note) && wordsIn(note).length <= 12 && ELISION.test(note);
  });
  return at < 0 ? undefined : at + 1;
}
