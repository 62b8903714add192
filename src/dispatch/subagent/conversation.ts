import type { CanStart } from '../../core/policy/ladder.js';
import type { HostName } from '../../core/vocabulary.js';
import type { ToolLog } from '../../core/worker.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import { type AttemptRow, attempts } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Context } from '../context.js';
import type { LookUps, Payer } from '../facts.js';

/** The controller's conversation that a hook event belongs to, and what its host can do. */
export interface Conversation {
  host: HostName;
  session: string;
  cwd: string;
  /** The project's real root. Nothing that a model names may lie outside it. */
  root: string;
  /** The host's process, where it is known. Its death frees its workers' slots. */
  hostPid: number | null;
  planMode: boolean;
  canStart: CanStart;
  /** Why the host would refuse or ignore a move to a worker that it can start, as a clause that follows the name. */
  forbids?(spec: WorkerSpec): string | undefined;
  /** Facts for rules that only this host can find out. */
  lookUps?: LookUps;
  /** Left out on a host that gives no quota. */
  payer?: Payer;
  /** When this hook's checks must be over, lest the host take the worker that waits for them to have stalled. */
  mustEndBy?: number;
  /** Whether Waybill made a call itself, in the controller's place. */
  isOwnCall?(callId: string | null): boolean;
  /** The call that takes a dispatch up again, as a clause, where a prompt with a `continue` block will not do. */
  callToContinue?(dispatchId: string): string;
  /** The MCP tool `run`, as the host names it to its model. */
  runTool: string;
  /** What a worker of this conversation has done so far. */
  toolLogOf?(attempt: AttemptRow): ToolLog | null;
  /** What the controller and its workers have done from this time on. */
  toolLogsSince?(time: number): Promise<ToolLog[]>;
}

/** How an event names a worker. Some carry one of the two, some both. */
export interface WorkerIds {
  agentId?: string | null;
  callId?: string | null;
}

/** When checks that start now must end: by the policy's clock or the host's, whichever is first. */
export function checksDeadline({ inForce }: Context, { mustEndBy = Number.POSITIVE_INFINITY }: Conversation): number {
  return Math.min(Date.now() + inForce.policy.checks.timeoutSeconds * 1000, mustEndBy);
}

/**
 * SQL for the ids of the dispatches that the conversation `?1` answers for now.
 * One that `waybill run` took over keeps its session, and its attempts are that runner's to end.
 */
export const HELD_DISPATCHES = `SELECT id FROM dispatches
  WHERE (session = ?1 OR heir = ?1) AND coalesce(heir, session) = ?1 AND source != 'run'`;

/** Those of the dispatches that a conversation answers for, oldest first. `clause` is SQL over the attempt's columns. */
export function attemptsIn(
  ledger: Ledger,
  session: string,
  clause: string,
  ...values: (string | number)[]
): AttemptRow[] {
  return attempts.where(ledger, `dispatchId IN (${HELD_DISPATCHES}) AND ${clause} ORDER BY id`, session, ...values);
}

export const UNTOLD = 'NOT told AND judgement IS NOT NULL';

export function owesVerdict(ledger: Ledger, session: string): boolean {
  return (
    ledger.get(`SELECT 1 FROM attempts WHERE dispatchId IN (${HELD_DISPATCHES}) AND ${UNTOLD}`, session) !== undefined
  );
}

/** A worker's newest attempt. By agent id first, since a resumed worker has a new call. */
export function latestAttempt(ledger: Ledger, session: string, { agentId, callId }: WorkerIds): AttemptRow | undefined {
  const isKnownHere = '(SELECT ? IN (session, heir) FROM dispatches WHERE id = dispatchId)';
  const find = (column: string, value: string | null | undefined): AttemptRow | undefined =>
    value
      ? attempts.where(ledger, `${column} = ? AND ${isKnownHere} ORDER BY id DESC LIMIT 1`, value, session)[0]
      : undefined;
  return find('agentId', agentId) ?? find('callId', callId);
}
