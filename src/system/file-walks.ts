// `cp` and `find` go through a folder of packages several times faster than Node does. Names travel as bytes.
import { WaybillError } from '../core/errors.js';
import { clip, oneLine, shellQuote } from '../core/text.js';
import { bytesOf, nameOf } from './file-names.js';
import { runProcess } from './process.js';

const COPY_ON_WRITE = process.platform === 'darwin' ? '-c' : '--reflink=auto';

/** Copies each file or folder to a path that does not exist yet, with its modes, times and links. */
export async function copyAll(pairs: readonly [from: string, to: string][]): Promise<void> {
  await withNames(['-n2', '-P4', 'cp', '-a', COPY_ON_WRITE], pairs.flat());
}

/** The paths under `folders`, themselves included, that pass these tests of `find`. Links are not followed. */
export async function findUnder(folders: readonly string[], tests: readonly string[]): Promise<string[]> {
  const quoted = tests.map(shellQuote).join(' ');
  const found = await withNames(['sh', '-c', `exec find "$@" ${quoted} -print0`, 'find'], folders);
  return found.split('\0').filter(Boolean);
}

async function withNames(command: readonly string[], names: readonly string[]): Promise<string> {
  if (names.length === 0) return '';
  const { exitCode, stdout, stderr, startError } = await runProcess(['xargs', '-0', ...command], {
    cwd: '/',
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    input: bytesOf(names.join('\0')),
    encoding: 'latin1',
    timeoutMs: Number.POSITIVE_INFINITY,
    maxOutput: 500e6,
  });
  if (exitCode === 0) return nameOf(Buffer.from(stdout, 'latin1'));
  throw new WaybillError(`the project's packages could not be copied: ${startError ?? clip(oneLine(stderr), 300)}`, {
    code: 'blocked',
    hint: 'Each worktree gets its own copy, under TMPDIR.',
  });
}
