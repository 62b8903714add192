import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Ending } from '../../core/worker.js';
import { recordsIn } from '../../system/json-lines.js';
import type { ProcessResult } from '../../system/process.js';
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

export const codexWorker: HeadlessAgent = {
  program: 'codex',
  package: '@openai/codex',
  ownAccount: codexHome,
  keyVariable: 'CODEX_API_KEY',
  preferences: /^CODEX_CA_CERTIFICATE$/,
  routing: /^OPENAI_(ORGANIZATION|PROJECT)$/,
  launch,
};

function launch(job: AgentJob): Launch {
  const { spec, order, account, root } = job;
  const login = loginOf(job);
  const overrides = Object.entries({ ...login.config, ...configOf(job) });
  // Codex's own sandbox does not work inside Waybill's, which then holds the same line.
  const ownSandbox = order.access === 'edit' ? 'workspace-write' : 'read-only';
  return {
    args: [
      ...['exec', '--json', '--skip-git-repo-check', '--ignore-user-config', '--ignore-rules'],
      `--sandbox=${spec.sandbox ? 'danger-full-access' : ownSandbox}`,
      ...(root === order.cwd || order.access !== 'edit' ? [] : [`--add-dir=${root}`]),
      ...(spec.model ? [`--model=${spec.model}`] : []),
      ...overrides.map(([name, value]) => `--config=${name}=${inlineToml(value)}`),
      ...(order.resume ? ['resume', order.resume] : []),
      '-',
    ],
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

function configOf({ spec, order, scratch }: AgentJob): Record<string, unknown> {
  const granted = order.access === 'edit' ? (spec.tools ?? []) : [];
  const features = granted.filter((name) => !['web_search', 'network_access'].includes(name));
  const instructions = join(scratch, 'instructions.md');
  writeFileSync(instructions, systemPrompt(order.access));
  return {
    approval_policy: 'never',
    model_instructions_file: instructions,
    project_doc_max_bytes: 0,
    web_search: granted.includes('web_search') ? 'live' : 'disabled',
    'agents.enabled': false,
    'analytics.enabled': false,
    'skills.include_instructions': false,
    // Other workers' trees may lie under the shared temporary folder.
    'sandbox_workspace_write.exclude_slash_tmp': true,
    'sandbox_workspace_write.network_access': granted.includes('network_access'),
    'shell_environment_policy.exclude': ['WAYBILL_PROVIDER_*'],
    ...Object.fromEntries(UNUSED_FEATURES.map((name) => [`features.${name}`, false])),
    ...(order.access === 'none' && { 'features.shell_tool': false }),
    ...Object.fromEntries(features.map((name) => [`features.${name}`, true])),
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
    toolLog: log?.toolLog ?? null,
    responses: log?.responses ?? null,
    conversation: log && thread ? thread : null,
    stoppedBy: log?.didWork ? [] : refused.map((why) => `a tool ("${why}")`),
  };
}
