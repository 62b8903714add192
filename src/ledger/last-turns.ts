// A host tells the controller what a worker's last turn used. Where the worker left no log, that is a floor under its cost.
import { TOKEN_KINDS, type Tokens } from '../core/usage.js';
import type { Ledger } from './ledger.js';
import { tariffFinder } from './tariffs.js';

/** It has no tariff, and so no price, where nothing says which model ran. */
export function recordLastTurn(ledger: Ledger, attemptId: number, tokens: Tokens, at: number): void {
  const { dispatchId, modelRan: model } = ledger.get<{ dispatchId: string; modelRan: string | null }>(
    'SELECT dispatchId, modelRan FROM attempts WHERE id = ?',
    attemptId,
  ) as { dispatchId: string; modelRan: string | null };
  ledger.run(
    `INSERT OR IGNORE INTO lastTurns (dispatchId, attemptId, tariffId, ${TOKEN_KINDS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
    dispatchId,
    attemptId,
    model ? tariffFinder(ledger)({ key: '', model, at, tokens }) : null,
    ...TOKEN_KINDS.map((kind) => tokens[kind]),
  );
}
