import { TOKEN_KINDS } from '../core/usage.js';
import { BILLED, type Prices, SHOULD_HAVE_USAGE } from './costs.js';
import type { Ledger } from './ledger.js';
import type { Tariff } from './tariffs.js';

/** SQL for the dollars of the row `used` at the row `rates`. */
export const USD = `(${BILLED.map((kind) => `used.${kind} * rates.${kind}`).join(' + ')}) / 1e6`;

const VIEWS = `
CREATE TEMP TABLE IF NOT EXISTS rates (id INTEGER PRIMARY KEY, model TEXT, ${BILLED.map((kind) => `${kind} REAL`)});
DELETE FROM rates;
INSERT INTO rates VALUES (0, NULL, ${BILLED.map(() => 0)});
CREATE TEMP VIEW IF NOT EXISTS pricedSpend AS
  SELECT used.*, model, ${USD} AS usd, used.cacheRead * rates.cacheRead / 1e6 AS cacheReadUsd
  FROM spend AS used CROSS JOIN rates ON rates.id = tariffId;
CREATE TEMP VIEW IF NOT EXISTS pricedResponses AS
  SELECT used.*, model, ${USD} AS usd, used.cacheRead * rates.cacheRead / 1e6 AS cacheReadUsd
  FROM responseFacts AS used CROSS JOIN rates ON rates.id = tariffId;
CREATE TEMP VIEW IF NOT EXISTS pricedLastTurns AS
  SELECT dispatchId, ${TOKEN_KINDS.map((kind) => `used.${kind}`).join(' + ')} AS tokens, ${USD} AS usd
  FROM lastTurns AS used LEFT JOIN rates ON rates.id = tariffId
  WHERE NOT EXISTS (SELECT 1 FROM spend WHERE spend.dispatchId = used.dispatchId AND spend.attemptId = used.attemptId);
CREATE TEMP VIEW IF NOT EXISTS pricedDispatches AS
  SELECT *, (SELECT total(usd) FROM pricedSpend WHERE dispatchId = dispatches.id HAVING count(*)) AS pricedUsd,
    NOT EXISTS (SELECT 1 FROM pricedSpend WHERE dispatchId = dispatches.id AND usd IS NULL) AND NOT EXISTS (
      SELECT 1 FROM attempts INDEXED BY attemptsInBrief WHERE dispatchId = dispatches.id AND ${SHOULD_HAVE_USAGE}
        AND NOT EXISTS (SELECT 1 FROM spend WHERE spend.dispatchId = attempts.dispatchId AND attemptId = attempts.id)
    ) AS whole
  FROM dispatches;
`;

/**
 * Prices the whole ledger for this connection, and writes nothing to it. Call it again after usage is recorded.
 * `pricedSpend` and `pricedResponses` are their tables with `model` and `usd`, which is null where unpriced.
 * `pricedLastTurns` has a row for each attempt of which only the last turn is known.
 * `pricedDispatches` adds `pricedUsd`, which is null with no usage, and `whole`: whether that is all of the cost.
 * Returns each tariff's rates, oldest tariff first.
 */
export function openPricedViews(ledger: Ledger, prices: Prices): unknown[] {
  ledger.exec(VIEWS);
  const rows = ledger.all<Tariff & { id: number }>('SELECT * FROM tariffs ORDER BY id').map((tariff) => {
    const rates = prices(tariff);
    return [tariff.id, tariff.model, ...BILLED.map((kind) => rates?.[kind] ?? null)];
  });
  const columns = Array.from({ length: BILLED.length + 2 }, (_, index) => `value ->> ${index}`);
  ledger.run(`INSERT INTO rates SELECT ${columns} FROM jsonb_each(?)`, JSON.stringify(rows));
  return rows;
}
