import type { Ledger } from '../../ledger/ledger.js';
import type { Scope } from '../scope.js';
import { type Cell, countOf, dispatchesInScope, type Tally, tally } from './cells.js';
import { ratio, sum } from './sums.js';

/** Each line has its own source. Sources count differently, so no line is ever added to another. */
export interface RouteFigures {
  /** Run by the host, as the hook recorded them. */
  local: Tally;
  /** Run by the host, and known only from its logs. */
  localFromLogs: Tally;
  /** Run by Waybill, as it recorded them. */
  offsite: Tally;
  /** Offsite dispatches whose every worker ended normally. That is an exit status, and not acceptance. */
  offsiteNormalExit: { count: number; of: number; share: number | null };
  /** Times that the gate sent work offsite, and the host did not run it. */
  sentOffsite: number;
  /** The gate sent it offsite, and the host ran it all the same. It is on neither side. */
  sentOffsiteRunLocally: Tally;
  /** Offsite runs against the gate's count of them, where the gate sent some and the two differ. */
  mismatch: { runs: number; sentByGate: number; difference: number } | null;
  /** Offsite dispatches before `since`. Null without it. */
  offsiteEarlier: number | null;
}

function countOffsite(ledger: Ledger, scope: Scope): number {
  const { where, values } = dispatchesInScope(scope);
  const sql = `SELECT count(*) AS count FROM dispatches WHERE ${where} AND route = 'offsite' AND verdict IS NOT 'denied'`;
  return ledger.get<{ count: number }>(sql, ...values)?.count ?? 0;
}

export function routeFigures(ledger: Ledger, scope: Scope, cells: readonly Cell[]): RouteFigures {
  const local = cells.filter(({ route, ran }) => route === 'local' && ran);
  const offsite = cells.filter(({ route, ran }) => route === 'offsite' && ran);
  const runs = countOf(offsite.filter(({ source }) => source === 'run'));
  const sentByGate = countOf(
    cells.filter(({ source, action, ran }) => source === 'hook' && action === 'offsite' && !ran),
  );
  const normal = sum(offsite, ({ normalExits }) => normalExits);
  return {
    local: tally(local.filter(({ source }) => source !== 'log')),
    localFromLogs: tally(local.filter(({ source }) => source === 'log')),
    offsite: tally(offsite),
    offsiteNormalExit: { count: normal, of: countOf(offsite), share: ratio(normal, countOf(offsite)) },
    sentOffsite: sentByGate,
    sentOffsiteRunLocally: tally(cells.filter(({ route }) => route === 'offsite-run-locally')),
    mismatch: sentByGate > 0 && runs !== sentByGate ? { runs, sentByGate, difference: runs - sentByGate } : null,
    offsiteEarlier: scope.since === null ? null : countOffsite(ledger, { ...scope, since: null, until: scope.since }),
  };
}
