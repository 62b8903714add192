// What a worker is told.

import { stringify } from 'yaml';
import type { Contract } from '../core/contract/schema.js';
import { mentionsItem, readsReport } from '../core/contract/shell.js';
import { handoverMessage, sendBackMessage, workerInstructions } from '../core/report/instructions.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';

/** A contract as a worker is told it. Its items come apart, since each attempt has its own. */
export function describeTask({ step, output, check, guard, setup }: Contract, prose = ''): string {
  return [
    prose,
    `Step: ${step}`,
    `Output: ${output}`,
    setup && `Set-up, which has run and runs again before the check: ${setup}`,
    check && `Check${mentionsItem(check) ? ', run with each item in $ITEM' : ''}: ${check}`,
    guard && `Guard, which must pass afterwards: ${guard}`,
    readsReport(`${check} ${guard}`) && '$REPORT is a file that will hold your last message.',
  ]
    .filter(Boolean)
    .join('\n');
}

/** All that a worker with no memory of this work needs. */
export function freshBrief({ plan, frozen, chunks }: Job, chunk: Chunk): string {
  const { left, last, rows, items } = chunk;
  const wanted = new Set(left);
  const ownRows = rows?.filter((_, index) => wanted.has(items[index] ?? ''));
  return [
    plan.task,
    chunk.repair
      ? 'Other workers have done this work, in parts. Their parts are merged here, and fail together. Mend that.'
      : chunks.length > 1 && 'Other workers have the other items, in their own copies of the project. Do only yours.',
    last && handoverMessage(last.judgement),
    // This also keeps the request from being the one that just failed.
    last &&
      chunk.sentBack &&
      `You have one turn for this.${last.judgement.verdict === 'incomplete' ? ' Keep the answer short.' : ''}`,
    ownRows && `The rows of your items, as data:\n${stringify(ownRows, { lineWidth: 0 }).trimEnd()}`,
    plan.hasContract && workerInstructions(frozen.contract, left, frozen.protection.files),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The one more turn of a conversation. `remainder` asks only for what is left, where a whole report won't do. */
export function followUp({ frozen }: Job, { last, left, items }: Chunk, remainder: boolean): string {
  if (!last) return '';
  if (!remainder || items.length === 0) return sendBackMessage(last.judgement, items.length > 0);
  return [
    handoverMessage(last.judgement),
    'You have one more turn. Do and report only the items below, and keep the answer short.',
    workerInstructions(frozen.contract, left),
  ].join('\n\n');
}
