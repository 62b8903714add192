import { BILLED, type Prices, SHOULD_HAVE_USAGE } from './costs.js';
import type { Ledger } from './ledger.js';
import type { Tariff } from './tariffs.js';

const USD = BILLED.map((kind) => `used.${kind} * rates.${kind}`).join(' + ');

const VIEWS = `
CREATE TEMP TABLE IF NOT EXISTS rates (id INTEGER PRIMARY KEY, model TEXT, ${BILLED.map((kind) => `${kind} REAL`)});
DELETE FROM rates;
INSERT INTO rates VALUES (0, NULL, ${BILLED.map(() => 0)});
CREATE TEMP VIEW IF NOT EXISTS pricedSpend AS
  SELECT used.*, model, (${USD}) / 1e6 AS usd, used.cacheRead * rates.cacheRead / 1e6 AS cacheReadUsd
  FROM spend AS used CROSS JOIN rates ON rates.id = tariffId;
CREATE TEMP VIEW IF NOT EXISTS pricedResponses AS
  SELECT used.*, model, (${USD}) / 1e6 AS usd, used.cacheRead * rates.cacheRead / 1e6 AS cacheReadUsd
  FROM responseFacts AS used CROSS JOIN rates ON rates.id = tariffId;
CREATE TEMP VIEW IF NOT EXISTS dispatchCosts AS
  SELECT dispatchId, total(usd) AS pricedUsd,
    iif(min(usd IS NOT NULL) AND dispatchId NOT IN (
      SELECT dispatchId FROM attempts INDEXED BY attemptsInBrief WHERE ${SHOULD_HAVE_USAGE}
        AND NOT EXISTS (SELECT 1 FROM spend WHERE spend.dispatchId = attempts.dispatchId AND attemptId = attempts.id)
    ), total(usd), NULL) AS costUsd
  FROM pricedSpend WHERE dispatchId > '' GROUP BY dispatchId;
`;

/**
 * Prices the whole ledger for this connection, and writes nothing to it. Call it again after usage is recorded.
 * `pricedSpend` and `pricedResponses` are their tables with `model` and `usd`, which is null where unpriced.
 * `dispatchCosts` has `dispatchId`, `costUsd` and `pricedUsd`, as `dispatchCost` gives them, for dispatches with usage.
 */
export function openPricedViews(ledger: Ledger, prices: Prices): void {
  ledger.exec(VIEWS);
  const rows = ledger.all<Tariff & { id: number }>('SELECT * FROM tariffs').map((tariff) => {
    const rates = prices(tariff);
    return [tariff.id, tariff.model, ...BILLED.map((kind) => rates?.[kind] ?? null)];
  });
  const columns = Array.from({ length: BILLED.length + 2 }, (_, index) => `value ->> ${index}`);
  ledger.run(`INSERT INTO rates SELECT ${columns} FROM jsonb_each(?)`, JSON.stringify(rows));
}
