import type { Prices } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Environment } from '../../system/home.js';
import type { Scope } from '../scope.js';
import { Snapshot } from '../snapshot.js';
import { billFigures } from './bill-figures.js';
import { controllerFigures } from './controller-figures.js';
import { dispatchFigures } from './dispatch-figures.js';
import { type Figures, type Finding, findingsOf } from './findings.js';
import { isHooked } from './hooked.js';
import { outcomeFigures } from './outcome-figures.js';
import { type QuotaPeriod, quotaPeriods } from './quota-figures.js';
import { READINGS } from './readings.js';
import { routeFigures } from './route-figures.js';
import { routingFigures } from './routing-figures.js';
import { unknownFigures } from './unknown-figures.js';
import { usageFigures } from './usage-figures.js';

/** Plain data. Money is API-equivalent US dollars, shares run from 0 to 1, and null is unknown. */
export interface Report extends Figures {
  scope: { since: string | null; until: string | null; project: string | null; host: string | null; timezone: string };
  findings: Finding[];
  quota: QuotaPeriod[];
}

/**
 * Sums up the ledger as it stands. A dispatch counts, with all its cost, where it began; usage where it was billed.
 * `env` leads to the user's settings, so that no finding asks for a hook that is there.
 */
export function buildReport(ledger: Ledger, prices: Prices, scope: Scope, env?: Environment): Report {
  const iso = (time: number | null): string | null => (time === null ? null : new Date(time).toISOString());
  return Snapshot.take(ledger, prices, (snapshot) => {
    const readings = snapshot.sum(READINGS, scope);
    const figures = {
      scope: {
        since: iso(scope.since),
        until: iso(scope.until),
        project: scope.project,
        host: scope.host ?? null,
        timezone: scope.calendar.timezone,
      },
      usage: usageFigures(readings, scope.calendar),
      bill: billFigures(readings),
      dispatches: dispatchFigures(readings),
      routing: routingFigures(readings.cells),
      outcomes: outcomeFigures(readings),
      routes: routeFigures(ledger, scope, readings.cells),
      controller: controllerFigures(ledger, scope, readings),
      unknown: unknownFigures(snapshot, scope, readings),
    };
    const findings = findingsOf(figures, () => isHooked(ledger, scope, env));
    return { findings, ...figures, quota: quotaPeriods(ledger, scope) };
  });
}
