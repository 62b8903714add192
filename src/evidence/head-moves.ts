// What the reflog says of HEAD. What git itself brought into a tree, by a pull or a change of branch, is no agent's writing.
import { git } from '../system/git.js';
import { changedPaths, type TreeOptions } from './snapshot.js';

const MOVES_READ = 200;
const BEFORE_GIT = Date.UTC(2000);
const BRINGS_IN = /^(pull|merge|rebase|checkout|cherry-pick|commit \(merge\))/;

/** The paths that moves of HEAD since `time` brought in from other commits, and those that were committed. */
export async function headMoves(
  root: string,
  time: number,
  options: TreeOptions,
): Promise<Record<'broughtIn' | 'committed', Set<string>>> {
  const args = ['log', '--walk-reflogs', '--date=unix', '--format=%H %gd %gs', `-${MOVES_READ}`, 'HEAD'];
  const moves = [...(await git(args, { ...options, cwd: root })).matchAll(/^(\w+) \S*@\{(\d+)\} (.*)/gm)];
  const paths = { broughtIn: new Set<string>(), committed: new Set<string>() };
  for (const [index, [, to = '', second, action = '']] of moves.entries()) {
    const from = moves[index + 1]?.[1];
    if (!from || Number(second) < Math.floor(time / 1000)) break;
    const kind = BRINGS_IN.test(action) ? 'broughtIn' : action.startsWith('commit') && 'committed';
    if (kind) for (const path of await changedPaths(root, from, to, options)) paths[kind].add(path);
  }
  return paths;
}

/** The commit that was checked out at `time`, or the first, in a worktree made since. With no reflog, today's. */
export async function headAt(root: string, time: number, options: TreeOptions): Promise<string> {
  const named = async (ref: string): Promise<string> =>
    (await git(['rev-parse', '--quiet', '--verify', ref], { ...options, cwd: root, answers: [0, 1] })).trim();
  return (await named(`HEAD@{${new Date(time).toISOString()}}`)) || named('HEAD');
}

/** The commit that a worktree started from, whatever was committed in it since. */
export function worktreeStart(root: string, options: TreeOptions): Promise<string> {
  return headAt(root, BEFORE_GIT, options);
}
