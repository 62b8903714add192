import { randomBytes } from 'node:crypto';
import { armOf } from '../core/policy/holdout.js';
import type { Arm } from '../core/vocabulary.js';
import type { Ledger } from '../ledger/ledger.js';

/** Draws a dispatch's arm with this ledger's own secret key. */
export function drawArm(ledger: Ledger, dispatchId: string, share: number): Arm {
  ledger.run("INSERT OR IGNORE INTO secrets (name, value) VALUES ('holdout', ?)", randomBytes(32).toString('hex'));
  const { value } = ledger.get<{ value: string }>("SELECT value FROM secrets WHERE name = 'holdout'") as {
    value: string;
  };
  return armOf(value, dispatchId, share);
}
