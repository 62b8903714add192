import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Job } from '../headless.js';

interface Settings {
  security?: { auth?: object };
  general?: { maxAttempts?: number };
  model?: { name?: string };
}

const LOGIN_FILES = ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json', '.env'];
const KEPT_MS = 7 * 24 * 3600 * 1000;
/** By itself Gemini CLI would try a failing API for minutes. */
const ATTEMPTS = 2;

/**
 * No flag turns off the hooks and MCP servers in Gemini CLI's settings. So each conversation gets a home of its own,
 * with Waybill's settings and links to the account's login. It is kept for a week, so that the work can be sent back.
 */
export function prepareHome(job: Job, conversation: string): { home: string; loginFiles: string[] } {
  const homes = join(job.state, 'conversations');
  for (const old of listFolder(homes)) {
    const touchedAt = statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - touchedAt > KEPT_MS) rmSync(old, { recursive: true, force: true });
  }
  const home = join(homes, conversation);
  const own = join(home, '.gemini');
  mkdirSync(own, { recursive: true, mode: 0o700 });

  // An account may be named by its GEMINI_CLI_HOME, or by the .gemini inside that.
  const account = [join(job.account, '.gemini')].find(existsSync) ?? job.account;
  const present = LOGIN_FILES.filter((name) => existsSync(join(account, name)));
  for (const name of present) {
    if (!existsSync(join(own, name))) symlinkSync(join(account, name), join(own, name));
  }
  const settings: Settings = parse(readIfPresent(join(account, 'settings.json')) ?? '') ?? {};
  writeFileSync(join(own, 'settings.json'), JSON.stringify(settingsOf(job, settings)));
  return { home, loginFiles: present.filter((name) => name !== '.env').map((name) => join(account, name)) };
}

function settingsOf({ key, env }: Job, own: Settings): object {
  const byKey = key || env.GEMINI_API_KEY ? { selectedType: 'gemini-api-key' } : undefined;
  return {
    security: { auth: byKey ?? own.security?.auth, folderTrust: { enabled: true } },
    model: { name: own.model?.name },
    general: { maxAttempts: own.general?.maxAttempts ?? ATTEMPTS, enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    experimental: { enableAgents: false },
    context: { includeDirectoryTree: false, fileName: 'WAYBILL-NO-CONTEXT.md' },
    advanced: { ignoreLocalEnv: true },
  };
}
