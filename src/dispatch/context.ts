import type { Ledger } from '../ledger/ledger.js';
import type { PolicyInForce } from '../policy/load.js';
import type { Environment } from '../system/home.js';

/** What every step of a dispatch needs, behind either front door. */
export interface Context {
  ledger: Ledger;
  inForce: PolicyInForce;
  env: Environment;
  /** Tells the person, not the controller. */
  tellUser(message: string): void;
}
