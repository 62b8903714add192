import { type Finding, warning } from '../core/finding.js';
import { isOffPlan } from '../core/hosts.js';
import type { Policy } from '../core/policy/policy.js';
import type { HostName } from '../core/vocabulary.js';
import { asksFor } from '../dispatch/facts.js';
import { ownAccount } from '../hosts/quota.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Environment } from '../system/home.js';

const FIXES: Record<HostName, string> = {
  'claude-code': 'Run `waybill init --plugin`, or call `waybill status` from your status line.',
  codex: 'Codex logs it with each response, if you are logged in to a plan.',
  gemini: 'Gemini CLI gives none, so use `limits.dayUsd` there.',
};

/** A reserve that can never be tested would otherwise fail without a word. */
export function examineQuota(ledger: Ledger, host: HostName, policy: Policy, env: Environment): Finding[] {
  if ((policy.limits.quotaPercent === undefined && !asksFor(policy, 'quota')) || isOffPlan(host, env)) return [];
  const { account } = ownAccount(host, env);
  if (ledger.get('SELECT 1 FROM quotaReadings WHERE host = ? AND account = ?', host, account)) return [];
  return [
    warning('quota', 'The policy names quota, and none has ever been read here, so it stops nothing.', FIXES[host]),
  ];
}
