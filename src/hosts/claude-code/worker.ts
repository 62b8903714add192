import { existsSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { claudeConfigFolder } from '../../system/claude-settings.js';
import { userHome } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { type AgentJob, type HeadlessAgent, type Launch, systemPrompt } from '../headless.js';
import { readWorkerLog } from './worker-log.js';
import { addressIn, settingsOf } from './worker-settings.js';
import { readStream } from './worker-stream.js';

const TOOLS = { edit: ['Read', 'Edit', 'Write', 'Bash'], read: ['Read', 'Grep', 'Glob'], none: [] };
/** By itself Claude Code would try a failing API for three minutes. */
const RETRIES = '4';

export const claudeCodeWorker: HeadlessAgent = {
  program: 'claude',
  package: '@anthropic-ai/claude-code',
  ownAccount: (env) => resolve(claudeConfigFolder(env)),
  keyVariable: 'ANTHROPIC_API_KEY',
  preferences: /^(DISABLE_(TELEMETRY|ERROR_REPORTING)|DO_NOT_TRACK|CLAUDE_CODE_MAX_(RETRIES|OUTPUT_TOKENS))$/,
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
  const isDefaultFolder = !(job.ownEnv ?? env).CLAUDE_CONFIG_DIR && account === join(userHome(env), '.claude');
  return {
    args: [
      ...['--print', '--input-format=stream-json', '--output-format=stream-json', '--verbose'],
      ...['--safe-mode', '--setting-sources=', '--strict-mcp-config', `--settings=${settingsFile}`],
      `--permission-mode=${order.access === 'edit' ? 'acceptEdits' : 'dontAsk'}`,
      `--system-prompt=${systemPrompt(order.access)}`,
      `--tools=${[...tools].join(',')}`,
      ...(job.root === order.cwd ? [] : [`--add-dir=${job.root}`]),
      ...(spec.model ? [`--model=${spec.model}`] : []),
      ...(order.resume ? [`--resume=${order.resume}`] : []),
      ...(order.budgetUsd === undefined ? [] : [`--max-budget-usd=${Math.max(order.budgetUsd, 1e-6)}`]),
    ],
    // Without `client_composed`, Claude Code attaches the file that an `@path` names, and runs a leading `/command`.
    input: `${JSON.stringify({ type: 'user', message: { role: 'user', content: order.brief }, client_composed: true })}\n`,
    env: {
      CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
      CLAUDE_CONFIG_DIR: isDefaultFolder ? undefined : account,
      CLAUDE_CODE_MAX_RETRIES: env.CLAUDE_CODE_MAX_RETRIES ?? RETRIES,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_TMPDIR: scratch,
    },
    accountEnv: settings.env,
    baseUrl: addressIn({ ...env, ...settings.env }),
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
        effort: log?.effort,
      };
    },
  };
}
