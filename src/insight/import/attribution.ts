import type { Ledger } from '../../ledger/ledger.js';

/** The time for which an attempt was the worker's current one. */
export interface AttemptSpan {
  dispatchId: string;
  attemptId: number;
  from: number;
  until: number;
}

const OFFSITE_ATTEMPT = `attempts JOIN dispatches ON dispatches.id = attempts.dispatchId AND route = 'offsite'`;

/** A worker that is sent back or resumed writes on in the same log, so only time tells its attempts apart. */
export function attemptsOfWorker(ledger: Ledger, dispatchId: string, agentId: string): AttemptSpan[] {
  const rows = ledger.all<{ id: number; startedAt: number }>(
    'SELECT id, startedAt FROM attempts WHERE dispatchId = ? AND +agentId = ? ORDER BY id',
    dispatchId,
    agentId,
  );
  return rows.map(({ id, startedAt }, index) => ({
    dispatchId,
    attemptId: id,
    from: index === 0 ? Number.MIN_SAFE_INTEGER : startedAt,
    until: rows[index + 1]?.startedAt ?? Number.MAX_SAFE_INTEGER,
  }));
}

/** Whether the host's "main conversation" is really a worker that Waybill started. */
export function isOffsiteSession(ledger: Ledger, session: string): boolean {
  return ledger.get(`SELECT 1 FROM ${OFFSITE_ATTEMPT} WHERE agentId = ?`, session) !== undefined;
}

function claim(ledger: Ledger, threadId: number, dispatchId: string, agentId: string): void {
  for (const { attemptId, from, until } of attemptsOfWorker(ledger, dispatchId, agentId)) {
    ledger.run(
      `UPDATE responses SET dispatchId = ?, attemptId = ? WHERE key IN (
         SELECT key FROM responseFacts WHERE threadId = ? AND at >= ? AND at < ? AND dispatchId = '')`,
      dispatchId,
      attemptId,
      threadId,
      from,
      until,
    );
  }
}

/** Gives to their dispatches the workers whose logs were read before anything named them. */
export function claimWorkers(ledger: Ledger, session: string): void {
  const unclaimed = ledger.all<{ id: number; dispatchId: string; agentId: string }>(
    `SELECT DISTINCT threads.id, attempts.dispatchId, threads.agentId
     FROM threads JOIN attempts ON attempts.agentId = threads.agentId
       JOIN dispatches ON dispatches.id = attempts.dispatchId AND +dispatches.session = threads.session
     WHERE threads.session = ? AND EXISTS (SELECT 1 FROM spend WHERE dispatchId = '' AND attemptId = 0 AND threadId = threads.id)`,
    session,
  );
  for (const { id, dispatchId, agentId } of unclaimed) claim(ledger, id, dispatchId, agentId);

  // A forked worker's log opens with a copy of its parent's response, which the hook took for the worker's own.
  ledger.run(
    `UPDATE responses SET dispatchId = '', attemptId = 0 WHERE (threadId, dispatchId) IN (
       SELECT threadId, dispatchId FROM dispatches JOIN spend ON dispatchId = dispatches.id JOIN threads ON threads.id = threadId
       WHERE dispatches.session = ? AND source = 'hook' AND kind = 'main')`,
    session,
  );
}

/**
 * Sets apart the logs of workers that Waybill started. Where `run` recorded totals of its own, the log's responses are
 * the same tokens under other keys, and go. Otherwise they complete what it recorded.
 */
export function settleOffsiteLogs(ledger: Ledger): void {
  const logs = ledger.all<{ id: number; session: string; dispatchId: string }>(
    `SELECT threads.id, threads.session, attempts.dispatchId FROM threads CROSS JOIN ${OFFSITE_ATTEMPT}
     WHERE attempts.agentId = threads.session
       AND (kind != 'offsite' OR EXISTS (SELECT 1 FROM spend WHERE dispatchId = '' AND attemptId = 0 AND threadId = threads.id))
     GROUP BY threads.id HAVING min(attempts.endedAt IS NOT NULL)`,
  );
  if (logs.length === 0) return;
  ledger.transaction(() => {
    for (const { id, session, dispatchId } of logs) {
      ledger.run(`UPDATE threads SET kind = 'offsite' WHERE id = ?`, id);
      const hasTotals = ledger.get(
        `SELECT 1 FROM attempts JOIN spend ON spend.dispatchId = attempts.dispatchId AND attemptId = attempts.id
         WHERE agentId = ? AND threadId = 0 AND requests > 0`,
        session,
      );
      if (hasTotals) ledger.run(`DELETE FROM responses WHERE threadId = ? AND dispatchId = ''`, id);
      else claim(ledger, id, dispatchId, session);
    }
  });
}

/** Sets what only a session's logs taken together can tell: which model ran, and whether "completed" was true. */
export function settleSession(ledger: Ledger, session: string): void {
  const ofSession = 'dispatchId IN (SELECT id FROM dispatches WHERE session = ?1)';
  const firstModel = `(SELECT model FROM spend JOIN tariffs ON tariffs.id = tariffId
    WHERE spend.dispatchId = attempts.dispatchId AND attemptId = attempts.id AND turns > 0 ORDER BY at, turns DESC)`;
  ledger.run(
    `UPDATE attempts SET modelRan = ${firstModel} WHERE ${ofSession} AND modelRan IS NOT coalesce(${firstModel}, modelRan)
       AND (modelRan IS NULL OR (SELECT source FROM dispatches WHERE id = dispatchId) = 'log')`,
    session,
  );
  const ran = '(SELECT modelRan FROM attempts WHERE dispatchId = dispatches.id ORDER BY id)';
  ledger.run(
    `UPDATE dispatches SET modelRan = ${ran} WHERE session = ? AND (modelRan IS NULL OR source = 'log')
       AND modelRan IS NOT ${ran}`,
    session,
  );
  // The call named no model and the parent's did not run, so an agent's file or a setting chose. The log won't say which.
  ledger.run(
    `UPDATE dispatches SET modelAsked = modelRan, modelNamed = NULL
     WHERE session = ? AND source = 'log' AND modelNamed IS NOT 1 AND modelRan != modelAsked`,
    session,
  );
  ledger.run(
    `UPDATE attempts SET ending = json_object('kind', 'cut-off', 'why', 'the host said it finished, but its log ends in mid-task')
     WHERE agentId IN (SELECT agentId FROM threads WHERE session = ?1 AND kind = 'worker' AND unfinished)
       AND ending ->> 'kind' = 'whole' AND (SELECT source FROM dispatches WHERE id = dispatchId AND session = ?1) = 'log'
       AND id = (SELECT max(id) FROM attempts AS later WHERE later.dispatchId = attempts.dispatchId)`,
    session,
  );
}
