import type { ModelResponse } from '../../core/usage.js';
import { promptTokens } from '../../core/usage.js';
import { type LoggedThread, partOf } from '../../hosts/history.js';
import type { Ledger } from '../../ledger/ledger.js';
import { recordResponses } from '../../ledger/responses.js';
import { CONTEXT_TURNS, type ThreadRow, threads } from '../../ledger/threads.js';
import { attemptsOfWorker, isOffsiteSession } from './attribution.js';
import { lastStreak } from './command-runs.js';
import { isOwn, type OwnWork, ownWorkOf, storeOwnWork, type WorkBefore } from './own-work.js';
import {
  attemptDespiteGate,
  attemptOfAgent,
  attemptOfCall,
  type Found,
  fillAttempt,
  findAttempt,
  type Store,
  storeCall,
} from './store-calls.js';
import { startAfter } from './trace.js';

/** What the turns that a thread no longer holds come to. They are stored already. */
export interface Earlier extends Pick<ThreadRow, 'startedAt' | 'contexts'>, WorkBefore {
  /** Its own, and no copies. */
  turns: number;
  uses: string[];
}

/** A thread, with what can be worked out before it is the reader's turn to write. */
export interface ReadyThread {
  thread: LoggedThread;
  earlier: Earlier | undefined;
  work: OwnWork | undefined;
}

export function readyToStore(thread: LoggedThread, earlier?: Earlier): ReadyThread {
  return { thread, earlier, work: thread.kind === 'main' ? ownWorkOf(thread, earlier) : undefined };
}

/** By the worker's id, else the call's, else the prompt: Claude Code 1.0 logs neither id. */
function attemptOfThread(ledger: Ledger, { session, agentId, callId, prompt }: LoggedThread): Found | undefined {
  const byAgent = attemptOfAgent(ledger, session, agentId);
  if (byAgent) return byAgent;
  if (callId) return attemptOfCall(ledger, session, callId) ?? attemptDespiteGate(ledger, session, callId);
  if (!prompt) return undefined;
  const samePrompt = `session = ? AND agentId IS NULL AND source = 'log'
    AND (SELECT prompt FROM briefs WHERE briefs.dispatchId = dispatches.id) = ?`;
  return (
    findAttempt(ledger, `${samePrompt} AND ending ->> 'kind' IS NOT 'blocked'`, session, prompt) ??
    findAttempt(ledger, samePrompt, session, prompt)
  );
}

/** Records each response under the attempt that was under way, and returns those that another thread holds. */
function storeResponses({ ledger, unwritten }: Store, thread: LoggedThread, threadId: number): Set<ModelResponse> {
  const attempt = thread.kind === 'main' || thread.kind === 'side' ? undefined : attemptOfThread(ledger, thread);
  if (!attempt) return recordResponses(ledger, thread.responses, { threadId }, unwritten.sums);
  fillAttempt(ledger, attempt, { agentId: thread.agentId, ...thread.outcome });
  const { dispatchId } = attempt;
  const copies = new Set<ModelResponse>();
  for (const { attemptId, from, until } of attemptsOfWorker(ledger, dispatchId, attempt.agentId ?? thread.agentId)) {
    const during = thread.responses.filter(({ at }) => at >= from && at < until);
    if (during.length === 0) continue;
    for (const copy of recordResponses(ledger, during, { dispatchId, attemptId, threadId }, unwritten.sums))
      copies.add(copy);
  }
  return copies;
}

/** A main agent's tools are in `toolUse` too. */
function usesOf({ kind, uses, tools }: LoggedThread, earlier: readonly string[] = []): string[] | undefined {
  const names =
    kind === 'main' || tools.length + earlier.length === 0
      ? uses
      : [...new Set([...uses, ...earlier, ...tools.map(({ name }) => name)])];
  return names.length > 0 ? names : undefined;
}

function ownTurns({ responses }: LoggedThread, copies?: Set<ModelResponse>): ModelResponse[] {
  return responses.filter((response) => response.context !== null && !copies?.has(response));
}

/** What a thread's row says of its turns, leaving out those copied from another thread. */
function figuresOf(thread: LoggedThread, copies?: Set<ModelResponse>, earlier?: Earlier): Partial<ThreadRow> {
  const { mirrored = false, unfinished = false, hostCostUsd = null } = thread;
  const turns = ownTurns(thread, copies);
  const startedAt = earlier?.startedAt ?? turns[0]?.at ?? null;
  if (mirrored) return { startedAt, mirrored };
  const before = earlier?.turns ?? 0;
  const contexts = CONTEXT_TURNS.filter((number) => number > before && number <= before + turns.length).map(
    (number) => {
      const { context, tokens } = turns[number - before - 1] as ModelResponse;
      return context ?? promptTokens(tokens);
    },
  );
  return {
    startedAt,
    contexts: copies?.size || earlier?.contexts === null ? null : (earlier?.contexts.concat(contexts) ?? contexts),
    mirrored,
    unfinished,
    hostCostUsd,
    uses: usesOf(thread, earlier?.uses),
  };
}

/** Adds to `earlier` what the thread did before `since`. */
export function sumUp(thread: LoggedThread, since: number, copies: Set<ModelResponse>, earlier?: Earlier): Earlier {
  const past = { ...thread, ...partOf(thread, (at) => at < since) };
  const pastCopies = new Set(past.responses.filter((response) => copies.has(response)));
  const { startedAt = null, contexts = null, uses } = figuresOf(past, pastCopies, earlier);
  return {
    startedAt,
    contexts,
    turns: (earlier?.turns ?? 0) + ownTurns(past, copies).length,
    uses: [...(uses ?? [])],
    commands: lastStreak([...(earlier?.commands ?? []), ...past.tools.filter((tool) => isOwn(tool, copies))]),
    trace: startAfter(past, earlier?.trace),
  };
}

/**
 * Records all that a log shows of one agent. Doing it again, or with a longer log, adds only what is new. Returns the
 * responses that another thread holds.
 */
export function storeThread(store: Store, { thread, earlier, work }: ReadyThread): Set<ModelResponse> {
  const { ledger, host } = store;
  const { session, agentId, kind, project = null, responses, calls } = thread;
  if (responses.length === 0 && calls.length === 0 && !thread.outcome) return new Set();
  const known = ledger.get<{ id: number }>(
    'SELECT id FROM threads WHERE (session, agentId, host) = (?, ?, ?)',
    session,
    agentId,
    host,
  );
  // Few threads hold copies, so a new one is written as if it held none.
  const id = known?.id ?? threads.insert(ledger, { host, session, agentId, kind, project, ...figuresOf(thread) });

  const copies = storeResponses(store, thread, id);
  if (known && thread.mirrored) {
    const { startedAt = null } = figuresOf(thread, copies);
    ledger.run('UPDATE threads SET startedAt = ? WHERE id = ? AND startedAt IS NULL', startedAt, id);
  } else if (known || copies.size > 0) {
    threads.update(ledger, id, figuresOf(thread, copies, earlier));
  }

  if (calls.length > 0 && !isOffsiteSession(ledger, session)) {
    for (const call of calls) if (isOwn(call, copies)) storeCall(store, thread, call);
  }
  if (work) storeOwnWork(store, id, work, copies);
  return copies;
}
