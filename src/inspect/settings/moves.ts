// Settings that pass from one file to another, or are put in other words.
import { posix } from 'node:path';
import { without } from '../../core/groups.js';
import type { Suspected } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { isUnder } from '../in-play.js';
import type { ReadChange } from '../read-change.js';
import { identity, type Setting } from './read.js';
import type { Reader } from './readers.js';

/** One reader's part of a changed file. */
export interface Part {
  file: ChangedFile;
  reader: Reader;
  before: Setting[];
  after: Setting[];
}

const IMPORTED = /\b(?:from |require\()["']([^"']+)/g;
const MOVED = { doubt: "a checker's settings move to another file" };

const isForSameTools = (one: Reader, other: Reader): boolean => String(one.tools) === String(other.tools);

/** A script may set the same in other words, and a file that moves may govern what it did. */
export function doubtAbout({ file, reader, before, after }: Part, parts: readonly Part[]): Pick<Suspected, 'doubt'> {
  const isOpposite = (other: Part): boolean =>
    isForSameTools(other.reader, reader) &&
    posix.dirname(other.file.path) === posix.dirname(file.path) &&
    other.before.length + other.after.length > 0 &&
    (before.length === 0 ? other.after : other.before).length === 0;
  if ((before.length === 0 || after.length === 0) && parts.some(isOpposite)) return MOVED;
  if (file.before === null || file.after === null) {
    const stem = (path: string): string => posix.basename(path).replace(/(?<=.)\..*/, '');
    const wasThere = (other: Part): boolean =>
      after.length > 0 && without(after, without(other.before, other.after, identity), identity).length === 0;
    const isOtherEnd = (other: Part): boolean =>
      (file.before === null ? other.file.after : other.file.before) === null &&
      stem(other.file.path) === stem(file.path) &&
      isForSameTools(other.reader, reader);
    return parts.some((other) => isOtherEnd(other) || wasThere(other)) ? MOVED : {};
  }
  const imported = new Set([...`${file.before}${file.after}`.matchAll(IMPORTED)].map(([, name]) => name));
  const values = (settings: Setting[]): string[] =>
    settings.flatMap(({ value }) => (value.startsWith('<') || imported.has(value) ? [] : value)).sort();
  const isRestated = /\.[cm]?[jt]s$/.test(file.path) && String(values(before)) === String(values(after));
  return isRestated ? { doubt: "the script of a checker's settings changes, and its values don't" } : {};
}

/** Settings that pass to a new file of the same name, beside the old one or along with what they govern, are not changed. */
export function followMoves(parts: readonly Part[], { files }: ReadChange): Part[] {
  const added = new Set(files.flatMap(({ path, before }) => (before === null ? path : [])));
  const stemOf = ({ file }: Part): string => posix.basename(file.path).replace(/(?<=.)\.([cm]?[jt]s|json|ya?ml)$/, '');
  const isHeir = (from: Part, to: Part): boolean => {
    if (to.file.before !== null || stemOf(from) !== stemOf(to) || !isForSameTools(from.reader, to.reader)) return false;
    const [old = '', now = ''] = [from, to].map(({ file }) => posix.dirname(file.path));
    const wentAlong = ({ path, after }: ChangedFile): boolean =>
      after === null &&
      path !== from.file.path &&
      isUnder(path, old) &&
      added.has(posix.join(now, posix.relative(old, path)));
    return old === now ? from.file.after === null : files.some(wentAlong);
  };
  const followed = new Map<Part, Part | null>();
  for (const from of parts) {
    const lost = without(from.before, from.after, identity);
    const to = lost.length > 0 && parts.find((each) => !followed.has(each) && isHeir(from, each));
    if (!to) continue;
    const moved = from.file.after === null ? lost : without(lost, without(lost, to.after, identity), identity);
    if (moved.length === 0) continue;
    followed.set(to, { ...to, file: { ...to.file, before: from.file.before }, before: moved });
    followed.set(from, from.file.after === null ? null : { ...from, before: without(from.before, moved, identity) });
  }
  return parts.flatMap((part) => (followed.has(part) ? (followed.get(part) ?? []) : part));
}
