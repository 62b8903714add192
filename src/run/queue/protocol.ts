import * as z from 'zod';
import type { WorkResult } from '../../core/worker.js';

/** Every key in Redis starts with this. */
export const PREFIX = 'waybill';
/** How long Redis holds a tree or a result that nobody has fetched. */
export const KEEP_SECONDS = 7 * 86_400;

/** BullMQ reserves `:` in a queue's name. */
export function queueName(worker: string): string {
  return encodeURIComponent(worker);
}

/** Holds a git pack of the whole tree. Each dispatch has its own, and removes it when it ends. */
export function treeKey(dispatchId: string): string {
  return `${PREFIX}:tree:${dispatchId}`;
}

const patch = z.base64();

/** What crosses the queue is checked by whoever receives it. */
export const jobSchema = z.object({
  version: z.literal(1),
  dispatchId: z.string().regex(/^\w+$/),
  class: z.enum(['mechanical', 'judgment', 'unstated']),
  /** The git id of the base tree, and a patch from that to where this attempt starts. */
  tree: z.string().regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/),
  patch,
  cwd: z.string(),
  brief: z.string(),
  items: z.array(z.string()),
  access: z.enum(['edit', 'read', 'none']),
  /** The contract's check and guard, which the worker may run if the machine's policy allows them. */
  commands: z.array(z.string()),
  budgetUsd: z.number().optional(),
});

const count = z.number().nonnegative();
const flag = z.boolean().optional();
const text = z.string().nullable();
const resultSchema = z.object({
  ending: z.union([
    z.object({ kind: z.literal('whole') }),
    z.object({ kind: z.enum(['cut-off', 'empty', 'blocked', 'unknown']), why: z.string() }),
  ]),
  answer: z.string(),
  /** The tool log, under the key that machines of every version read. */
  trail: z
    .object({
      commands: z.array(z.object({ command: z.string(), failed: z.boolean().nullable() })),
      edits: z.array(z.string()),
      shown: z.array(z.string()),
      toolCalls: count,
    })
    .nullable(),
  responses: z
    .array(
      z.object({
        key: z.string(),
        model: z.string(),
        at: z.number(),
        tokens: z.object({ input: count, output: count, cacheWrite5m: count, cacheWrite1h: count, cacheRead: count }),
        context: count.nullish(),
        variant: z.number().optional(),
        partial: flag,
        fast: flag,
        serviceTier: z.enum(['flex', 'other']).optional(),
        usOnly: flag,
        webSearches: count.optional(),
      }),
    )
    .nullable(),
  model: text,
  effort: text.optional(),
  /** A conversation stays on its machine, and the next job may go to another. */
  conversation: z.null(),
  place: z.object({ machine: z.string(), folder: text, account: text, baseUrl: text, sandboxed: z.boolean() }),
  fixedContext: count.nullable(),
}) satisfies z.ZodType<Omit<WorkResult, 'toolLog'> & { trail: WorkResult['toolLog'] }>;

export const replySchema = z.object({
  result: resultSchema,
  /** From where the attempt started to where it ended. */
  patch,
  notes: z.array(z.string()),
  /** Machines that began this job and died. What they spent is unknown. */
  lost: count,
});

export type QueuedJob = z.output<typeof jobSchema>;
export type Reply = z.output<typeof replySchema>;

export function blockedResult(machine: string, why: string, responses: [] | null): Reply['result'] {
  const place = { machine, folder: null, account: null, baseUrl: null, sandboxed: false };
  const nothing = { answer: '', trail: null, model: null, conversation: null, fixedContext: null };
  return { ...nothing, ending: { kind: 'blocked', why }, responses, place };
}
