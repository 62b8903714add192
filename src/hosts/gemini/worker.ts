import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { stringify } from 'smol-toml';
import type { Ending } from '../../core/worker.js';
import { recordsIn } from '../../system/json-lines.js';
import { listFolder } from '../../system/list-folder.js';
import type { ProcessResult } from '../../system/process.js';
import { isInside, realPath } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { commandPrefixes } from '../command-prefixes.js';
import {
  type AgentJob,
  crashOf,
  endingOf,
  type HeadlessAgent,
  type Launch,
  systemPrompt,
  type Turn,
} from '../headless.js';
import { geminiFolder } from './settings.js';
import { prepareHome } from './worker-home.js';
import { EDIT_TOOLS, readWorkerLog, resultOf, SHELL_TOOL, type ToolCall } from './worker-log.js';

interface StreamEvent {
  type?: string;
  status?: string;
  message?: string;
  error?: { type?: string; message?: string };
}

const READ_TOOLS = ['read_file', 'list_directory', 'glob', 'grep_search'];
const TOOLS = { edit: [...READ_TOOLS, ...EDIT_TOOLS], read: READ_TOOLS, none: [] };

export const geminiWorker: HeadlessAgent = {
  program: 'gemini',
  package: '@google/gemini-cli',
  ownAccount: geminiFolder,
  keyVariable: 'GEMINI_API_KEY',
  preferences: /^GEMINI_CLI_SYSTEM_(SETTINGS|DEFAULTS)_PATH$/,
  launch,
};

function launch(job: AgentJob): Launch {
  const { spec, order, scratch } = job;
  const conversation = order.resume ?? randomUUID();
  const { home, loginFiles, env, baseUrl, briefCommand } = prepareHome(job, conversation);
  const policy = join(scratch, 'policy.toml');
  const system = join(scratch, 'system.md');
  const telemetry = join(scratch, 'telemetry.json');
  writeFileSync(policy, policyOf(job));
  writeFileSync(system, systemPrompt(order.access));
  return {
    args: [
      ...[
        '--output-format=stream-json',
        '--skip-trust',
        `--policy=${policy}`,
        '--allowed-mcp-server-names=waybill-none',
      ],
      order.resume ? `--resume=${conversation}` : `--session-id=${conversation}`,
      ...(job.root === order.cwd ? [] : [`--include-directories=${job.root}`]),
      ...(spec.model ? [`--model=${spec.model}`] : []),
    ],
    input: `${briefCommand}\n${order.brief}`,
    env: {
      ...env,
      GEMINI_CLI_HOME: home,
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GEMINI_SYSTEM_MD: system,
      // Neither the output nor the chat log shows that an answer was cut off. This local file does.
      GEMINI_TELEMETRY_ENABLED: 'true',
      GEMINI_TELEMETRY_TARGET: 'local',
      GEMINI_TELEMETRY_OUTFILE: telemetry,
      GEMINI_TELEMETRY_LOG_PROMPTS: 'false',
    },
    baseUrl,
    needs: {
      write: [home, ...loginFiles],
      keep: [join(home, '.gemini/settings.json')],
      vendorHosts: ['generativelanguage', 'cloudcode-pa', 'oauth2'].map((name) => `${name}.googleapis.com`),
    },
    read: (output) => {
      const turn = readTurn(output, job, home, telemetry);
      return { ...turn, conversation: turn.toolLog && conversation };
    },
  };
}

/** Plan mode can be left by the model itself. A policy that denies all but a list can't. */
function policyOf(job: AgentJob): string {
  const { spec, order } = job;
  const granted = order.access === 'edit' ? (spec.tools ?? []) : [];
  const grantedCommands = granted.flatMap((tool) => /^run_shell_command\((.+)\)$/.exec(tool)?.[1] ?? []);
  const prefixes = order.access === 'edit' ? [...commandPrefixes(order.commands), ...grantedCommands] : [];
  const toolName = [...TOOLS[order.access], ...granted.filter((tool) => !tool.includes('('))];
  const commandPrefix = prefixes.flatMap((prefix) => [prefix, `! ${prefix}`]);
  const allow = { decision: 'allow', priority: 950 };
  return stringify({
    rule: [
      { toolName: '*', decision: 'deny', priority: 900 },
      ...(toolName.length > 0 ? [{ toolName, ...allow }] : []),
      ...(commandPrefix.length > 0 ? [{ toolName: SHELL_TOOL, commandPrefix, ...allow }] : []),
      ...denialsOf(job).map((rule) => ({ ...rule, decision: 'deny', priority: 990 })),
    ],
  });
}

/**
 * The home's ignore file keeps `read_file` from the denied files in the worker's folder. Those elsewhere in the tree are
 * known by name. The search tool can't be made to skip any of them, so it goes.
 */
function denialsOf({ order, root, deniedPaths }: AgentJob): object[] {
  const inTree = order.access === 'none' ? [] : deniedPaths().filter((path) => isInside(realPath(root), root, path));
  if (inTree.length === 0) return [];
  const names = inTree
    .filter((path) => !isInside(realPath(order.cwd), root, path))
    .map((path) =>
      JSON.stringify(basename(path))
        .slice(1, -1)
        .replace(/[^\w ]/g, '\\$&'),
    );
  return [
    { toolName: ['grep_search', 'read_many_files'] },
    ...[...new Set(names)].map((name) => ({ toolName: 'read_file', argsPattern: `"file_path":"[^"]*/${name}["/]` })),
  ];
}

function readTurn(
  output: ProcessResult,
  { order }: AgentJob,
  home: string,
  telemetry: string,
): Omit<Turn, 'conversation'> {
  const chats = listFolder(join(home, '.gemini/tmp')).flatMap((project) => listFolder(join(project, 'chats')));
  const logs = chats.flatMap((file) => readWorkerLog(file, order.cwd) ?? []);
  // A resumed session also leaves a second, empty file.
  const [log] = logs.sort((one, other) => other.toolLog.shown.length - one.toolLog.shown.length);
  // The stream joins a broken try to its retry, so the answer comes from the log.
  const answer = log?.answer ?? '';
  const reasons = readIfPresent(telemetry)?.matchAll(/"finish_reasons": \[\s*"(\w+)"/g) ?? [];
  return {
    ending: endingOfTurn(output, answer, [...reasons].at(-1)?.[1]),
    answer,
    logs: chats,
    toolLog: log?.toolLog ?? null,
    responses: log?.responses ?? null,
    stoppedBy: order.access === 'edit' ? stoppedBy(log?.latestCalls ?? []) : [],
  };
}

/** The exit code is 0 after some errors, so only the last event counts. */
function endingOfTurn(output: ProcessResult, answer: string, finishReason: string | undefined): Ending {
  const events = recordsIn<StreamEvent>(output.stdout);
  const result = events.findLast(({ type }) => type === 'result');
  if (!result) return crashOf({ ...output, stdout: '' });
  if (finishReason === 'length') return { kind: 'cut-off', why: 'it reached its output limit' };
  if (finishReason === 'content_filter') return { kind: 'blocked', why: 'the model refused the task' };
  if (result.status === 'success') return endingOf(answer);
  const why =
    result.error?.message ?? events.findLast(({ type }) => type === 'error')?.message ?? 'Gemini CLI reported an error';
  if (result.error?.type === 'FatalTurnLimitedError') return { kind: 'cut-off', why };
  return { kind: /empty response/.test(why) ? 'empty' : 'blocked', why };
}

function stoppedBy(calls: ToolCall[]): string[] {
  if (calls.some(({ name = '', status }) => status === 'success' && !READ_TOOLS.includes(name))) return [];
  return calls
    .filter(
      (call) =>
        call.status === 'error' && /denied by policy|^Tool "\w+" not found|not in workspace/i.test(resultOf(call)),
    )
    .map(({ name = '', args }) => (name === SHELL_TOOL ? `\`${args?.command}\`` : name));
}
