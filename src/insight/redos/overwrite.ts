import { basename } from 'node:path';
import type { Activity } from '../../core/activity.js';

type Edit = Extract<Activity, { kind: 'edit' }>;

export interface AddedLine {
  path: string;
  text: string;
  /** Without whitespace. */
  key: string;
}

export interface Loss extends AddedLine {
  by: Activity;
}

const squeezed = (text: string): string => text.replace(/\s+/g, '');
/** A brace or a blank line is nobody's work. */
const HAS_WORDS = /[\p{L}\p{N}]/u;
const SCRATCH_FILE = /^\/(?:private\/)?(?:tmp|var\/folders)\/[^/]+$/;
const COMMITS = /\bgit (?:commit|stash)\b/;
const REVERTS_ALL = /\bgit (?:reset --hard|(?:checkout|restore)(?: --)? \.)\s*(?:$|[;&|])/;

/** Whether a text has a line, however it was indented or wrapped. A short line could be part of any other. */
function holder(text: string): (key: string) => boolean {
  const [lines, all] = [new Set(text.split('\n').map(squeezed)), squeezed(text)];
  return (key) => lines.has(key) || (key.length >= 8 && all.includes(key));
}

function takenBy({ path, before, after, whole }: Edit, lines: readonly AddedLine[]): AddedLine[] {
  const own = lines.filter((line) => line.path === path);
  if (own.length === 0) return [];
  const [had, has] = [holder(before ?? ''), holder(after)];
  const taken = own.filter(({ key }) => (whole || had(key)) && !has(key));
  const part = squeezed(before ?? '');
  if (whole || taken.length > 0 || !part || squeezed(after).includes(part)) return taken;
  return own.filter(({ key }) => key.includes(part)).slice(0, 1);
}

/** The distinct lines that a worker added and left standing. */
export function linesAdded(activities: readonly Activity[]): AddedLine[] {
  const lines = new Map<string, AddedLine>();
  for (const edit of activities) {
    if (edit.kind !== 'edit' || SCRATCH_FILE.test(edit.path)) continue;
    for (const { path, key } of takenBy(edit, [...lines.values()])) lines.delete(`${path}\n${key}`);
    const had = new Set((edit.before ?? '').split('\n').map(squeezed));
    for (const text of edit.after.split('\n')) {
      const key = squeezed(text);
      if (HAS_WORDS.test(key) && !had.has(key))
        lines.set(`${edit.path}\n${key}`, { path: edit.path, text: text.trim(), key });
    }
  }
  return [...lines.values()];
}

function revertedBy(command: string, lines: readonly AddedLine[], committed: boolean): AddedLine[] {
  if (!committed && REVERTS_ALL.test(command)) return [...lines];
  const named = command.split(/[;&|\n]+/).flatMap((simple) => {
    const removes = /^\s*(?:git )?rm (?!.*--cached)/.test(simple);
    const restores = !committed && /^\s*git (?:checkout|restore) (?!--staged)/.test(simple);
    return removes || restores ? simple.split(/[\s'"]+/).map((word) => word.replace(/^\.\//, '')) : [];
  });
  return lines.filter(({ path }) =>
    named.some((word) => word === path || (word.endsWith(basename(path)) && path.endsWith(`/${word}`))),
  );
}

/** The added lines that others took out again. One that was put back, or moved to another file, is not lost. */
export function linesLost(
  added: readonly AddedLine[],
  before: readonly Activity[],
  later: readonly Activity[],
): Loss[] {
  const lost = new Map<AddedLine, Activity>();
  const commits = (activity: Activity): boolean => activity.kind === 'command' && COMMITS.test(activity.command);
  let committed = before.some(commits);
  const copied = new Set<AddedLine>();
  for (const activity of later) {
    committed ||= commits(activity);
    if (activity.kind === 'command') {
      for (const line of revertedBy(activity.command, added, committed)) lost.set(line, lost.get(line) ?? activity);
    } else if (activity.kind === 'edit') {
      const [had, has] = [holder(activity.before ?? ''), holder(activity.after)];
      for (const line of added.filter(({ key }) => has(key) && !had(key))) {
        if (line.path === activity.path) lost.delete(line);
        else copied.add(line);
      }
      for (const line of takenBy(activity, added)) lost.set(line, lost.get(line) ?? activity);
    }
  }
  return [...lost].filter(([line]) => !copied.has(line)).map(([line, by]) => ({ ...line, by }));
}
