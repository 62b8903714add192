import { classOf, type Declaration } from '../../core/contract/declaration.js';
import type { HostName } from '../../core/vocabulary.js';
import type { LoggedCall, LoggedThread } from '../../hosts/history.js';
import { type DispatchRow, HOST_IGNORED_GATE } from '../../ledger/dispatches.js';
import { recordLastTurn } from '../../ledger/last-turns.js';
import type { Ledger, SqlValue } from '../../ledger/ledger.js';
import type { UnwrittenSums } from '../../ledger/responses.js';
import { attempts, dispatches, recordDispatch, recordGap } from '../../ledger/writable.js';

export interface Store {
  ledger: Ledger;
  host: HostName;
  readBrief(prompt: string): Declaration;
  /** Commands and paths from before this time were erased, and stay so. */
  prunedUntil: number;
  /** The workers whose own usage is being stored along with this. */
  logged: ReadonlySet<string>;
  /** Rows that nothing reads until the whole batch is stored, and so go in together. */
  unwritten: { sums: UnwrittenSums; toolUse: SqlValue[][] };
}

/** An attempt, and what recorded its dispatch. */
export interface Found {
  id: number;
  dispatchId: string;
  source: DispatchRow['source'];
  agentId: string | null;
}

/** An id this long is the API's own, and means the same call in any session. A gateway's `call_1` does not. */
const SHORTEST_UNIQUE_ID = 20;

/** The hosts' own agents, which have no file. Any other may have one that names its model, and a log does not say. */
const FILELESS: Record<HostName, readonly string[]> = {
  'claude-code': ['general-purpose', 'Explore', 'Plan', 'claude', 'fork'],
  codex: ['default'],
  gemini: ['generalist'],
};

export function findAttempt(ledger: Ledger, where: string, ...values: (string | number)[]): Found | undefined {
  return ledger.get<Found>(
    `SELECT attempts.id, dispatchId, source, agentId FROM attempts JOIN dispatches ON dispatches.id = dispatchId
     WHERE ${where} ORDER BY attempts.id`,
    ...values,
  );
}

export function attemptOfCall(ledger: Ledger, session: string, callId: string): Found | undefined {
  const anywhere = Number(callId.length >= SHORTEST_UNIQUE_ID);
  return findAttempt(ledger, 'attempts.callId = ? AND (? OR +session = ?)', callId, anywhere, session);
}

export function attemptOfAgent(ledger: Ledger, session: string, agentId: string): Found | undefined {
  // Early agent ids have six hex digits, so two sessions may well share one.
  const anywhere = Number(agentId.length > 16);
  return findAttempt(ledger, 'agentId = ? AND (? OR +session = ?)', agentId, anywhere, session);
}

/** Gives a dispatch that the gate recorded with no attempt the one that a log shows it had. */
export function attemptDespiteGate(ledger: Ledger, session: string, callId: string): Found | undefined {
  const [dispatch] = dispatches.where(ledger, 'session = ? AND callId = ?', session, callId);
  if (!dispatch) return undefined;
  const { id: dispatchId, source, startedAt } = dispatch;
  if (dispatch.verdict === 'denied') {
    recordGap(ledger, dispatchId, HOST_IGNORED_GATE);
    if (dispatch.action === 'offsite') dispatches.update(ledger, dispatchId, { route: 'offsite-run-locally' });
  }
  const id = attempts.insert(ledger, { dispatchId, reason: 'first', callId, startedAt, told: true });
  return { id, dispatchId, source, agentId: null };
}

/** Fills in what the ledger lacks. Whatever the hook recorded stands, and so does an attempt that it has yet to settle. */
export function fillAttempt(ledger: Ledger, attempt: Found, seen: Partial<LoggedCall>): void {
  const { agentId = null, resolvedModel = null, endedAt = null, ending, report = null } = seen;
  if (agentId && !attempt.agentId) attempts.update(ledger, attempt.id, { agentId });
  if (resolvedModel) {
    ledger.run('UPDATE attempts SET modelRan = ? WHERE id = ? AND modelRan IS NULL', resolvedModel, attempt.id);
  }
  if (attempt.source !== 'log' || !ending) return;
  const sql = 'UPDATE attempts SET endedAt = ?, ending = ?, report = ? WHERE id = ? AND ending IS NULL';
  if (ledger.run(sql, endedAt, JSON.stringify(ending), report, attempt.id)) {
    dispatches.update(ledger, attempt.dispatchId, { endedAt });
  }
}

function addAttempt(ledger: Ledger, dispatchId: string, reason: 'first' | 'resume', call: LoggedCall): void {
  const { callId, agentId = null, resolvedModel = null, at, endedAt = null, ending = null, report = null } = call;
  const ran = { callId, agentId, modelRan: resolvedModel, startedAt: at, endedAt, ending, report };
  attempts.insert(ledger, { dispatchId, reason, told: true, ...ran });
}

function addDispatch({ ledger, host, readBrief }: Store, thread: LoggedThread, call: LoggedCall): void {
  const { class: workClass, fault, review } = classOf(readBrief(call.prompt ?? ''));
  const id = recordDispatch(
    ledger,
    {
      source: 'log',
      startedAt: call.at,
      endedAt: call.endedAt ?? null,
      host,
      session: thread.session,
      parentAgent: thread.agentId || null,
      callId: call.callId,
      depth: (thread.depth ?? 0) + 1,
      project: thread.project ?? null,
      role: call.role ?? null,
      description: call.description ?? null,
      class: workClass,
      fault: fault || null,
      review,
      modelAsked: call.model ?? call.by?.model ?? null,
      modelNamed: call.model !== undefined || (FILELESS[host].includes(call.role ?? '') ? false : null),
      modelRan: call.resolvedModel ?? null,
    },
    call.prompt ?? null,
  );
  addAttempt(ledger, id, 'first', call);
}

/** So are most calls of a first import, and one query is quicker than three. */
function isUnheardOf(ledger: Ledger, session: string, { callId, agentId }: LoggedCall): boolean {
  const sql = `SELECT 1 WHERE EXISTS (SELECT 1 FROM attempts WHERE callId = ?2) OR EXISTS (SELECT 1 FROM attempts WHERE agentId = ?3)
    OR EXISTS (SELECT 1 FROM dispatches WHERE session = ?1 AND callId = ?2)`;
  return ledger.get(sql, session, callId, agentId ?? null) === undefined;
}

/** Joins a logged call to what the hook or an earlier import recorded of it. False if they recorded nothing. */
function joinCall(ledger: Ledger, session: string, call: LoggedCall): boolean {
  if (isUnheardOf(ledger, session, call)) return false;
  const known = attemptOfCall(ledger, session, call.callId);
  const sameWorker = known || !call.agentId ? undefined : attemptOfAgent(ledger, session, call.agentId);
  if (known) {
    fillAttempt(ledger, known, call);
  } else if (sameWorker && call.resumes) {
    if (sameWorker.source === 'log') addAttempt(ledger, sameWorker.dispatchId, 'resume', call);
  } else if (sameWorker) {
    fillAttempt(ledger, sameWorker, call);
  } else if (ledger.get('SELECT 1 FROM dispatches WHERE session = ? AND callId = ?', session, call.callId)) {
    const ran = call.agentId && attemptDespiteGate(ledger, session, call.callId);
    if (ran) fillAttempt(ledger, ran, call);
  } else {
    return false;
  }
  return true;
}

/** Records a logged call as a new dispatch, unless it joins one that is there. */
export function storeCall(store: Store, thread: LoggedThread, call: LoggedCall): void {
  const { ledger } = store;
  const { session } = thread;
  if (!joinCall(ledger, session, call) && call.role !== undefined) addDispatch(store, thread, call);
  if (!call.lastTurn || store.logged.has(call.agentId ?? '')) return;
  const attempt = attemptOfCall(ledger, session, call.callId);
  if (attempt) recordLastTurn(ledger, attempt.id, call.lastTurn, call.endedAt ?? call.at);
}
