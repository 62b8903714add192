import { WaybillError } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import { allowedEnvironment } from './environment.js';
import { bytesOf, nameOf } from './file-names.js';
import type { Environment } from './home.js';
import { type ProcessResult, runProcess } from './process.js';

export interface GitOptions {
  cwd: string;
  env: Environment;
  /** Added after the allow list, such as `GIT_INDEX_FILE`. */
  variables?: Environment;
  input?: string;
  /** Milliseconds since the epoch. */
  deadline?: number;
  signal?: AbortSignal;
  /** Exit codes that are an answer and no failure. */
  answers?: readonly number[];
}

/** A repository's hooks and file monitor are programs, and Waybill's own bookkeeping must start none. */
const QUIET = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false', '-c', 'gc.auto=0'];
/** A split index would put half of Waybill's own index into the user's repository. */
const WHOLE_INDEX = ['-c', 'core.splitIndex=false'];
/** That setting guards a commit. It would keep a file with mixed line ends out of a snapshot. */
const ANY_LINE_ENDS = ['-c', 'core.safecrlf=false'];
/** Settings given by variables may hold a token, so only Waybill's own git gets them. */
const SETTING = /^GIT_CONFIG_(COUNT|KEY_\d+|VALUE_\d+)$/;

/** Runs git and returns its output, in which names keep their bytes: see `file-names.ts`. Throws a `blocked` error with git's own words. */
export async function git(args: readonly string[], options: GitOptions): Promise<string> {
  return nameOf(await gitBytes(args, options));
}

export async function gitBytes(args: readonly string[], options: GitOptions): Promise<Buffer> {
  return Buffer.from((await runGit(args, options)).stdout, 'latin1');
}

/** Null where the output is longer than `most`, and git is then ended at once. */
export async function gitBytesUpTo(most: number, args: readonly string[], options: GitOptions): Promise<Buffer | null> {
  const { stdout, overflowed } = await runGit(args, options, most);
  return overflowed ? null : Buffer.from(stdout, 'latin1');
}

/** For a command that says what it found by one of its `answers`. */
export async function gitExitCode(args: readonly string[], options: GitOptions): Promise<number | null> {
  return (await runGit(args, options)).exitCode;
}

async function runGit(args: readonly string[], options: GitOptions, most?: number): Promise<ProcessResult> {
  const { cwd, input, signal, deadline = Number.POSITIVE_INFINITY, answers = [0] } = options;
  const settings = Object.keys(options.env).filter((name) => SETTING.test(name));
  const env = { ...allowedEnvironment(options.env, settings), GIT_OPTIONAL_LOCKS: '0', ...options.variables };
  const result = await runProcess(['git', ...QUIET, ...WHOLE_INDEX, ...ANY_LINE_ENDS, ...args], {
    cwd,
    env,
    input: bytesOf(input ?? ''),
    encoding: 'latin1',
    signal,
    timeoutMs: deadline - Date.now(),
    maxOutput: most ?? 500e6,
    endsOnOverflow: most !== undefined,
  });
  if (result.overflowed ? most !== undefined : result.exitCode !== null && answers.includes(result.exitCode))
    return result;
  const stopped = result.stopped && (result.stopped === 'timeout' ? 'it ran out of time' : 'it was stopped');
  throw new WaybillError(
    `git ${args[0]} failed: ${result.startError ?? stopped ?? clip(oneLine(result.stderr), 400)}`,
    { code: 'blocked' },
  );
}

/** The entries of output asked for with `-z`. */
export function entriesOf(output: string): string[] {
  return output.split('\0').filter(Boolean);
}
