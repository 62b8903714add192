import { WaybillError } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import { allowedEnvironment } from './environment.js';
import type { Environment } from './home.js';
import { runProcess } from './process.js';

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

/** Runs git and returns its output. Throws a `blocked` error with git's own words. */
export async function git(args: readonly string[], options: GitOptions): Promise<string> {
  const { cwd, input, signal, deadline = Number.POSITIVE_INFINITY, answers = [0] } = options;
  const env = { ...allowedEnvironment(options.env), ...options.variables };
  const result = await runProcess(['git', ...QUIET, ...args], {
    cwd,
    env,
    input,
    signal,
    timeoutMs: deadline - Date.now(),
    maxOutput: 500e6,
  });
  if (result.exitCode !== null && answers.includes(result.exitCode) && !result.overflowed) return result.stdout;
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
