import { setTimeout as sleep } from 'node:timers/promises';
import type { Queue } from 'bullmq';
import { isWaybillError, messageOf, WaybillError } from '../../core/errors.js';
import { count } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { addGap } from '../../dispatch/lifecycle.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Assignment, Job, WorkerRunner } from '../job.js';
import { runs } from '../state.js';
import { connect } from './connection.js';
import {
  blockedResult,
  KEEP_SECONDS,
  PREFIX,
  type QueuedJob,
  queueName,
  type Reply,
  replySchema,
  treeKey,
} from './protocol.js';
import { decodePatch, encodePatch, packTree } from './transfer.js';

const POLL_MS = { first: 25, most: 1000 };
const UNSERVED_AFTER_MS = 3000;

export interface QueueClient {
  address: string;
  workersFor(job: Job): WorkerRunner;
  close(): Promise<void>;
}

/** The submitter's side: workers run elsewhere, and their patches are verified here. */
export async function openQueue(url: string, { env, ledger, tellUser }: Context): Promise<QueueClient> {
  const { bullmq, redis, address } = await connect(url, env, false);
  const queues = new Map<string, Queue<QueuedJob>>();
  const uploads = new Map<string, Promise<unknown>>();
  const unserved = new Set<string>();
  const queueOf = (worker: string): Queue<QueuedJob> => {
    const queue =
      queues.get(worker) ??
      new bullmq.Queue(queueName(worker), { connection: redis, prefix: PREFIX }).on('error', () => {});
    queues.set(worker, queue);
    return queue;
  };

  const upload = ({ id, source, plan }: Job): Promise<unknown> => {
    const send = async (): Promise<unknown> =>
      (await redis.expire(treeKey(id), KEEP_SECONDS)) ||
      redis.set(treeKey(id), await packTree(source.store, plan.snapshot), 'EX', KEEP_SECONDS);
    if (!uploads.has(id)) uploads.set(id, send());
    return uploads.get(id) as Promise<unknown>;
  };

  const replyTo = async ({ key, worker }: Assignment, signal: AbortSignal): Promise<Reply> => {
    const queue = queueOf(worker);
    const blocked = (why: string): Reply => ({
      result: blockedResult('unknown', why, null),
      patch: '',
      notes: [],
      lost: 0,
    });
    for (let pause = POLL_MS.first, since = Date.now(); !signal.aborted; pause = Math.min(pause * 1.3, POLL_MS.most)) {
      const state = await queue.getJobState(key);
      if (state === 'unknown') return blocked('its job was removed from the queue');
      if (state === 'failed') return blocked(`its job failed: ${(await queue.getJob(key))?.failedReason}`);
      if (state === 'completed') {
        const reply = replySchema.safeParse((await queue.getJob(key))?.returnvalue);
        return reply.data ?? blocked('its machine sent a result that this Waybill does not read');
      }
      if (state === 'waiting' && Date.now() - since > UNSERVED_AFTER_MS && !unserved.has(worker)) {
        unserved.add(worker);
        if ((await queue.getWorkersCount()) === 0)
          tellUser(`waiting for a machine to serve ${worker}. On one, run: waybill queue serve ${address}`);
      }
      await sleep(pause);
    }
    // A job that has begun is left to finish, and a resume collects it.
    if ((await queue.getJobState(key)) === 'waiting') await queue.remove(key);
    return { ...blocked(''), result: blockedResult('unknown', 'it was stopped', []) };
  };

  const work = async (job: Job, assignment: Assignment): Promise<Reply> => {
    const { id, source, plan, frozen } = job;
    const { brief, items, access, commands, budgetUsd } = assignment.order;
    await upload(job);
    const data: QueuedJob = {
      version: 1,
      dispatchId: id,
      class: dispatches.get(ledger, id)?.class ?? 'unstated',
      tree: plan.snapshot,
      patch: await encodePatch(source.store, plan.snapshot, assignment.start),
      cwd: frozen.cwd,
      brief,
      items: [...items],
      access,
      commands: [...commands],
      budgetUsd,
    };
    const keep = { age: KEEP_SECONDS };
    // Adding a job whose id is there already does nothing, which is how a resume finds work that is done or under way.
    await queueOf(assignment.worker).add('attempt', data, {
      jobId: assignment.key,
      removeOnComplete: keep,
      removeOnFail: keep,
    });
    return replyTo(assignment, job.signal);
  };

  const lostQueue = (error: unknown): never => {
    if (isWaybillError(error)) throw error;
    throw new WaybillError(`the queue at ${address} failed: ${messageOf(error)}`, { code: 'blocked', cause: error });
  };

  return {
    address,
    workersFor: (job) => ({
      async work(assignment, { worktree }) {
        const { result, patch, notes, lost } = await work(job, assignment).catch(lostQueue);
        const tree = await decodePatch(job.source.store, assignment.start, patch);
        await worktree.checkOut(job.source, tree ?? assignment.start);
        if (lost > 0)
          addGap(
            ledger,
            job.id,
            `job ${assignment.key} was begun by ${count(lost, 'machine')} that died, at an unknown cost`,
          );
        const why = `the patch from ${result.place.machine} does not fit the tree that it was given`;
        const { trail: toolLog, ...rest } = result;
        return { ...rest, toolLog, notes, ...(tree === null && { ending: { kind: 'blocked', why } }) };
      },
      // Left behind, a job only expires.
      release: ({ worker, key }) => queueOf(worker).remove(key).then(noop, noop),
    }),
    async close() {
      const ended = [...uploads.keys()].filter((id) => !runs.get(ledger, id)?.resumable);
      if (redis.status === 'ready' && ended.length > 0) await redis.del(ended.map(treeKey)).catch(noop);
      redis.disconnect();
    },
  };
}

function noop(): void {}
