// Whose plan pays for a worker that Waybill starts, and how much of it is left.
import { isOffPlan } from '../core/hosts.js';
import { type Windows, windowsFor } from '../core/policy/quota.js';
import type { Account } from '../core/quota.js';
import type { Ending } from '../core/worker.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { ownAccount, refreshQuota } from '../hosts/quota.js';
import type { Ledger } from '../ledger/ledger.js';
import { freshWindows } from '../ledger/quota.js';
import { type Environment, resolveUserPath } from '../system/home.js';
import { listedKey } from './credentials.js';

/** How each vendor says that an allowance is used up. A plain rate limit passes in a moment, and is none of these. */
const SPENT =
  /\b(hit|reached) your [\w -]*limit\b|usage[ _]limit|out of (extra )?(usage|credits)|quota exceeded|insufficient_quota|(exceeded|exhausted) your [\w ]*(quota|capacity)|credit balance is too low/i;

export function isQuotaSpent(ending: Ending): boolean {
  return ending.kind === 'blocked' && SPENT.test(ending.why);
}

/** The account whose plan would pay, with its readings brought up to date. Null for a worker that uses none. */
export function payerOf(ledger: Ledger, { spec, folder }: NamedWorker, env: Environment): Account | null {
  if (spec.kind === 'api' || spec.kind === 'command') return null;
  if (spec.baseUrl && (!spec.account || listedKey(spec.env, env))) return null;
  // A key reaches a worker only if it is listed. The choice of a cloud reaches any on the user's own account.
  const reaches = (name: string): boolean => spec.env?.includes(name) || (!spec.account && !/KEY|TOKEN/.test(name));
  if (isOffPlan(spec.kind, Object.fromEntries(Object.entries(env).filter(([name]) => reaches(name))))) return null;
  const payer = spec.account
    ? { host: spec.kind, account: resolveUserPath(spec.account, folder, env) }
    : ownAccount(spec.kind, env);
  refreshQuota(ledger, payer);
  return payer;
}

/** The windows that hold for a worker now. None is unknown. */
export function windowsOf(ledger: Ledger, worker: NamedWorker, env: Environment): Windows {
  const payer = payerOf(ledger, worker, env);
  return payer ? windowsFor(freshWindows(ledger, payer), worker.spec.model) : [];
}
