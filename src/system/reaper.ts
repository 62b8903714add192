// What must not outlive this process, however it ends. No handler runs on SIGKILL, so a small shell keeps the list.
import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from './home.js';

/** Removes the folders that are its arguments, though a dying process still writes there or left a part read-only. */
export const REMOVE_FOLDERS = `for try in 1 2 3; do
  command -p rm -rf -- "$@" && break
  command -p chmod -R u+rwX -- "$@"; command -p sleep 1
done`;

/** Reads the lists as they change. When its input closes it ends the groups, and then removes the folders. */
const REAPER = `trap '' HUP INT TERM
while IFS= read -r line; do
  case $line in
    /*) set -- "$@" "$line" ;;
    folders) set -- ;;
    *) groups=$line ;;
  esac
done
for group in $groups; do kill -s KILL -- "-$group"; done
[ $# -gt 0 ] || exit 0
${REMOVE_FOLDERS}`;

const groups = new Set<number>();
const folders = new Set<string>();
let input: Socket | undefined;

/** Call it before starting a process group, so that the group is listed the moment that it exists. */
export function startReaper(): Socket {
  if (input) return input;
  const reaper = spawn('/bin/sh', ['-c', REAPER, 'waybill-reaper'], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  reaper.on('error', () => {}).unref();
  input = (reaper.stdin as Socket).on('error', () => {}).unref();
  return input;
}

/** Has a process group ended when this process ends. Returns what takes it off the list. */
export function reapGroup(pid: number): () => void {
  return enlist(groups, pid, () => [[...groups].join(' ')]);
}

/** Has a folder removed when this process ends. Returns what takes it off the list. */
export function reapFolder(folder: string): () => void {
  const path = resolve(folder);
  // The reaper would read it as two paths.
  if (path.includes('\n')) return () => {};
  return enlist(folders, path, () => ['folders', ...folders]);
}

function enlist<T>(list: Set<T>, entry: T, lines: () => string[]): () => void {
  const tell = (): boolean => startReaper().write(`${lines().join('\n')}\n`);
  list.add(entry);
  tell();
  return () => void (list.delete(entry) && tell());
}

/** Runs `use` with a private temporary folder, which goes afterwards even if this process is killed. */
export async function withTemporaryFolder<T>(
  env: Environment,
  prefix: string,
  use: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = realpathSync(mkdtempSync(join(env.TMPDIR ?? tmpdir(), prefix)));
  const forget = reapFolder(folder);
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    forget();
  }
}
