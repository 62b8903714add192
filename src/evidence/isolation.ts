// A host's worktree isolates a worker less well than its controller expects.
import { existsSync, lstatSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isWaybillError } from '../core/errors.js';
import { count, listSome } from '../core/text.js';
import type { ToolLog } from '../core/worker.js';
import { entriesOf, git } from '../system/git.js';
import { isInside, realPath } from '../system/project.js';
import { touchedBy } from './attribution.js';
import { worktreeStart } from './head-moves.js';
import type { TreeOptions } from './snapshot.js';

export interface IsolatedWork {
  /** The controller's own checkout. */
  root: string;
  worktree: string;
  toolLog: ToolLog | null;
  /** When the work began. */
  since: number;
}

/** File systems stamp times by a coarser clock. */
const CLOCK_SLACK_MS = 1000;

/** What the controller could not tell from the work itself: a base that lacks its commits, and writes outside the worktree. */
export async function isolationAlarms(work: IsolatedWork, options: TreeOptions): Promise<string[]> {
  try {
    const [behind, strays] = await Promise.all([commitsLacking(work, options), strayWrites(work, options)]);
    return [
      ...(behind > 0
        ? [
            `the worktree's base lacks ${count(behind, 'commit')} of your branch, so the work was done and checked without ${behind > 1 ? 'them' : 'it'}`,
          ]
        : []),
      ...(strays.length > 0
        ? [`the worker left its worktree, and changed ${listSome(strays, 5)} in the main checkout`]
        : []),
    ];
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return [`the worktree could not be compared with your checkout: ${error.message}`];
  }
}

async function commitsLacking({ root, worktree }: IsolatedWork, options: TreeOptions): Promise<number> {
  if (!existsSync(worktree)) return 0;
  const base = await worktreeStart(worktree, options);
  const head = (await git(['rev-parse', 'HEAD'], { ...options, cwd: root })).trim();
  // A worker that brought its worktree up to date lacks nothing.
  return Number(await git(['rev-list', '--count', head, `^${base}`, '^HEAD'], { ...options, cwd: worktree }));
}

async function strayWrites({ root, worktree, toolLog, since }: IsolatedWork, options: TreeOptions): Promise<string[]> {
  if (!toolLog) return [];
  const own = realPath(worktree);
  const isStray = (path: string): boolean => isInside(root, root, path) && !isInside(own, own, path);
  const touched = touchedBy(toolLog, [own]);
  const listing = ['ls-files', '-z', '--modified', '--others', '--exclude-standard'];
  const dirty = entriesOf(await git(listing, { ...options, cwd: root })).map((path) => join(root, path));
  // A command that only reads an edited file names it too.
  const isFresh = (path: string): boolean =>
    (lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? since) >= since - CLOCK_SLACK_MS;
  const written = [...toolLog.edits.map(realPath), ...dirty.filter((path) => touched(path) && isFresh(path))];
  return [...new Set(written.filter(isStray).map((path) => relative(root, path)))];
}
