import type { Judgement } from '../core/verdict/judge.js';
import type { AttemptReason, Next, Verdict } from '../core/vocabulary.js';
import type { Ending, Place } from '../core/worker.js';
import type { Ledger } from './ledger.js';
import { defineTable, type Rows } from './table.js';

/** One worker's try. Null is unknown. */
export interface AttemptRow {
  id: number;
  dispatchId: string;
  /** Which part of a batch it worked on. */
  chunk: number | null;
  worker: string | null;
  reason: AttemptReason;
  /** The host's id of the tool call that started it. A send-back keeps that of the attempt before. */
  callId: string | null;
  /** The host's id of the worker, or of the conversation of a worker that Waybill started. */
  agentId: string | null;
  modelChosen: string | null;
  modelRan: string | null;
  effortChosen: string | null;
  effortRan: string | null;
  startedAt: number;
  endedAt: number | null;
  /** It counts against `limits.parallel` until then. */
  slotUntil: number | null;
  /** The process whose death ends it. */
  hostPid: number | null;
  /** The host has been seen to start its worker. */
  workerStarted: boolean;
  /** Null while it runs, and when nobody judged it. */
  verdict: Verdict | 'abandoned' | null;
  /** Null on an abandoned attempt whose result may still arrive. */
  next: Next | null;
  /** The worker said done, and Waybill's own check failed. Null when no check ran. */
  falseDone: boolean | null;
  /** The controller has been given this verdict. */
  told: boolean;
  fixedContext: number | null;
  ending: Ending | null;
  place: Place | null;
  /** The file that holds its patch. */
  patch: string | null;
  /** The items that it was given, where those are not all of the contract's. */
  items: string[] | null;
  judgement: Judgement | null;
  report: string | null;
}

export const attempts: Rows<AttemptRow> = defineTable<AttemptRow>('attempts', {
  key: 'id',
  json: ['ending', 'place', 'items', 'judgement'],
  boolean: ['falseDone', 'told', 'workerStarted'],
});

/** Oldest first. */
export function attemptsOf(ledger: Ledger, dispatchId: string): AttemptRow[] {
  return attempts.where(ledger, 'dispatchId = ? ORDER BY id', dispatchId);
}
