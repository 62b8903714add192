// An escalation costs the controller turns that work which passed at once would not have.
import type { Ledger } from '../../ledger/ledger.js';
import { HOUR_MS } from '../../ledger/schema/change-tables.js';

const TABLE = `CREATE TEMP TABLE IF NOT EXISTS escalationTurns (
  taskId TEXT, failedRung TEXT, failedEffort TEXT, turnsUsd REAL, isSeen INTEGER NOT NULL,
  taskStartedAt INTEGER NOT NULL
); CREATE INDEX IF NOT EXISTS temp.escalationTurnsByTask ON escalationTurns (taskId); DELETE FROM escalationTurns`;

/** `waybill run` escalates by itself, at no cost to a controller. */
const ESCALATIONS = `SELECT dispatches.id AS taskId, dispatches.startedAt AS taskStartedAt, own.startedAt, own.endedAt,
    coalesce(failed.modelChosen, failed.worker) AS failedRung, failed.effortChosen AS failedEffort,
    coalesce(failed.endedAt, failed.startedAt) AS failedAt,
    (SELECT json_group_array(id) FROM threads WHERE threads.session IN (dispatches.session, heir)
      AND threads.agentId = coalesce(parentAgent, '') AND threads.host = dispatches.host) AS threadIds
  FROM attempts AS own INDEXED BY attemptsInBrief CROSS JOIN dispatches ON dispatches.id = own.dispatchId
    CROSS JOIN attempts AS failed
      ON failed.id = (SELECT max(id) FROM attempts WHERE dispatchId = own.dispatchId AND id < own.id)
  WHERE own.reason = 'escalation' AND source = 'hook' AND action = 'atMost' ORDER BY own.id`;

const TURNS = `SELECT key, at, usd FROM pricedResponses
  WHERE threadId IN (SELECT value FROM json_each(?)) AND turns ORDER BY at`;

/** It changes when a log gains a turn. */
const LENGTH = `SELECT total(turns) AS turns FROM spend
  WHERE dispatchId = '' AND attemptId = 0 AND threadId IN (SELECT value FROM json_each(?))`;

interface Escalation {
  taskId: string;
  taskStartedAt: number;
  startedAt: number;
  endedAt: number | null;
  failedRung: string | null;
  failedEffort: string | null;
  failedAt: number;
  threadIds: string;
}

interface ControllerTurn {
  key: string;
  at: number;
  usd: number | null;
}

/**
 * The turn that read the verdict and made the call, and the one that answered the host's receipt while the worker ran
 * in the background. The turn that reads the last report is paid in either arm. Null where the log stops short.
 */
function turnsOf(
  { startedAt, endedAt, failedAt }: Escalation,
  all: readonly ControllerTurn[],
): ControllerTurn[] | null {
  const place = all.findLastIndex(({ at }) => at <= startedAt);
  const [call, next] = [all[place], all[place + 1]];
  // With none since the failure, the host escalated by itself.
  if (!call || call.at < failedAt) return call && next ? [] : null;
  return next && next.at < (endedAt ?? Number.POSITIVE_INFINITY) ? [call, next] : [call];
}

/**
 * What a connection found last time, by all that it rested on. The dashboard asks at each refresh, and logs are long.
 * A number is the length of a log that stopped short.
 */
const FOUND = new WeakMap<Ledger, { rates: string; turns: Map<string, ControllerTurn[] | number> }>();

function turnsOfEach(ledger: Ledger, escalations: readonly Escalation[]): (ControllerTurn[] | null)[] {
  const stamps = new Map(
    ledger
      .all<{ hour: number; stamp: number }>('SELECT hour, stamp FROM changes')
      .map(({ hour, stamp }) => [hour, stamp]),
  );
  const rates = ledger
    .all('SELECT * FROM rates')
    .map((row) => JSON.stringify(row))
    .join();
  const before = FOUND.get(ledger);
  // A new tariff is added at the end, and concerns no older turn.
  const known = before && rates.startsWith(before.rates) ? before.turns : undefined;
  const found = new Map<string, ControllerTurn[] | number>();
  FOUND.set(ledger, { rates, turns: found });

  const logs = new Map<string, ControllerTurn[]>();
  const read = (escalation: Escalation): ControllerTurn[] | null => {
    const { threadIds } = escalation;
    const log = logs.get(threadIds) ?? ledger.all<ControllerTurn>(TURNS, threadIds);
    logs.set(threadIds, log);
    return turnsOf(escalation, log);
  };
  return escalations.map((escalation) => {
    const { threadIds, failedAt, startedAt, endedAt } = escalation;
    if (endedAt === null) return read(escalation);
    // Only a write in these hours can change which turns are its own.
    const basis = [threadIds, failedAt, startedAt, endedAt];
    for (let hour = Math.floor(failedAt / HOUR_MS); hour * HOUR_MS <= endedAt; hour++)
      basis.push(stamps.get(hour) ?? 0);
    const key = basis.join();
    let turns = known?.get(key);
    if (!Array.isArray(turns)) {
      const length = ledger.get<{ turns: number }>(LENGTH, threadIds)?.turns ?? 0;
      // A worker that is a controller too has its usage under its dispatch, so its length is not known.
      turns = (length > 0 && turns === length ? null : read(escalation)) ?? length;
    }
    found.set(key, turns);
    return Array.isArray(turns) ? turns : null;
  });
}

/** Fills `escalationTurns` for this connection, and returns its rows. Needs the priced views. */
export function openEscalationTurns(ledger: Ledger): { startedAt: number }[] {
  ledger.exec(TABLE);
  const escalations = ledger.all<Escalation>(ESCALATIONS);
  const charged = turnsOfEach(ledger, escalations);
  const shares = new Map<string, number>();
  for (const turns of charged) for (const { key } of turns ?? []) shares.set(key, (shares.get(key) ?? 0) + 1);
  const rows = escalations.map(({ taskId, failedRung, failedEffort, taskStartedAt }, index) => {
    const turns = charged[index] ?? null;
    // One turn may send several up.
    const usd = (turns ?? []).reduce(
      (total, turn) => total + (turn.usd ?? Number.NaN) / (shares.get(turn.key) ?? 1),
      0,
    );
    const turnsUsd = Number.isNaN(usd) ? null : usd;
    const values = [taskId, failedRung, failedEffort, turnsUsd, Number(turns !== null), taskStartedAt];
    return { startedAt: taskStartedAt, values };
  });
  ledger.run(
    `INSERT INTO escalationTurns SELECT ${[0, 1, 2, 3, 4, 5].map((place) => `value ->> ${place}`)} FROM jsonb_each(?)`,
    JSON.stringify(rows.map(({ values }) => values)),
  );
  return rows;
}
