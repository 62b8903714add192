// Whose quota a host uses, and how a reading of it is brought up to date.
import { resolve } from 'node:path';
import type { Account } from '../core/quota.js';
import type { HostName } from '../core/vocabulary.js';
import type { Ledger } from '../ledger/ledger.js';
import { FRESH_MS, recordQuota } from '../ledger/quota.js';
import { claudeConfigFolder } from '../system/claude-settings.js';
import type { Environment } from '../system/home.js';
import { codexHome } from './codex/config.js';
import { newestQuota } from './codex/quota.js';
import { geminiFolder } from './gemini/settings.js';

const FOLDERS: Record<HostName, (env: Environment) => string> = {
  'claude-code': claudeConfigFolder,
  codex: codexHome,
  gemini: geminiFolder,
};

/** The account that a host which is started in this environment uses. */
export function ownAccount(host: HostName, env: Environment): Account {
  return { host, account: resolve(FOLDERS[host](env)) };
}

/** Codex's quota lies in its logs. Claude Code's must be brought by the mod, a status line or a worker, and Gemini CLI gives none. */
export function refreshQuota(ledger: Ledger, account: Account): void {
  if (account.host === 'codex') recordQuota(ledger, account, newestQuota(account.account, Date.now() - FRESH_MS));
}
