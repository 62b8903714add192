import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'jsonc-parser';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { userHome } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import { commandPrefixes } from '../command-prefixes.js';
import { type AgentJob, type HeadlessAgent, type Launch, systemPrompt } from '../headless.js';
import { readWorkerLog } from './worker-log.js';
import { readStream } from './worker-stream.js';

interface Settings {
  env?: Record<string, string>;
  permissions?: { allow?: string[]; deny?: string[] };
}

const TOOLS = { edit: ['Read', 'Edit', 'Write', 'Bash'], read: ['Read', 'Grep', 'Glob'], none: [] };
/** All that a worker takes from its account's settings, besides `env` and the rules that deny. */
const LOGIN_SETTINGS = /^(apiKeyHelper|model|modelOverrides|(aws|gcp)(AuthRefresh|CredentialExport)|forceLogin\w+)$/;
/** By itself Claude Code would try a failing API for three minutes. */
const RETRIES = '4';

export const claudeCodeWorker: HeadlessAgent = {
  program: 'claude',
  package: '@anthropic-ai/claude-code',
  ownAccount: (env) => resolve(claudeConfigFolder(env)),
  keyVariable: 'ANTHROPIC_API_KEY',
  preferences: /^(DISABLE_(TELEMETRY|ERROR_REPORTING)|DO_NOT_TRACK|CLAUDE_CODE_MAX_(RETRIES|OUTPUT_TOKENS))$/,
  routing:
    /^(CLAUDE_CONFIG_DIR|ANTHROPIC_(BASE_URL|DEFAULT_\w+_MODEL|VERTEX_PROJECT_ID)|CLAUDE_CODE_USE_\w+|AWS_(REGION|PROFILE)|CLOUD_ML_REGION)$/,
  launch,
};

function launch(job: AgentJob): Launch {
  const { spec, order, env, account, scratch } = job;
  const settings = settingsOf(job);
  const settingsFile = join(scratch, 'settings.json');
  writeFileSync(settingsFile, JSON.stringify(settings), { mode: 0o600 });
  const granted = order.access === 'edit' ? (spec.tools ?? []) : [];
  const tools = new Set([...TOOLS[order.access], ...granted.map((rule) => rule.replace(/\(.*/s, ''))]);
  // Naming even the default folder would make Claude Code look elsewhere for its login.
  const isDefaultFolder = !env.CLAUDE_CONFIG_DIR && account === join(userHome(env), '.claude');
  return {
    args: [
      ...['--print', '--output-format=stream-json', '--verbose'],
      ...['--safe-mode', '--setting-sources=', '--strict-mcp-config', `--settings=${settingsFile}`],
      `--permission-mode=${order.access === 'edit' ? 'acceptEdits' : 'dontAsk'}`,
      `--system-prompt=${systemPrompt(order.access)}`,
      `--tools=${[...tools].join(',')}`,
      ...(job.root === order.cwd ? [] : [`--add-dir=${job.root}`]),
      ...(spec.model ? [`--model=${spec.model}`] : []),
      ...(order.resume ? [`--resume=${order.resume}`] : []),
      ...(order.budgetUsd === undefined ? [] : [`--max-budget-usd=${Math.max(order.budgetUsd, 1e-6)}`]),
    ],
    env: {
      CLAUDE_CONFIG_DIR: isDefaultFolder ? undefined : account,
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? RETRIES,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_TMPDIR: scratch,
    },
    accountEnv: settings.env,
    baseUrl: settings.env?.ANTHROPIC_BASE_URL ?? env.ANTHROPIC_BASE_URL ?? null,
    needs: {
      write: [account],
      keep: ['settings.json', '.claude.json', 'CLAUDE.md', 'hooks', 'plugins', 'agents', 'skills', 'commands'].map(
        (name) => join(account, name),
      ),
      vendorHosts: ['api.anthropic.com', 'platform.claude.com'],
    },
    read(output) {
      const turn = readStream(output, order.access);
      const transcript = listFolder(join(account, 'projects'))
        .map((project) => join(project, `${turn.conversation}.jsonl`))
        .find(existsSync);
      const log = transcript ? readWorkerLog(transcript) : null;
      return {
        ...turn,
        conversation: log && turn.conversation,
        logs: transcript ? [transcript] : [],
        toolLog: log?.toolLog ?? null,
        responses: log?.responses ?? null,
      };
    },
  };
}

/** The account's own allow rules stay out: they were given for sessions that a person watches. */
function settingsOf({ spec, order, account, key }: AgentJob): Settings & Record<string, unknown> {
  const own: Settings = parse(readIfPresent(join(account, 'settings.json')) ?? '') ?? {};
  const commands = commandPrefixes(order.commands).flatMap((prefix) => [`Bash(${prefix})`, `Bash(${prefix} *)`]);
  const allow = order.access === 'edit' ? [...commands, ...(spec.tools ?? [])] : [];
  return {
    ...Object.fromEntries(Object.entries(own).filter(([name]) => LOGIN_SETTINGS.test(name))),
    env: {
      ...own.env,
      ...(spec.baseUrl && { ANTHROPIC_BASE_URL: spec.baseUrl.replace(/(\/v1)?\/?$/, '') }),
      // Servers differ in which of the two headers they read.
      ...(key && { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key }),
    },
    permissions: { deny: own.permissions?.deny ?? [], allow },
    disableAllHooks: true,
  };
}
