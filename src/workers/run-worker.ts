import { mkdtempSync, rmSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeError } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import { promptTokens } from '../core/usage.js';
import type { WorkOrder, WorkResult } from '../core/worker.js';
import type { NamedWorker } from '../core/worker-spec.js';
import type { Environment } from '../system/home.js';
import { runAgent } from './agent.js';
import { runCommand } from './command.js';
import type { PartialResult } from './partial-result.js';

const LONGEST_REASON = 600;

/** One turn of any kind of worker. Whatever goes wrong is in the result's `ending`: it never rejects. */
export async function runWorker(
  worker: NamedWorker,
  order: WorkOrder,
  env: Environment = process.env,
): Promise<WorkResult> {
  const { timeoutSeconds } = worker.spec;
  const timed = timeoutSeconds ? { ...order, timeoutMs: timeoutSeconds * 1000 } : order;
  const { ending, place, ...rest } = await start(worker, timed, env).catch(
    (error: unknown): PartialResult => ({ ending: { kind: 'blocked', why: describeError(error) } }),
  );
  const [first] = rest.responses ?? [];
  return {
    answer: '',
    trail: null,
    responses: null,
    conversation: null,
    model: rest.responses?.at(-1)?.model ?? null,
    fixedContext: first && !order.resume ? promptTokens(first.tokens) : null,
    ...rest,
    ending: ending.kind === 'whole' ? ending : { ...ending, why: clip(oneLine(ending.why), LONGEST_REASON) },
    place: { machine: hostname(), folder: order.cwd, account: null, baseUrl: null, sandboxed: false, ...place },
  };
}

async function start({ spec, ...worker }: NamedWorker, order: WorkOrder, env: Environment): Promise<PartialResult> {
  if (spec.kind === 'api') return (await import('./api.js')).runApi(spec, order, env);
  const scratch = mkdtempSync(join(env.TMPDIR ?? tmpdir(), 'waybill-'));
  try {
    return spec.kind === 'command'
      ? await runCommand({ ...worker, spec }, order, env, scratch)
      : await runAgent({ ...worker, spec }, order, env, scratch);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
