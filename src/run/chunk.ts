// A chunk's states, and the pure steps between them.
import { isTainted, type Judgement } from '../core/verdict/judge.js';
import { nextStep } from '../core/verdict/next-step.js';
import type { AttemptReason, Next } from '../core/vocabulary.js';

/**
 * `deferred`: all that fails is a command over the whole tree, which may only be waiting for the other chunks.
 * `unresolved`: it failed at the top of the ladder.
 */
export type ChunkStatus = 'pending' | 'blocked' | 'deferred' | 'accepted' | 'unverified' | 'unresolved';

/** A part of a batch on its own way up the ladder. It is stored after every attempt, and is all that a resume needs. */
export interface Chunk {
  number: number;
  /** Empty for a single task. */
  items: string[];
  /** The items' rows, in the same order, when they come from a table. */
  rows: unknown[] | null;
  status: ChunkStatus;
  /** The next attempt: who makes it, why, on which items and from which git tree. */
  worker: string;
  reason: AttemptReason;
  left: string[];
  start: string;
  /** This worker has had its one more turn. */
  sentBack: boolean;
  /** The rung that it was first passed up from, until some worker has taken the work. */
  passedFrom?: string;
  /** The workers that it was escalated from. As another rung's fallback they would only fail it again. */
  failedOn?: string[];
  /** Attempts judged so far. */
  turns: number;
  /** The tree that its changes are measured against. */
  base: string;
  /** `base` with the work that stands, and the items which that does not cover. */
  kept: string;
  owed: string[];
  /** The attempts whose answers stand, and for which items. */
  answers: { attempt: number; items: string[] }[];
  /** The last attempt, judged with no excuse. */
  last: { attempt: number; judgement: Judgement } | null;
  /** No failure of its own can be put down to other chunks. */
  alone: boolean;
  /** Chunks are merged in this order. One that is redone on top of the others moves to the end. */
  order: number;
  /** It mends the merged result, and its items belong to other chunks. */
  repair: boolean;
  /** It belongs to the sample that is tried first. */
  sample?: boolean;
  /** Files that its workers left behind, and that were left out. */
  strays?: string[];
}

export type ChunkStart = Pick<Chunk, 'number' | 'items' | 'rows' | 'worker' | 'base' | 'alone' | 'sample'>;

export function newChunk(start: ChunkStart): Chunk {
  const { items, base, number } = start;
  return {
    ...start,
    status: 'pending',
    reason: 'first',
    left: items,
    start: base,
    sentBack: false,
    turns: 0,
    kept: base,
    owed: items,
    answers: [],
    last: null,
    order: number,
    repair: false,
  };
}

/** Even parts of at most `size`, in order. A single task is one part with no items. */
export function splitEvenly<T>(values: readonly T[], size: number): T[][] {
  const parts = Math.max(1, Math.ceil(values.length / size));
  const edge = (index: number): number => Math.ceil((index * values.length) / parts);
  return Array.from({ length: parts }, (_, index) => values.slice(edge(index), edge(index + 1)));
}

/** What one attempt came to. */
export interface Judged {
  attempt: number;
  judgement: Judgement;
  deferred: boolean;
  /** The tree as the worker left it. */
  tree: string;
  /** Of a failed attempt: the owed items that it did prove, and its tree without the others' changes. */
  proven: { items: string[]; tree: string } | null;
  strays?: string[];
  /** The same conversation can take another turn. */
  resumable: boolean;
  /** The worker's model turned the work down before it began. */
  unfit?: boolean;
}

export interface Ladder {
  hasContract: boolean;
  above(worker: string): string | null;
  /** The rung has turned work of this run down, and has taken none. */
  isClosed(worker: string): boolean;
}

/** Where work goes that `worker` can't take. */
export function openRungAbove(worker: string, ladder: Ladder): string | null {
  const above = ladder.hasContract ? ladder.above(worker) : null;
  return above !== null && ladder.isClosed(above) ? openRungAbove(above, ladder) : above;
}

/** The chunk as its next attempt finds it: past a rung that is closed, if one above is open. */
export function onOpenRung(chunk: Chunk, ladder: Ladder): Chunk {
  const above = ladder.isClosed(chunk.worker) ? openRungAbove(chunk.worker, ladder) : null;
  return above === null ? chunk : passedUp(chunk, above);
}

function passedUp(chunk: Chunk, worker: string): Chunk {
  return { ...chunk, worker, sentBack: false, passedFrom: chunk.passedFrom ?? chunk.worker };
}

/** The chunk after an attempt, and the step that follows. Pure. */
export function advance(chunk: Chunk, turn: Judged, ladder: Ladder): [Chunk, Next] {
  const { attempt, judgement, tree, proven } = turn;
  const { verdict, failing } = judgement;
  const turns = chunk.turns + 1;
  const open = turn.unfit && verdict === 'blocked' ? openRungAbove(chunk.worker, ladder) : null;
  // Nothing was done, so the next worker is told what this one was told.
  if (open !== null) return [{ ...passedUp(chunk, open), turns, reason: 'escalation' }, 'escalate'];
  const { passedFrom, ...taken } = chunk;
  const strays = turn.strays?.length ? { strays: [...new Set([...(chunk.strays ?? []), ...turn.strays])] } : {};
  const judged = { ...taken, ...strays, turns, last: { attempt, judgement } };
  if (turn.deferred || verdict === 'accepted' || verdict === 'unverified') {
    const status = turn.deferred ? 'deferred' : (verdict as ChunkStatus);
    const answers = [...chunk.answers, { attempt, items: chunk.owed }];
    return [{ ...judged, status, kept: tree, start: tree, owed: [], left: [], answers }, 'none'];
  }
  const banked = proven
    ? { ...judged, kept: proven.tree, owed: failing, answers: [...chunk.answers, { attempt, items: proven.items }] }
    : judged;
  // Only the worker that made a forbidden change can be asked to undo it. Any other starts without it.
  const goesOn = !isTainted(judgement) || turn.resumable;
  const from = goesOn ? { start: tree, left: failing } : { start: banked.kept, left: banked.owed };
  if (verdict !== 'blocked') return afterFailure({ ...banked, ...from }, judgement, turn.resumable, ladder);
  // When every rung refuses, the fault is no one model's, and a resume must not start on the dearest.
  const worker = turn.unfit ? (passedFrom ?? chunk.worker) : chunk.worker;
  return [{ ...banked, ...from, worker, status: 'blocked', reason: 'retry' }, 'none'];
}

/** The chunk for a worker that has no part in the last one's conversation, and so is never given its forbidden change. */
export function handedOver(chunk: Chunk, reason: AttemptReason): Chunk {
  const afresh = chunk.last && isTainted(chunk.last.judgement) ? { start: chunk.kept, left: chunk.owed } : {};
  return { ...chunk, ...afresh, status: chunk.status === 'blocked' ? 'pending' : chunk.status, reason };
}

/** A deferred chunk answers for the guard after all, once the merged result has failed it too. */
export function reopen(chunk: Chunk, judgement: Judgement, ladder: Ladder): [Chunk, Next] {
  const { base, items } = chunk;
  const unproven = { ...chunk, kept: base, owed: items, left: items, answers: [], alone: true };
  return afterFailure(unproven, judgement, false, ladder);
}

function afterFailure(chunk: Chunk, { verdict }: Judgement, resumable: boolean, ladder: Ladder): [Chunk, Next] {
  const above = ladder.above(chunk.worker);
  const { hasContract } = ladder;
  // A budget stops the next attempt from starting and leaves it pending, so that a resume can make it.
  const next = nextStep({
    verdict,
    hasContract,
    sentBack: chunk.sentBack,
    reachable: true,
    hasRungAbove: above !== null,
    withinBudget: true,
  });
  if (next === 'send-back')
    return [{ ...chunk, status: 'pending', reason: resumable ? 'send-back' : 'retry', sentBack: true }, next];
  if (next !== 'escalate' || above === null) return [{ ...chunk, status: 'unresolved' }, next];
  const fresh = { worker: above, reason: 'escalation', sentBack: false, start: chunk.kept, left: chunk.owed } as const;
  return [{ ...chunk, ...fresh, status: 'pending' }, next];
}

/** Gives half of what a chunk still owes to a new one, which has had its one more turn too. */
export function halve(chunk: Chunk, number: number): Chunk[] {
  if (chunk.owed.length < 2 || chunk.repair) return [chunk];
  const moved = new Set(chunk.owed.slice(Math.ceil(chunk.owed.length / 2)));
  const part = (isMoved: boolean): Pick<Chunk, 'items' | 'rows' | 'owed' | 'left' | 'last' | 'alone'> => {
    const has = (item: string | null | undefined): boolean => moved.has(item ?? '') === isMoved;
    const owed = chunk.owed.filter(has);
    const rows = chunk.rows?.filter((_, index) => has(chunk.items[index])) ?? null;
    const problems = chunk.last?.judgement.problems.filter(({ item }) => item === null || has(item)) ?? [];
    const last = chunk.last && { ...chunk.last, judgement: { ...chunk.last.judgement, problems } };
    return { items: chunk.items.filter(has), rows, owed, left: owed, last, alone: false };
  };
  return [
    { ...chunk, ...part(false), start: chunk.kept },
    { ...chunk, ...part(true), number, start: chunk.base, kept: chunk.base, answers: [] },
  ];
}

/** The chunk to be done again on top of `base`, because its changes conflict with what is there. */
export function redoneOn(chunk: Chunk, base: string, order: number): Chunk {
  const { turns, sentBack } = chunk;
  return { ...newChunk({ ...chunk, base }), reason: 'retry', turns, sentBack, order };
}
