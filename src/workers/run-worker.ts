import { hostname } from 'node:os';
import { describeError } from '../core/errors.js';
import { listedSecrets, masked, secretsOfAddress } from '../core/secrets.js';
import { clip, clipMiddle, oneLine } from '../core/text.js';
import { promptTokens } from '../core/usage.js';
import type { WorkOrder, WorkResult } from '../core/worker.js';
import type { NamedWorker } from '../core/worker-spec.js';
import type { Environment } from '../system/home.js';
import { withTemporaryFolder } from '../system/reaper.js';
import { runAgent } from './agent.js';
import { runCommand } from './command.js';
import { LONGEST_ANSWER, OVERLONG, type PartialResult } from './partial-result.js';

const LONGEST_REASON = 600;

/**
 * One turn of any kind of worker. Whatever goes wrong is in the result's `ending`: it never rejects.
 * No secret that Waybill passed in is in the result.
 */
export async function runWorker(
  worker: NamedWorker,
  order: WorkOrder,
  env: Environment = process.env,
): Promise<WorkResult> {
  const { spec } = worker;
  const timed = spec.timeoutSeconds ? { ...order, timeoutMs: spec.timeoutSeconds * 1000 } : order;
  const {
    place,
    secrets = [],
    ...result
  } = await start(worker, timed, env).catch(
    (error: unknown): PartialResult => ({ ending: { kind: 'blocked', why: describeError(error) } }),
  );
  const passed = [
    ...listedSecrets(spec.env, env),
    ...secretsOfAddress('baseUrl' in spec ? spec.baseUrl : null),
    ...secrets,
  ];
  // Before anything is cut, which could leave half of a secret.
  const { why, answer, toolLog } = masked(
    {
      why: 'why' in result.ending ? result.ending.why : '',
      answer: result.answer ?? '',
      toolLog: result.toolLog ?? null,
    },
    passed,
    order,
  );
  const ending = result.ending.kind === 'whole' && answer.length > LONGEST_ANSWER ? OVERLONG : result.ending;
  const [first] = result.responses ?? [];
  return {
    responses: null,
    conversation: null,
    model: result.responses?.at(-1)?.model ?? null,
    fixedContext: first && !order.resume ? promptTokens(first.tokens) : null,
    ...result,
    answer: clipMiddle(answer, LONGEST_ANSWER),
    toolLog,
    ending: ending.kind === 'whole' ? ending : { ...ending, why: clip(oneLine(why || ending.why), LONGEST_REASON) },
    place: { machine: hostname(), folder: order.cwd, account: null, baseUrl: null, sandboxed: false, ...place },
  };
}

async function start({ spec, ...worker }: NamedWorker, order: WorkOrder, env: Environment): Promise<PartialResult> {
  if (spec.kind === 'api') return (await import('./api.js')).runApi(spec, order, env);
  return withTemporaryFolder(env, 'waybill-', (scratch) =>
    spec.kind === 'command'
      ? runCommand({ ...worker, spec }, order, env, scratch)
      : runAgent({ ...worker, spec }, order, env, scratch),
  );
}
