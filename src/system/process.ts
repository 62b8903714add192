import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { Environment } from './home.js';
import { reapGroup, startReaper } from './reaper.js';

export interface ProcessOptions {
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Environment;
  /** Written to stdin, which is then closed. */
  input?: string | Buffer;
  /** How stdout is read. `latin1` keeps every byte. */
  encoding?: 'utf8' | 'latin1';
  timeoutMs: number;
  signal?: AbortSignal;
  /** Characters kept of each stream. Past it, the start and the end are kept. */
  maxOutput?: number;
  /** Ends the program once its stdout has passed `maxOutput`. */
  endsOnOverflow?: boolean;
}

export interface ProcessResult {
  /** Null when it was ended by a signal, or never started. */
  exitCode: number | null;
  stdout: string;
  stderr: string;
  /** Some of stdout was dropped for `maxOutput`. */
  overflowed: boolean;
  /** Why Waybill ended it, if it did. */
  stopped: 'timeout' | 'aborted' | null;
  /** Why it could not start, if it could not. */
  startError: string | null;
}

/** How long a process that left its group may hold the pipes open after the leader has gone. */
const PIPE_GRACE_MS = 1000;

/** Runs a program in its own process group, and ends the whole group when the program ends, or this process does. Never rejects. */
export function runProcess(command: readonly string[], options: ProcessOptions): Promise<ProcessResult> {
  const [program = '', ...args] = command;
  const { cwd, env, signal, maxOutput = 20_000_000 } = options;
  return new Promise((resolve) => {
    const unstarted = { exitCode: null, stdout: '', stderr: '', overflowed: false, stopped: null, startError: null };
    if (signal?.aborted) return resolve({ ...unstarted, stopped: 'aborted' });
    let child: ReturnType<typeof spawnPiped>;
    try {
      child = spawnPiped(program, args, cwd, env);
    } catch (error) {
      return resolve({ ...unstarted, startError: (error as Error).message });
    }
    const forget = child.pid ? reapGroup(child.pid) : undefined;
    let stopped: ProcessResult['stopped'] = null;
    let startError: string | null = null;
    const stop = (why: ProcessResult['stopped']): void => {
      stopped ??= why;
      if (child.pid) endProcessGroup(child.pid);
    };
    const abort = (): void => stop('aborted');
    let timer = setTimeout(() => stop('timeout'), Math.min(options.timeoutMs, 2 ** 31 - 1));
    signal?.addEventListener('abort', abort);

    const stdout = collect(child.stdout, maxOutput, options.encoding, () => options.endsOnOverflow && stop(null));
    const stderr = collect(child.stderr, maxOutput);
    child.stdin.on('error', () => {}); // A program may exit without reading its input.
    child.stdin.end(options.input ?? '');
    child.on('error', (error: NodeJS.ErrnoException) => {
      startError = error.code === 'ENOENT' ? `\`${program}\` was not found` : error.message;
    });
    child.on('exit', () => {
      stop(null);
      forget?.();
      clearTimeout(timer);
      timer = setTimeout(() => {
        child.stdout.destroy();
        child.stderr.destroy();
      }, PIPE_GRACE_MS);
    });
    child.on('close', (exitCode) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      const { text, overflowed } = stdout();
      resolve({
        exitCode: startError ? null : exitCode,
        stdout: text,
        stderr: stderr().text,
        overflowed,
        stopped,
        startError,
      });
    });
  });
}

export function endProcessGroup(pid: number): void {
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // The group has already ended.
  }
}

function spawnPiped(program: string, args: string[], cwd: string, env: Environment) {
  startReaper();
  return spawn(program, args, { cwd, env, detached: true });
}

function collect(
  stream: Readable,
  most: number,
  encoding: BufferEncoding = 'utf8',
  onOverflow?: () => void,
): () => { text: string; overflowed: boolean } {
  const half = Math.ceil(most / 2);
  let head = '';
  let tail = '';
  let length = 0;
  stream.setEncoding(encoding).on('data', (chunk: string) => {
    length += chunk.length;
    if (length > most && length - chunk.length <= most) onOverflow?.();
    const room = half - head.length;
    head += chunk.slice(0, room);
    tail += chunk.slice(room);
    if (tail.length > most) tail = tail.slice(-half);
  });
  return () =>
    length > most
      ? { text: `${head}\n…\n${tail.slice(-half)}`, overflowed: true }
      : { text: head + tail, overflowed: false };
}
