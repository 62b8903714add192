import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import type { AgentJob } from '../headless.js';
import { readSettings, type Settings } from './settings.js';

interface Home {
  home: string;
  loginFiles: string[];
  env: Environment;
}

/** Set, if only to nothing, so that no `.env` in or above the project can put its own in their place. */
const UNSET = { GEMINI_API_KEY: '', GOOGLE_API_KEY: '', GOOGLE_GEMINI_BASE_URL: '' };
const LOGIN_FILES = ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'];
const KEPT_MS = 7 * 24 * 3600 * 1000;
/** By itself Gemini CLI would try a failing API for minutes. */
const ATTEMPTS = 2;

/**
 * No flag turns off the hooks and MCP servers in Gemini CLI's settings. So each conversation gets a home of its own,
 * with Waybill's settings and links to the account's login. It is kept for a week, so that the work can be sent back.
 */
export function prepareHome(job: AgentJob, conversation: string): Home {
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
  const settings = readSettings(account);
  const env = {
    ...UNSET,
    ...parseEnv(readIfPresent(join(account, '.env')) ?? ''),
    ...job.env,
    ...(job.key && { GEMINI_API_KEY: job.key }),
    ...(job.spec.baseUrl && { GOOGLE_GEMINI_BASE_URL: job.spec.baseUrl }),
  };
  const usesKey = Boolean(job.key || job.env.GEMINI_API_KEY);
  writeFileSync(join(own, 'settings.json'), JSON.stringify(settingsOf(settings, usesKey)));
  return { home, env, loginFiles: present.map((name) => join(account, name)) };
}

function settingsOf(own: Settings, usesKey: boolean): object {
  return {
    security: {
      auth: usesKey ? { selectedType: 'gemini-api-key' } : own.security?.auth,
      folderTrust: { enabled: true },
    },
    model: { name: own.model?.name },
    general: { maxAttempts: own.general?.maxAttempts ?? ATTEMPTS, enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    experimental: { enableAgents: false },
    context: { includeDirectoryTree: false },
    advanced: { ignoreLocalEnv: true },
  };
}
