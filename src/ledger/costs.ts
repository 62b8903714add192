import { addTokens, noTokens, TOKEN_KINDS, type Tokens } from '../core/usage.js';
import type { Ledger, SqlValue } from './ledger.js';
import { SLOT_MS } from './schema/usage-tables.js';
import type { Tariff } from './tariffs.js';

export const BILLED = [...TOKEN_KINDS, 'webSearches'] as const;

/** Dollars for a million tokens of each kind, and for a million searches. */
export type Rates = Record<(typeof BILLED)[number], number>;

/** Null for a model with no known price. `loadPrices` gives the real one. */
export type Prices = (tariff: Tariff) => Rates | null;

/** API-equivalent dollars. */
export interface Cost {
  /** Null when no usage was recorded. */
  tokens: Tokens | null;
  /** Null when some usage is unknown or unpriced. */
  costUsd: number | null;
  /** The part that is known and priced: a lower bound. */
  pricedUsd: number;
}

export interface DispatchCost extends Cost {
  /** By attempt id. Every attempt of the dispatch is there. */
  attempts: Map<number, Cost>;
  /** Every model that answered. More than one in an attempt means that the model drifted. */
  models: string[];
}

type SpendRow = Rates & Tariff & { attemptId: number; requests: number };

/** A finished attempt that left no usage makes its dispatch's cost unknown. One that never started does not. */
export const SHOULD_HAVE_USAGE = `(attempts.endedAt IS NOT NULL
  AND (attempts.agentId IS NOT NULL OR attempts.workerStarted OR attempts.verdict IS NOT 'abandoned'))`;

function costOf(rows: readonly SpendRow[], prices: Prices): Cost {
  const tokens = noTokens();
  let pricedUsd = 0;
  let whole = rows.length > 0;
  for (const row of rows.filter(({ requests }) => requests > 0)) {
    addTokens(tokens, row);
    const rates = prices(row);
    if (rates) pricedUsd += BILLED.reduce((usd, kind) => usd + row[kind] * rates[kind], 0) / 1e6;
    else whole = false;
  }
  return { tokens: rows.length > 0 ? tokens : null, costUsd: whole ? pricedUsd : null, pricedUsd };
}

/** The cost of one dispatch so far, and of each of its attempts. */
export function dispatchCost(ledger: Ledger, prices: Prices, dispatchId: string): DispatchCost {
  const rows = ledger.all<SpendRow>(
    'SELECT * FROM spend LEFT JOIN tariffs ON tariffs.id = tariffId WHERE dispatchId = ? ORDER BY at',
    dispatchId,
  );
  const total = costOf(rows, prices);
  const attempts = new Map<number, Cost>();
  for (const { id, due } of ledger.all<{ id: number; due: number }>(
    `SELECT id, ${SHOULD_HAVE_USAGE} AS due FROM attempts WHERE dispatchId = ? ORDER BY id`,
    dispatchId,
  )) {
    const own = rows.filter(({ attemptId }) => attemptId === id);
    attempts.set(id, costOf(own, prices));
    if (due && own.length === 0) total.costUsd = null;
  }
  return { ...total, attempts, models: [...new Set(rows.flatMap((row) => (row.requests > 0 ? [row.model] : [])))] };
}

/** The day of `limits.dayUsd` begins at local midnight. */
export function startOfToday(): number {
  return new Date().setHours(0, 0, 0, 0);
}

export function dispatchSpendToday(ledger: Ledger, prices: Prices): number {
  return dispatchSpendSince(ledger, prices, startOfToday());
}

/** Priced dollars that dispatches have spent since `time`, taken back to the quarter of an hour. A lower bound. */
export function dispatchSpendSince(
  ledger: Ledger,
  prices: Prices,
  time: number,
  until = Number.MAX_SAFE_INTEGER,
): number {
  const rows = "spend INDEXED BY spendByTime WHERE at >= ? AND at < ? AND dispatchId != ''";
  return pricedSum(ledger, prices, rows, time - (time % SLOT_MS), until);
}

/** Priced dollars that the dispatches of one audit or consultation have spent. A lower bound. */
export function groupSpend(ledger: Ledger, prices: Prices, groupId: string): number {
  const own = 'dispatchId IN (SELECT id FROM dispatches WHERE groupId = ?)';
  return pricedSum(ledger, prices, `spend WHERE ${own}`, groupId);
}

function pricedSum(ledger: Ledger, prices: Prices, from: string, ...values: SqlValue[]): number {
  const sums = ['requests', ...BILLED].map((kind) => `sum(${kind}) AS ${kind}`);
  const byTariff = `SELECT tariffId, ${sums} FROM ${from} GROUP BY tariffId`;
  const rows = ledger.all<SpendRow>(`SELECT * FROM (${byTariff}) JOIN tariffs ON id = tariffId`, ...values);
  return costOf(rows, prices).pricedUsd;
}
