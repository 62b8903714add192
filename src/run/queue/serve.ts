import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import type { Job } from 'bullmq';
import pLimit from 'p-limit';
import { faultOf } from '../../core/contract/read.js';
import { messageOf, WaybillError } from '../../core/errors.js';
import { FAMILIES } from '../../core/policy/ladder.js';
import { count } from '../../core/text.js';
import { type PolicyInForce, workerNamed } from '../../policy/load.js';
import type { Environment } from '../../system/home.js';
import { type Dependencies, exclusionsOf, findDependencies } from '../../tree/dependencies.js';
import { repositoryAround } from '../plan.js';
import { WorktreePool } from '../tree/pool.js';
import { commitOf, createEmptyStore, storeAt } from '../tree/store.js';
import type { Source } from '../tree/worktree.js';
import { type Connection, connect } from './connection.js';
import { Locks } from './locks.js';
import { performJob, vetJob } from './perform.js';
import { blockedResult, jobSchema, PREFIX, type QueuedJob, queueName, type Reply, treeKey } from './protocol.js';
import { unpackTree } from './transfer.js';

/** Trees that are kept unpacked while no job uses them. */
const SPARE_TREES = 2;
/** How often a job may be taken from a machine that died before it counts as failed. */
const TAKEOVERS = 3;

export interface ServeRequest {
  url: string;
  inForce: PolicyInForce;
  env: Environment;
  /** Default: the policy's ladder, and the workers that it defines. */
  workers?: string[];
  /** Jobs at once, for each worker. */
  parallel: number;
  /** How long a machine may be silent before its job goes to another. */
  leaseSeconds: number;
  /** A checkout whose node_modules and the like are lent to each job. */
  project?: string;
  /** Ends the service. Jobs under way go back to the queue. */
  signal: AbortSignal;
  onEvent(line: string): void;
}

/** Takes jobs for this machine's workers until it is stopped. */
export async function serveQueue(request: ServeRequest): Promise<void> {
  const { inForce, env, signal, onEvent, project } = request;
  const { ladder, workers: defined, limits } = inForce.policy;
  const names = [
    ...new Set(request.workers ?? [...ladder, ...Object.keys(defined).filter((name) => !FAMILIES.includes(name))]),
  ];
  for (const name of names) workerNamed(inForce, name);
  const dependencies = project ? await findDependencies(repositoryAround(project), env) : { root: '', loans: [] };
  const connection = await connect(request.url, env, true);
  const { bullmq, redis, address } = connection;
  const pool = new WorktreePool(env);
  const withSource = sourceCache(connection, pool, dependencies);
  const inSlot = pLimit(limits.parallel ?? Number.POSITIVE_INFINITY);

  const attempt = async (worker: string, data: unknown, stop: AbortSignal): Promise<Omit<Reply, 'lost'>> => {
    stop.throwIfAborted();
    const { data: job } = jobSchema.safeParse(data);
    if (!job) throw new WaybillError(`the Waybill on ${hostname()} does not read this job; install the same version`);
    vetJob(inForce, worker, job);
    return withSource(job, (source) => performJob({ inForce, pool, signal: stop }, worker, job, source));
  };
  const take = async (worker: string, job: Job, token: string | undefined, lockLost: AbortSignal): Promise<Reply> => {
    onEvent(`${job.id}: ${worker} starts`);
    const stop = AbortSignal.any([signal, lockLost]);
    const reply = await inSlot(() => attempt(worker, job.data, stop)).catch((error: unknown) => ({
      result: blockedResult(hostname(), faultOf(error), null),
      patch: '',
      notes: [],
    }));
    if (stop.aborted) {
      if (lockLost.aborted) onEvent(`${job.id}: this machine lost its lock, so its worker was ended`);
      // Redis refuses this once the lock is gone, and the job then comes back as a stalled one.
      await job.moveToWait(token).catch(() => {});
      throw new bullmq.WaitingError();
    }
    const { ending } = reply.result;
    onEvent(`${job.id}: ${ending.kind === 'whole' ? 'answered' : `${ending.kind}, ${ending.why}`}`);
    return { ...reply, lost: Math.max(0, job.attemptsStarted - 1) };
  };

  const lease = request.leaseSeconds * 1000;
  const options = {
    connection: redis,
    prefix: PREFIX,
    concurrency: request.parallel,
    lockDuration: lease,
    stalledInterval: lease,
    maxStalledCount: TAKEOVERS,
  };
  let lastFault = '';
  const servers = names.map((name) => {
    const locks = new Locks(lease);
    const serve = (job: Job, token?: string): Promise<Reply> =>
      locks.holding(String(job.id), (lost) => take(name, job, token, lost));
    return locks.watch(new bullmq.Worker(queueName(name), serve, options)).on('error', (error) => {
      if (messageOf(error) !== lastFault && !signal.aborted) onEvent(`the queue failed: ${messageOf(error)}`);
      lastFault = messageOf(error);
    });
  });
  try {
    await Promise.all(servers.map((server) => server.waitUntilReady()));
    onEvent(`Serving ${count(names.length, 'worker')} from ${address}: ${names.join(', ')}`);
    if (!signal.aborted) await once(signal, 'abort');
  } finally {
    await Promise.allSettled(servers.map((server) => server.close(redis.status !== 'ready')));
    redis.disconnect();
    await pool.close();
  }
}

/** Fetches each tree once, however many jobs use it. */
function sourceCache({ redis }: Connection, pool: WorktreePool, dependencies: Dependencies) {
  const cache = new Map<string, { folder: string; source: Promise<Source>; users: number }>();
  let made = 0;
  const fetchTree = async ({ dispatchId, tree }: QueuedJob, folder: string): Promise<Source> => {
    const pack = await redis.getBuffer(treeKey(dispatchId));
    if (!pack) throw new WaybillError("the job's tree is no longer in the queue");
    const store = storeAt(folder, pool.env);
    await createEmptyStore(store, tree.length === 64 ? 'sha256' : 'sha1');
    await unpackTree(store, pack);
    writeFileSync(join(folder, 'info/exclude'), exclusionsOf(dependencies));
    return { store, commit: await commitOf(store, tree), dependencies };
  };

  return async <T>(job: QueuedJob, use: (source: Source) => Promise<T>): Promise<T> => {
    const folder = join(pool.folder, `store-${++made}`);
    const entry = cache.get(job.dispatchId) ?? { folder, source: fetchTree(job, folder), users: 0 };
    cache.set(job.dispatchId, entry);
    entry.users++;
    try {
      return await use(
        await entry.source.catch((error: unknown) => {
          cache.delete(job.dispatchId);
          throw error;
        }),
      );
    } finally {
      entry.users--;
      for (const [key, spare] of [...cache].filter(([, { users }]) => users === 0).slice(0, -SPARE_TREES)) {
        cache.delete(key);
        rmSync(spare.folder, { recursive: true, force: true });
      }
    }
  };
}
