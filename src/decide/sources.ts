import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import { allowedEnvironment } from '../system/environment.js';
import type { Environment } from '../system/home.js';
import { runProcess } from '../system/process.js';
import { readText } from '../system/read-text.js';
import { MAX_TABLE_MEGABYTES } from '../table/read.js';
import type { DecisionPlan } from './load.js';
import type { Input } from './outcome.js';
import type { SourceSpec } from './schema.js';
import { describeFailure } from './source-table.js';

const MAX_BYTES = MAX_TABLE_MEGABYTES * 1e6;
const TOO_LARGE = `its answer is over the limit of ${MAX_TABLE_MEGABYTES} MB`;

export interface FetchOptions {
  env: Environment;
  signal?: AbortSignal;
}

/** Fetches every source side by side. One that fails gives its reason in place of its text. */
export async function fetchSources(
  { spec, folder }: DecisionPlan,
  options: FetchOptions,
): Promise<Record<string, Input>> {
  const fetchOne = async (source: SourceSpec): Promise<string> => {
    if (source.command) return fromCommand(source.command, source, folder, options);
    return source.url ? fromUrl(source.url, source, options) : fromFile(resolve(folder, source.file ?? ''));
  };
  const inputs = await Promise.all(
    Object.entries(spec.sources).map(async ([name, source]): Promise<[string, Input]> => {
      try {
        return [name, { text: await fetchOne(source) }];
      } catch (error) {
        return [name, { failure: describeFailure(error) }];
      }
    }),
  );
  options.signal?.throwIfAborted();
  return Object.fromEntries(inputs);
}

function fromFile(path: string): string {
  // Reading a pipe or a device could wait past any deadline.
  if (statSync(path, { throwIfNoEntry: false })?.isFile() === false) throw new Error('it is not a regular file');
  return readText(path, MAX_TABLE_MEGABYTES);
}

async function fromCommand(
  command: string[],
  source: SourceSpec,
  cwd: string,
  { env, signal }: FetchOptions,
): Promise<string> {
  const { exitCode, stdout, stderr, startError, stopped, overflowed } = await runProcess(command, {
    cwd,
    env: allowedEnvironment(env, source.env),
    timeoutMs: source.timeoutSeconds * 1000,
    maxOutput: MAX_BYTES,
    signal,
  });
  if (startError) throw new Error(startError);
  if (overflowed) throw new Error(TOO_LARGE);
  if (stopped) throw new Error(tooSlow(source));
  if (exitCode === 0) return stdout;
  // A stack trace ends with its frames, and says what went wrong further up.
  const lines = stderr.trim().split('\n');
  const said = clip(
    oneLine(lines.findLast((line) => /^\w*(error|exception)\b/i.test(line)) ?? lines.at(-1) ?? ''),
    200,
  );
  throw new Error(`the command ${exitCode === null ? 'was killed' : `exited with ${exitCode}`}${said && ` (${said})`}`);
}

async function fromUrl(url: string, source: SourceSpec, { env, signal }: FetchOptions): Promise<string> {
  const token = source.tokenEnv && env[source.tokenEnv]?.trim();
  if (source.tokenEnv && !/^[!-~]+$/.test(token ?? '')) throw new Error(`${source.tokenEnv} holds no token`);
  const deadline = AbortSignal.timeout(Math.ceil(source.timeoutSeconds * 1000));
  const failed = (error: unknown, what: string): Error =>
    new Error(
      deadline.aborted ? tooSlow(source) : `${what} (${messageOf((error as Error).cause ?? error) || 'no connection'})`,
    );

  const response = await fetch(url, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.any(signal ? [deadline, signal] : [deadline]),
  }).catch((error) => Promise.reject(failed(error, "it can't be reached")));
  // Part of a list would hide the rows that protect a candidate.
  const isPaged = /\brel="?next\b/.test(response.headers.get('link') ?? '');
  if (response.status !== 200 || isPaged) {
    await response.body?.cancel();
    throw new Error(
      isPaged
        ? 'it answered with one page of several; use a command that fetches them all'
        : `it answered HTTP ${response.status}`,
    );
  }
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  try {
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (bytes > MAX_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw failed(error, 'its answer was cut off');
  }
  if (bytes > MAX_BYTES) throw new Error(TOO_LARGE);
  return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
}

function tooSlow({ timeoutSeconds }: SourceSpec): string {
  return `it did not finish within ${timeoutSeconds} s`;
}
