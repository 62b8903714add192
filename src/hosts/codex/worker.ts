import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { globSync } from 'tinyglobby';
import { effortOf } from '../../core/effort.js';
import type { Ending } from '../../core/worker.js';
import { userHome } from '../../system/home.js';
import { recordsIn } from '../../system/json-lines.js';
import type { ProcessResult } from '../../system/process.js';
import { ancestorsInProject } from '../../system/project.js';
import {
  type AgentJob,
  crashOf,
  endingOf,
  type HeadlessAgent,
  type Launch,
  systemPrompt,
  type Turn,
} from '../headless.js';
import { codexHome } from './config.js';
import { quotaOfLog } from './quota.js';
import { endingOfFailure, readWorkerLog, rolloutOf } from './worker-log.js';
import { loginOf } from './worker-login.js';

interface StreamEvent {
  type?: string;
  thread_id?: string;
  error?: { message?: string };
  item?: { type?: string; text?: string };
}

/** `unbounded_connection_retries` would wait for ever on a server that is down. */
const UNUSED_FEATURES = [
  'hooks',
  'plugins',
  'apps',
  'goals',
  'sleep_tool',
  'view_image',
  'image_generation',
  'shell_snapshot',
  'unbounded_connection_retries',
];

const SKILL_DEPTH = 7;

export const codexWorker: HeadlessAgent = {
  program: 'codex',
  package: '@openai/codex',
  ownAccount: codexHome,
  keyVariable: 'CODEX_API_KEY',
  preferences: /^CODEX_CA_CERTIFICATE$/,
  launch,
};

function launch(job: AgentJob): Launch {
  const { spec, order, account, root } = job;
  const login = loginOf(job);
  const profile = profileOf(job);
  const overrides = Object.entries({ ...login.config, ...configOf(job), ...profile });
  // Codex's own sandbox does not work inside Waybill's, which then holds the same line.
  const ownSandbox = order.access === 'edit' ? 'workspace-write' : 'read-only';
  return {
    args: [
      ...['exec', '--json', '--skip-git-repo-check', '--ignore-user-config', '--ignore-rules'],
      ...(profile ? [] : [`--sandbox=${spec.sandbox ? 'danger-full-access' : ownSandbox}`]),
      ...(root === order.cwd || order.access !== 'edit' ? [] : [`--add-dir=${root}`]),
      ...(spec.model ? [`--model=${spec.model}`] : []),
      ...overrides.map(([name, value]) => `--config=${name}=${inlineToml(value)}`),
      ...(order.resume ? ['resume', order.resume] : []),
      '-',
    ],
    input: order.brief,
    env: { ...login.env, CODEX_HOME: account },
    baseUrl: login.baseUrl,
    needs: {
      write: [account],
      keep: ['config.toml', 'hooks.json', 'AGENTS.md', 'rules', 'skills', 'plugins'].map((name) => join(account, name)),
      vendorHosts: ['api.openai.com', 'auth.openai.com', 'chatgpt.com'],
    },
    read: (output) => readTurn(output, job),
  };
}

function configOf(job: AgentJob): Record<string, unknown> {
  const { spec, order, scratch } = job;
  const granted = order.access === 'edit' ? (spec.tools ?? []) : [];
  const features = granted.filter((name) => !['web_search', 'network_access'].includes(name));
  const effort = effortOf(spec);
  const instructions = join(scratch, 'instructions.md');
  writeFileSync(instructions, systemPrompt(order.access));
  return {
    approval_policy: 'never',
    ...(effort && { model_reasoning_effort: effort }),
    model_instructions_file: instructions,
    project_doc_max_bytes: 0,
    web_search: granted.includes('web_search') ? 'live' : 'disabled',
    'agents.enabled': false,
    'analytics.enabled': false,
    'skills.include_instructions': false,
    'skills.bundled.enabled': false,
    'skills.config': skillFiles(job).map((path) => ({ path, enabled: false })),
    // Other workers' trees may lie under the shared temporary folder.
    'sandbox_workspace_write.exclude_slash_tmp': true,
    'sandbox_workspace_write.network_access': granted.includes('network_access'),
    'shell_environment_policy.exclude': ['WAYBILL_PROVIDER_*'],
    ...Object.fromEntries(UNUSED_FEATURES.map((name) => [`features.${name}`, false])),
    ...(order.access === 'none' && { 'features.shell_tool': false }),
    ...Object.fromEntries(features.map((name) => [`features.${name}`, true])),
  };
}

/** A `$name` in the brief would attach the skill of that name, and skills can be turned off only one by one. */
function skillFiles({ order, account, env }: AgentJob): string[] {
  const ofProject = ancestorsInProject(order.cwd).flatMap((folder) => [
    join(folder, '.agents'),
    join(folder, '.codex'),
  ]);
  return [account, join(userHome(env), '.agents'), '/etc/codex', ...ofProject].flatMap((folder) =>
    globSync('**/SKILL.md', { cwd: join(folder, 'skills'), absolute: true, deep: SKILL_DEPTH }),
  );
}

/** Only a permission profile can deny a path. It takes the place of `--sandbox`, and grants the same. */
function profileOf({ spec, order, deniedPaths }: AgentJob): Record<string, unknown> | null {
  if (spec.sandbox || order.access === 'none' || deniedPaths().length === 0) return null;
  const denied = Object.fromEntries(deniedPaths().map((path) => [path, 'deny']));
  const edits = order.access === 'edit';
  return {
    default_permissions: 'waybill',
    'permissions.waybill': {
      extends: edits ? ':workspace' : ':read-only',
      filesystem: { ':slash_tmp': 'read', ...denied },
      network: { enabled: edits && (spec.tools?.includes('network_access') ?? false) },
    },
  };
}

function inlineToml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineToml).join(',')}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([name, each]) => `${JSON.stringify(name)}=${inlineToml(each)}`).join(',')}}`;
}

function readTurn(output: ProcessResult, { account, order }: AgentJob): Turn {
  const events = recordsIn<StreamEvent>(output.stdout);
  const thread = events.find(({ type }) => type === 'thread.started')?.thread_id;
  const file = thread && rolloutOf(account, thread);
  const log = file ? readWorkerLog(file) : null;
  // Events of type `error` are only retries and warnings.
  const last = events.findLast(({ type }) => type === 'turn.completed' || type === 'turn.failed');
  const lastItem = events.findLast(({ item }) => item && item.type !== 'error' && item.type !== 'reasoning')?.item;
  const answer = lastItem?.type === 'agent_message' ? (lastItem.text ?? '') : '';
  let ending: Ending = last ? endingOf(answer) : crashOf({ ...output, stdout: '' });
  if (last?.type === 'turn.failed') ending = endingOfFailure(last.error?.message ?? 'Codex reported a failure');
  // A reader that is refused an edit has lost nothing that it was meant to have.
  const refused = log?.refused.filter((why) => order.access === 'edit' || why.startsWith('bwrap')) ?? [];
  return {
    ending,
    answer,
    logs: file ? [file] : [],
    quota: file ? quotaOfLog(file) : [],
    toolLog: log?.toolLog ?? null,
    responses: log?.responses ?? null,
    effort: log?.effort,
    conversation: log && thread ? thread : null,
    stoppedBy: log?.didWork ? [] : refused.map((why) => `a tool ("${why}")`),
  };
}
