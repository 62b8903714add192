import { existsSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseEnv } from 'node:util';
import { effortOf } from '../../core/effort.js';
import type { Environment } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { realPath } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { type AgentJob, variablesLike } from '../headless.js';
import { effortOverrides } from './effort.js';
import { readSettings, type Settings } from './settings.js';

interface Home {
  home: string;
  loginFiles: string[];
  env: Environment;
  baseUrl: string | null;
  /** Goes before the brief. */
  briefCommand: string;
}

/** Set, if only to nothing, so that no `.env` in or above the project can put its own in their place. */
const UNSET = { GEMINI_API_KEY: '', GOOGLE_API_KEY: '', GOOGLE_GEMINI_BASE_URL: '', GOOGLE_VERTEX_BASE_URL: '' };
const ROUTING =
  /^(GOOGLE_((GEMINI|VERTEX)_BASE_URL|GENAI_\w+|CLOUD_(PROJECT(_ID)?|QUOTA_PROJECT|LOCATION|UNIVERSE_DOMAIN))|GEMINI_(MODEL|CLI_CUSTOM_HEADERS|API_KEY_AUTH_MECHANISM|DEFAULT_AUTH_TYPE|CLI_USE_COMPUTE_ADC)|CODE_ASSIST_\w+|GCE_METADATA_\w+|METADATA_SERVER_DETECTION)$/;
/** Where Google's credentials are. A login by API key has no use for them. */
const CREDENTIAL_FILES = /^(GOOGLE_APPLICATION_CREDENTIALS|CLOUDSDK_CONFIG)$/;
/**
 * In a plain prompt, Gemini CLI replaces a word such as `@Before` with a file whose name is like it, and attaches that
 * file. The text after a custom command is passed on as written.
 */
const BRIEF_COMMAND = 'waybill-task';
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
  const auth = job.key || job.env.GEMINI_API_KEY ? { selectedType: 'gemini-api-key' } : settings.security?.auth;
  const login = (auth as { selectedType?: string } | undefined)?.selectedType;
  const env: Environment = {
    ...UNSET,
    ...parseEnv(readIfPresent(join(account, '.env')) ?? ''),
    ...variablesLike(ROUTING, job.ownEnv),
    ...(login !== 'gemini-api-key' && variablesLike(CREDENTIAL_FILES, job.ownEnv)),
    ...job.env,
    ...(job.key && { GEMINI_API_KEY: job.key }),
    ...(job.spec.baseUrl && { GOOGLE_GEMINI_BASE_URL: job.spec.baseUrl }),
  };
  const isVertex = login ? login === 'vertex-ai' : env.GOOGLE_GENAI_USE_VERTEXAI === 'true';
  writeFileSync(join(own, 'settings.json'), JSON.stringify(settingsOf(job, settings, auth)));
  mkdirSync(join(own, 'commands'), { recursive: true });
  writeFileSync(join(own, 'commands', `${BRIEF_COMMAND}.toml`), 'prompt = "Your task follows."');
  return {
    home,
    env,
    baseUrl: (isVertex ? env.GOOGLE_VERTEX_BASE_URL : env.GOOGLE_GEMINI_BASE_URL) || null,
    briefCommand: `/${BRIEF_COMMAND}`,
    loginFiles: present.map((name) => join(account, name)),
  };
}

/** Lists what the worker may not read. Returns the file's path from the worker's folder, which is how Gemini CLI takes it. */
function writeIgnoreFile({ order, scratch, deniedPaths }: AgentJob): string {
  const file = join(scratch, 'denied');
  const cwd = realPath(order.cwd);
  const paths = order.access === 'none' ? [] : deniedPaths().map((path) => relative(cwd, path));
  const patterns = paths
    .filter((path) => !path.startsWith('../'))
    .map((path) => `/${path.replace(/[\\*?[\]]/g, '\\$&')}`);
  writeFileSync(file, patterns.join('\n'));
  return relative(cwd, file);
}

function settingsOf(job: AgentJob, own: Settings, auth: object | undefined): object {
  const effort = effortOf(job.spec);
  return {
    security: {
      auth,
      folderTrust: { enabled: true },
    },
    model: { name: own.model?.name },
    ...(effort && { modelConfigs: { customOverrides: effortOverrides(effort) } }),
    general: { maxAttempts: own.general?.maxAttempts ?? ATTEMPTS, enableAutoUpdate: false },
    privacy: { usageStatisticsEnabled: false },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    experimental: { enableAgents: false },
    context: { includeDirectoryTree: false, fileFiltering: { customIgnoreFilePaths: [writeIgnoreFile(job)] } },
    advanced: { ignoreLocalEnv: true },
  };
}
