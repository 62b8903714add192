import type { CanStart } from '../../core/policy/ladder.js';
import type { HostName } from '../../core/vocabulary.js';
import type { Trail } from '../../core/worker.js';
import { type AttemptRow, attempts } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';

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
  /** The host lets Waybill instruct a worker, check it at its stop and tell the controller. */
  verifies: boolean;
  /** The MCP tool `run`, as the host names it to its model. */
  runTool: string;
  /** What a worker of this conversation has done so far. */
  trailOf?(attempt: AttemptRow): Trail | null;
}

/** How an event names a worker. Some carry one of the two, some both. */
export interface WorkerIds {
  agentId?: string | null;
  callId?: string | null;
}

/** Oldest first. `clause` is SQL over the attempt's columns. */
export function attemptsIn(
  ledger: Ledger,
  session: string,
  clause: string,
  ...values: (string | number)[]
): AttemptRow[] {
  // A dispatch that `waybill run` took over keeps its session, and its attempts are that runner's to end.
  const inSession = "dispatchId IN (SELECT id FROM dispatches WHERE session = ? AND source != 'run')";
  return attempts.where(ledger, `${inSession} AND ${clause} ORDER BY id`, session, ...values);
}

/** A worker's newest attempt. By agent id first, since a resumed worker has a new call. */
export function latestAttempt(ledger: Ledger, session: string, { agentId, callId }: WorkerIds): AttemptRow | undefined {
  const find = (column: string, value: string | null | undefined): AttemptRow | undefined =>
    value
      ? attempts.where(
          ledger,
          `${column} = ? AND (SELECT session FROM dispatches WHERE id = dispatchId) = ? ORDER BY id DESC LIMIT 1`,
          value,
          session,
        )[0]
      : undefined;
  return find('agentId', agentId) ?? find('callId', callId);
}
