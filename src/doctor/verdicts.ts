// Whether the loop closes: verdicts reach the controller, and the rungs take the work that they are sent.
import { type Finding, fine, problem, warning } from '../core/finding.js';
import { count, listSome } from '../core/text.js';
import type { HostDiagnosis } from '../hosts/diagnosis.js';
import type { Ledger } from '../ledger/ledger.js';
import { isAlive } from '../system/alive.js';
import type { Environment } from '../system/home.js';
import { type Install, reinstallAdvice } from './installs.js';
import { fireDeliveries } from './sample.js';
import { RECENT_DAYS, type Watch } from './unseen.js';

const OWN_ATTEMPTS = `FROM dispatches JOIN attempts ON dispatchId = dispatches.id
  WHERE dispatches.startedAt >= ?1 AND host = ?2 AND source = 'hook' AND (?3 IS NULL OR project = ?3)`;

const CONTROLLER_WENT_ON = `EXISTS (SELECT 1 FROM threads JOIN responseFacts ON threadId = threads.id
  WHERE threads.session = coalesce(heir, dispatches.session) AND kind = 'main' AND at > attempts.endedAt)`;
const TURN_MS = 10 * 60_000;

/** Sends failing workers through an install whose gate works. */
export async function examineDelivery(
  { host }: Watch,
  diagnosis: HostDiagnosis,
  { commandFor, scope, findings }: Install,
  env: Environment,
): Promise<Finding[]> {
  if (!diagnosis.deliveries || !commandFor || findings.some(({ status }) => status === 'problem')) return [];
  const fault = await fireDeliveries(commandFor, diagnosis, env);
  if (fault) return [problem('delivery', `In a sample, ${fault}.`, reinstallAdvice(host, scope))];
  return [fine('delivery', 'Sample verdicts reached the controller, in auto mode and on a teammate.')];
}

/** What the ledger shows of real dispatches. The logs must be imported first. */
export function examineVerdicts(ledger: Ledger, watch: Watch): Finding[] {
  const scope = [Date.now() - RECENT_DAYS * 86_400_000, watch.host, watch.project] as const;
  const untold = ledger
    .all<{ id: string; endedAt: number; hostPid: number | null }>(
      `SELECT dispatchId AS id, attempts.endedAt, hostPid ${OWN_ATTEMPTS} AND mode = 'enforce' AND NOT told
         AND attempts.verdict IN ('accepted', 'refuted', 'incomplete', 'blocked') AND attempts.next != 'send-back'
         AND ${CONTROLLER_WENT_ON} ORDER BY attempts.endedAt DESC`,
      ...scope,
    )
    // A turn that is still under way may yet end by carrying it.
    .filter(({ endedAt, hostPid }) => !hostPid || !isAlive(hostPid) || endedAt < Date.now() - TURN_MS);
  const refused = ledger.all<{ worker: string; why: string; unfit: string | null }>(
    `SELECT worker, ending ->> 'why' AS why, ending ->> 'unfit' AS unfit, max(attempts.id) ${OWN_ATTEMPTS}
       AND worker IS NOT NULL AND (ending ->> 'unfit' IS NOT NULL OR ending ->> 'kind' = 'whole') GROUP BY worker`,
    ...scope,
  );
  return [...lostVerdicts(untold, watch), ...refused.flatMap(unfitRung)];
}

function lostVerdicts(untold: { id: string; endedAt: number }[], { since }: Watch): Finding[] {
  const [latest] = untold;
  if (!latest) return [];
  const ids = [...new Set(untold.map(({ id }) => id))];
  const message = `The controller went on without the verdict on ${count(ids.length, 'dispatch', 'dispatches')} (${listSome(ids, 3)}).`;
  const read = 'Read each with `waybill log ID`: work that was refuted may have passed for done.';
  if (latest.endedAt < since) return [warning('untold', message, `${read} The hook has been installed again since.`)];
  return [problem('untold', message, `${read} Then run \`waybill init\`, and start a new session.`)];
}

/** `unfit` is that of the rung's latest attempt that says anything of it. */
function unfitRung({ worker, why, unfit }: { worker: string; why: string; unfit: string | null }): Finding[] {
  if (unfit === null) return [];
  const fix =
    unfit === 'model'
      ? `Make the model available, or take ${worker} off the ladder and out of the rules. Until then each conversation tries it once an hour.`
      : 'If that happens often, give workers less to start with: fewer MCP servers, or an agent with fewer tools.';
  return [warning('rung', `${worker} could not take its last work, and was passed over: ${why}.`, fix)];
}
