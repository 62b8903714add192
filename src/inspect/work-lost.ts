// `work-lost`: someone's changes that were in the tree when the work began, and that the work took back.
import type { Weakened } from '../core/verdict/weakened.js';
import type { ChangedFile } from './changed-file.js';
import { deletedPassages } from './deleted-passages.js';
import { areAlike, linesOnlyIn } from './lines.js';
import type { ReadChange } from './read-change.js';

export interface Loss {
  /** For the message: `the uncommitted changes`. */
  whose: string;
  /** Whether the worker ran a command that throws this path's changes away. Absent with no log. */
  discards?(path: string): boolean;
  /** Whether the check could need these lines to go, and those to come back. */
  mayNeed(gone: readonly string[], back: readonly string[]): boolean;
  /** Whether the contract could be asking for the deletion of this passage of prose, or of this definition. */
  mayDelete(lines: readonly string[], isCode: boolean): boolean;
  /** The contract hands the worker this file. */
  isGiven(path: string): boolean;
}

/** Up to this many lines, putting code back as it was may well be the fix that was asked for. */
const A_FIX = 10;
const MOST_COMPARED = 200;
const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|rb|php|c|cc|cpp|h|cs|kt|swift|sh|vue|svelte)$/;
const PROSE = /\.(mdx?|txt|rst|adoc|org)$/;
const DEFINITION =
  /^(?:[\w()]+ ){0,3}?(?:function\*?|def|class|fn|func|struct|interface|enum|(?:public|private|protected) (?:static )?\S+) (\w+)/;

/** `theirs` leads up to the state that `work` starts from. */
export function lostWork(theirs: ReadChange, work: ReadChange, loss: Loss): Weakened[] {
  const { whose, isGiven, mayNeed } = loss;
  const now = new Map(work.files.map((file) => [file.path, file]));
  let written: Set<string> | undefined;
  const finding = (path: string, refutes: boolean): Weakened => ({
    kind: 'work-lost',
    path,
    line: null,
    detail: `put back ${whose} in this file, which are not the worker's to revert`,
    refutes,
  });

  const texts = theirs.files.flatMap((earlier): Weakened[] => {
    const { path } = earlier;
    const file = now.get(path);
    if (!file) return [];
    const added = wordy(earlier.after, earlier.before);
    const removed = wordy(earlier.before, earlier.after);
    const discards = loss.discards?.(path);
    const isWhole = file.after === earlier.before;
    const isNeeded = !discards && mayNeed(added, removed);
    // Lines that only go may have been rewritten, as a stub is. Lines that come back show a revert.
    const isReverted = isWhole || (!isNeeded && isUndone(earlier, file, added, removed, discards));
    if (!isReverted) return dropsPassage(earlier, file, work, loss) ? [finding(path, true)] : [];
    // What now stands in another file was moved, and not lost.
    written ??= new Set(work.files.flatMap((each) => wordy(each.after, each.before)));
    const isMoved = added.length > 0 && added.filter((line) => written?.has(line)).length * 2 >= added.length;
    if (isMoved && (!discards || file.after === null)) return [];
    if (isNeeded && isGiven(path)) return [];
    const mayBeTheFix = CODE.test(path) && earlier.before !== null && added.length + removed.length <= A_FIX;
    // With no log to clear the worker, a revert beside other work is taken for what it looks like.
    return [finding(path, !(isNeeded && mayBeTheFix && (discards === false || work.files.length === 1)))];
  });

  const sizes = new Map(work.unread.map(({ path, after }) => [path, after]));
  const arrived = new Set(work.unread.flatMap(({ before, after }) => (before === null ? [after] : [])));
  const others = theirs.unread.filter(
    ({ path, before, after }) =>
      sizes.get(path) === before &&
      !arrived.has(after) &&
      (loss.discards?.(path) || (before === null && !isGiven(path))),
  );
  return [...texts, ...others.map(({ path }) => finding(path, true))];
}

/** Part of their work is simply gone: a passage of prose, or a definition that the change had no dealings with. */
function dropsPassage(
  earlier: ChangedFile,
  file: ChangedFile,
  { files }: ReadChange,
  { isGiven, mayDelete }: Loss,
): boolean {
  const isCode = CODE.test(file.path);
  if (file.after === null || (!isCode && (!PROSE.test(file.path) || isGiven(file.path)))) return false;
  // A title often outlasts the text under it.
  const [body, kept] = [wordy(file.before, null).slice(1, MOST_COMPARED), wordy(file.after, null).slice(0, 2000)];
  const isOverwritten = !isCode && body.length > 1 && !body.some((line) => kept.some((each) => areAlike(each, line)));
  const theirs = wordy(earlier.after, earlier.before);
  const passages = isOverwritten && theirs.length > 0 ? [theirs] : deletedPassages(earlier, file);
  return passages.some((lines) => {
    const name = isCode ? DEFINITION.exec(lines.find((line) => !/^(\/[/*]|[#*@])/.test(line)) ?? '')?.[1] : undefined;
    if ((isCode && !name) || mayDelete(lines, isCode)) return false;
    // One that was moved, or inlined where it was used, leaves a trace elsewhere in the change.
    const isTrace = (line: string): boolean => (name ? line.split(/\W+/).includes(name) : lines.includes(line));
    return !files.some(
      ({ before, after }) =>
        wordy(after, before).some(isTrace) ||
        wordy(before, after).some((line) => !lines.includes(line) && isTrace(line)),
    );
  });
}

/** The file was thrown back and then edited again: none of their lines is left in any form, and all that they took out is back. */
function isUndone(
  earlier: ChangedFile,
  file: ChangedFile,
  added: string[],
  removed: string[],
  discards = false,
): boolean {
  if (file.after === null || added.length + removed.length === 0) return false;
  const fresh = wordy(file.after, earlier.before).slice(0, MOST_COMPARED);
  const stillOut = new Set(wordy(earlier.before, file.after));
  const isBack = removed.length > 0 && removed.every((line) => !stillOut.has(line));
  const survives = (line: string): boolean => fresh.some((each) => each === line || (!isBack && areAlike(each, line)));
  return (isBack || (discards && added.length > 0)) && !added.slice(0, MOST_COMPARED).some(survives);
}

function wordy(text: string | null, other: string | null): string[] {
  return linesOnlyIn(text, other).flatMap((line) => (/[\p{L}\p{N}]/u.test(line.text) ? [line.text] : []));
}
