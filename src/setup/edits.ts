import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, rmdirSync, rmSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { writeFileSync } from 'atomically';
import { messageOf, WaybillError } from '../core/errors.js';
import type { FileEdit, Setup } from '../hosts/installer.js';
import { git } from '../system/git.js';
import { mainCheckout } from '../system/project.js';
import { readIfPresent } from '../system/read-text.js';

export interface Change {
  file: string;
  what: string;
  action: 'wrote' | 'removed' | 'unchanged';
}

/** Writes each file whole or not at all, keeping its mode and any link to it. */
export function applyEdits(edits: readonly FileEdit[]): Change[] {
  return edits.map(({ file, text, what, newMode }) => {
    if (readIfPresent(file) === text) return { file, what, action: 'unchanged' };
    try {
      if (text === null) rmSync(file);
      else writeFileSync(file, text, { timeout: 500, mode: existsSync(file) ? undefined : newMode });
    } catch (error) {
      throw new WaybillError(`can't write the file: ${messageOf(error)}`, {
        code: 'blocked',
        location: { file },
        cause: error,
      });
    }
    return { file, what, action: text === null ? 'removed' : 'wrote' };
  });
}

/** The checkout that holds a settings file, which from a worktree may be the main one. */
export function checkoutOf({ root }: Setup, file: string): string {
  return file.startsWith(`${root}/`) ? root : mainCheckout(root);
}

export async function isTracked(setup: Setup, file: string): Promise<boolean> {
  const [root, env] = [checkoutOf(setup, file), setup.env];
  return (
    existsSync(join(root, '.git')) && (await git(['ls-files', '--', relative(root, file)], { cwd: root, env })) !== ''
  );
}

/** Hooks name paths on this machine, so they never go into a file that git tracks. */
export async function refuseTracked(setup: Setup, file: string): Promise<void> {
  if (!(await isTracked(setup, file))) return;
  throw new WaybillError("git tracks this file, and Waybill's hooks name paths on this machine", {
    location: { file },
    hint: `Install for yourself with \`waybill init --user\`, or stop tracking it: git rm --cached ${relative(checkoutOf(setup, file), file)}`,
  });
}

/** Ignores the file in this clone alone, so that `git add -A` never picks it up. */
export async function keepOutOfGit(setup: Setup, file: string): Promise<void> {
  const [root, env] = [checkoutOf(setup, file), setup.env];
  const exclude = await excludeFile(setup);
  const path = relative(root, file);
  if (!exclude || (await git(['check-ignore', '--', path], { cwd: root, env, answers: [0, 1] })) !== '') return;
  mkdirSync(dirname(exclude), { recursive: true });
  appendFileSync(exclude, `\n/${path}\n`);
}

/** Undoes `keepOutOfGit`, for a file that is gone. */
export async function forgetExcluded(setup: Setup, file: string): Promise<void> {
  const exclude = await excludeFile(setup);
  const text = exclude && readIfPresent(exclude);
  if (!text) return;
  // With the empty line that came before it.
  const lines = text.split('\n');
  const at = lines.indexOf(`/${relative(checkoutOf(setup, file), file)}`);
  if (at > 0 && lines[at - 1] === '')
    applyEdits([{ file: exclude, text: lines.toSpliced(at - 1, 2).join('\n'), what: '' }]);
}

async function excludeFile({ root, env }: Setup): Promise<string | null> {
  if (!existsSync(join(root, '.git'))) return null;
  return resolve(root, (await git(['rev-parse', '--git-path', 'info/exclude'], { cwd: root, env })).trimEnd());
}

/** Removes the folders below `root` that held nothing but `file`. */
export function removeEmptyFolders(root: string, file: string): void {
  for (let folder = dirname(file); folder !== root; folder = dirname(folder)) {
    if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() || readdirSync(folder).length > 0) return;
    rmdirSync(folder);
  }
}
