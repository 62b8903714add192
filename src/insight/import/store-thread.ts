import type { ModelResponse } from '../../core/usage.js';
import { promptTokens } from '../../core/usage.js';
import type { LoggedThread, LoggedTool } from '../../hosts/history.js';
import type { Ledger } from '../../ledger/ledger.js';
import { recordResponses } from '../../ledger/responses.js';
import { SLOT_MS } from '../../ledger/schema/usage-tables.js';
import { CONTEXT_TURNS, threads } from '../../ledger/threads.js';
import { attemptsOfWorker, isOffsiteSession } from './attribution.js';
import { commandRuns } from './command-runs.js';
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
function storeResponses(ledger: Ledger, thread: LoggedThread, threadId: number): Set<ModelResponse> {
  const attempt = thread.kind === 'main' || thread.kind === 'side' ? undefined : attemptOfThread(ledger, thread);
  if (!attempt) return recordResponses(ledger, thread.responses, { threadId });
  fillAttempt(ledger, attempt, { agentId: thread.agentId, ...thread.outcome });
  const copies = attemptsOfWorker(ledger, attempt.dispatchId, attempt.agentId ?? thread.agentId).flatMap(
    ({ from, until, ...owner }) => {
      const during = thread.responses.filter(({ at }) => at >= from && at < until);
      return during.length > 0 ? [...recordResponses(ledger, during, { ...owner, threadId })] : [];
    },
  );
  return new Set(copies);
}

function storeTools(ledger: Ledger, threadId: number, tools: readonly LoggedTool[]): void {
  const sums = new Map<string, { at: number; name: string; calls: number; outputBytes: number }>();
  for (const { at, name, outputBytes } of tools) {
    const slot = Math.floor(at / SLOT_MS);
    const key = `${slot} ${name}`;
    const sum = sums.get(key) ?? { at: slot * SLOT_MS, name, calls: 0, outputBytes: 0 };
    sum.calls++;
    sum.outputBytes += outputBytes;
    sums.set(key, sum);
  }
  for (const { at, name, calls, outputBytes } of sums.values()) {
    ledger.run('REPLACE INTO toolUse VALUES (?, ?, ?, ?, ?)', threadId, at, name, calls, outputBytes);
  }
  for (const { at, example, commands } of commandRuns(tools)) {
    ledger.run('REPLACE INTO commandRuns VALUES (?, ?, ?, ?)', threadId, at, example, commands);
  }
}

/** Records all that a log shows of one agent. Doing it again, or with a longer log, adds only what is new. */
export function storeThread(store: Store, thread: LoggedThread): void {
  const { ledger, host } = store;
  const { session, agentId, kind, project = null, mirrored = false, responses, calls } = thread;
  if (responses.length === 0 && calls.length === 0 && !thread.outcome) return;
  const known = ledger.get<{ id: number }>(
    'SELECT id FROM threads WHERE (session, agentId, host) = (?, ?, ?)',
    session,
    agentId,
    host,
  );
  const id = known?.id ?? threads.insert(ledger, { host, session, agentId, kind, project, mirrored });

  const copies = storeResponses(ledger, thread, id);
  const isOwn = ({ by }: { by?: ModelResponse }): boolean => !by || !copies.has(by);
  const turns = responses.filter((response) => response.context !== null && !copies.has(response));
  const contexts = CONTEXT_TURNS.flatMap((number) => turns[number - 1] ?? []).map(
    ({ context, tokens }) => context ?? promptTokens(tokens),
  );
  const startedAt = turns[0]?.at ?? null;
  if (mirrored) {
    ledger.run('UPDATE threads SET startedAt = ? WHERE id = ? AND startedAt IS NULL', startedAt, id);
  } else {
    const { unfinished = false, hostCostUsd = null } = thread;
    threads.update(ledger, id, {
      startedAt,
      contexts: copies.size > 0 ? null : contexts,
      mirrored,
      unfinished,
      hostCostUsd,
    });
  }

  if (calls.length > 0 && !isOffsiteSession(ledger, session)) {
    for (const call of calls.filter(isOwn)) storeCall(store, thread, call);
  }
  if (kind === 'main') storeTools(ledger, id, thread.tools.filter(isOwn));
}
