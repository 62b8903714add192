import type { Action } from '../vocabulary.js';
import type { ControllerRule } from './controller.js';
import type { PolicyFile } from './schema.js';

export interface Rule {
  id: string;
  when: string;
  action: Action;
  /** A worker's name, or the message of a `deny` or `ask`. */
  value: string;
}

/** A checked policy, with its defaults and the built-in workers filled in. Plain JSON, so that it can be cached. */
export interface Policy extends Omit<PolicyFile, 'rules' | 'controller' | 'ceiling' | 'guard'> {
  /** Each is in `checks.allow` too. */
  guard: string[];
  ceiling: 'controller' | 'none';
  rules: Rule[];
  controller: { rules: ControllerRule[] };
}
