import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { isFile } from './is-file.js';
import { readIfPresent } from './read-text.js';

/** A folder and those above it, nearest first, up to the root of its repository. Outside one, up to the top. */
export function ancestorsInProject(folder: string): string[] {
  const isTop = existsSync(join(folder, '.git')) || dirname(folder) === folder;
  return isTop ? [folder] : [folder, ...ancestorsInProject(dirname(folder))];
}

/** The root of the repository that holds `folder`, or the folder itself. */
export function projectRoot(folder: string): string {
  const real = realpathSync.native(folder);
  const top = ancestorsInProject(real).at(-1) ?? real;
  return existsSync(join(top, '.git')) ? top : real;
}

/**
 * The main checkout of the repository that the worktree at `root` belongs to, or a bare repository's own folder.
 * For anything else, `root` itself. Anyone can write a `.git` file, so the repository must list the worktree too.
 */
export function mainCheckout(root: string): string {
  const pointer = join(root, '.git');
  if (!isFile(pointer)) return root;
  const own = realPath(resolve(root, (readIfPresent(pointer) ?? '').replace(/^gitdir:/, '').trim()));
  const back = join(own, 'gitdir');
  if (basename(dirname(own)) !== 'worktrees' || !isFile(back)) return root;
  const listed = dirname(resolve(own, (readIfPresent(back) ?? '').trim()));
  const shared = dirname(dirname(own));
  if (realPath(listed) !== realPath(root) || !isFile(join(shared, 'HEAD'))) return root;
  if (basename(shared) === '.git') return dirname(shared);
  // A checkout's own files may be laid out like a bare repository.
  return existsSync(join(shared, '.git')) ? root : shared;
}

/** Where a path leads once links are followed, though its last parts may not exist yet. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** Whether `path`, from `from`, stays under the real folder `root`, links included. */
export function isInside(root: string, from: string, path: string): boolean {
  // Joined as text: `link/..` must be resolved by the file system, not cancelled out.
  const way = relative(root, realPath(path.startsWith('/') ? path : `${from}/${path}`));
  return way !== '..' && !way.startsWith(`..${sep}`);
}

/** The root for work given in `cwd` during a session opened in `folder`: a repository or worktree inside it counts as its own. */
export function rootFor(folder: string, cwd: string): string {
  const root = projectRoot(folder);
  const inner = cwd === folder || !existsSync(cwd) ? root : projectRoot(cwd);
  return inner !== root && existsSync(join(inner, '.git')) && isInside(root, root, inner) ? inner : root;
}
