import { isOffPlan } from '../../core/hosts.js';
import type { Account } from '../../core/quota.js';
import type { Context } from '../../dispatch/context.js';
import { FRESH_MS, recordQuota } from '../../ledger/quota.js';
import { lastRecordsWith } from '../../system/json-lines.js';
import { codexHome } from './config.js';
import type { Payload } from './hook-payload.js';
import { newestQuota, quotaOfLog } from './quota.js';

/** After this long, another conversation's log may well have a newer figure. */
const CURRENT_MS = 60_000;

/** The account whose plan pays for this conversation, with its readings brought up to date. */
export function payerOf({ transcript_path: log }: Payload, { env, ledger }: Context): Account | null {
  if (isOffPlan('codex', env)) return null;
  const account = { host: 'codex', account: codexHome(env) } as const;
  const own = log ? quotaOfLog(log) : [];
  // Responses that brought no quota came from another provider, which shares only the folder.
  if (own.length === 0 && lastRecordsWith(log, '"type":"token_count"').length > 0) return null;
  const isCurrent = own.some(({ readAt }) => readAt > Date.now() - CURRENT_MS);
  recordQuota(ledger, account, isCurrent ? own : newestQuota(account.account, Date.now() - FRESH_MS));
  return account;
}
