import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, statSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { number } from '../core/text.js';
import { entriesOf, type GitOptions, git } from '../system/git.js';
import { waybillHome } from '../system/home.js';

export type TreeOptions = Pick<GitOptions, 'env' | 'deadline' | 'signal'>;

/** Outside a repository nothing says what is source and what is bulk, so a snapshot there has limits. */
const UNTRACKED_LIMITS = { files: 20_000, megabytes: 200 };
const BULK = ['node_modules', '.venv', 'venv', '__pycache__', 'target'];
/** Claude Code keeps its workers' worktrees inside the project. */
const HOST_WORKTREES = '.claude/worktrees/';

/**
 * Stores the working tree at `root` as a git tree and returns its id: uncommitted and untracked files too, ignored ones not.
 * The user's index, branches and stash are untouched.
 */
export async function snapshotTree(root: string, options: TreeOptions): Promise<string> {
  const base = await repositoryAt(root, options);
  const scratch = mkdtempSync(join(options.env.TMPDIR ?? tmpdir(), 'waybill-index-'));
  const index = join(scratch, 'index');
  const own = { ...base, variables: { ...base.variables, GIT_INDEX_FILE: index } };
  try {
    if (base.variables) {
      await git(['update-index', '--add', '-z', '--stdin'], {
        ...own,
        input: (await looseFiles(root, own)).join('\0'),
      });
    } else {
      copyIndex(resolve(root, (await git(['rev-parse', '--git-path', 'index'], base)).trimEnd()), index);
      // Exit 1 is for what can't be added, such as a nested repository with no commit.
      await git(['add', '--all', '--ignore-errors'], { ...own, answers: [0, 1] });
    }
    return (await git(['write-tree'], own)).trim();
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Paths from `root` that differ between two snapshots or commits. */
export async function changedPaths(root: string, from: string, to: string, options: TreeOptions): Promise<string[]> {
  if (from === to) return [];
  const names = await git(
    ['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, to],
    await repositoryAt(root, options),
  );
  return entriesOf(names).filter((path) => !path.startsWith(HOST_WORKTREES));
}

/** The commit that a worktree started from, whatever was committed in it since. */
export async function worktreeStart(root: string, options: TreeOptions): Promise<string> {
  const heads = await git(['log', '--walk-reflogs', '--format=%H', 'HEAD'], { ...options, cwd: root });
  return heads.trim().split('\n').at(-1) || 'HEAD';
}

/** A folder that is no repository gets a private one in Waybill's home, so that nothing is written into it. */
async function repositoryAt(root: string, options: TreeOptions): Promise<GitOptions> {
  const base = { env: options.env, deadline: options.deadline, signal: options.signal, cwd: root };
  if (existsSync(join(root, '.git'))) return base;
  const store = join(
    waybillHome(options.env),
    'snapshots',
    createHash('sha256').update(root).digest('hex').slice(0, 16),
  );
  if (!existsSync(join(store, 'HEAD'))) {
    mkdirSync(store, { recursive: true, mode: 0o700 });
    await git(['init', '--quiet', '--bare', '--template=', store], base);
  }
  return { ...base, variables: { GIT_DIR: store, GIT_WORK_TREE: root } };
}

async function looseFiles(root: string, options: GitOptions): Promise<string[]> {
  const listed = await git(
    ['ls-files', '-z', '--others', '--exclude-standard', ...BULK.map((name) => `--exclude=${name}/`)],
    options,
  );
  const files = entriesOf(listed).filter((path) => !path.endsWith('/'));
  const bytes = (): number =>
    files.reduce((sum, path) => sum + (statSync(join(root, path), { throwIfNoEntry: false })?.size ?? 0), 0);
  if (files.length > UNTRACKED_LIMITS.files || bytes() > UNTRACKED_LIMITS.megabytes * 1e6) {
    const limits = `${number(UNTRACKED_LIMITS.files)} files or ${UNTRACKED_LIMITS.megabytes} MB`;
    throw new WaybillError(`${root} is no git repository and holds over ${limits}`, {
      code: 'blocked',
      hint: 'Work in a repository.',
    });
  }
  return files;
}

/** The copy spares git from reading unchanged files. It keeps its time, by which git spots a file edited in the same instant. */
function copyIndex(from: string, to: string): void {
  const stat = statSync(from, { throwIfNoEntry: false });
  if (!stat) return;
  copyFileSync(from, to);
  const seconds = Math.floor(stat.mtimeMs / 1000);
  utimesSync(to, seconds, seconds);
}
