import type { HostName } from '../core/vocabulary.js';
import { defineTable } from './table.js';

/** The turns at which a thread's context size is kept. */
export const CONTEXT_TURNS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000] as const;

/** One agent's conversation in a host's log. */
export interface ThreadRow {
  id: number;
  host: HostName;
  session: string;
  /** Empty for the main agent. */
  agentId: string;
  /** `offsite`: the log of a worker that Waybill started, which the host takes for a main agent. */
  kind: 'main' | 'worker' | 'workflow' | 'side' | 'offsite';
  project: string | null;
  /** The time of its first response. */
  startedAt: number | null;
  /** Prompt tokens at each of `CONTEXT_TURNS` that it reached. Null when it began with a copied history. */
  contexts: number[] | null;
  /** Seen only through its parent's progress records, so its usage is a lower bound. */
  mirrored: boolean;
  /** Its log ends in mid-task. */
  unfinished: boolean;
  /** What the host itself says that the session cost. */
  hostCostUsd: number | null;
  /** Of the tools that a setting could remove, those that it called. A skill is `skill:NAME`. */
  uses: string[] | null;
}

export const threads = defineTable<ThreadRow>('threads', {
  key: 'id',
  json: ['contexts', 'uses'],
  boolean: ['mirrored', 'unfinished'],
});
