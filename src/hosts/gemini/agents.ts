import { join } from 'node:path';
import { effortOf } from '../../core/effort.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import type { Environment } from '../../system/home.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import { readAgentFile } from '../agent-file.js';
import { effortIn } from './effort.js';
import { geminiFolder, readSettings } from './settings.js';

export interface Agent {
  /** Null when it takes the main agent's. */
  model: string | null;
  /** Set in the settings, if anywhere. */
  effort?: string;
  /** Gemini CLI loads a project's agent only once the user has accepted it, so none of those is a safe place to send work. */
  isUsers: boolean;
}

/** They have no instructions of the user's, so any agent may stand in for them. */
const BUILT_IN = ['generalist', 'codebase_investigator'];
const ADMIN_FOLDERS = ['/etc/gemini-cli', '/Library/Application Support/GeminiCli'];

/** The agents defined in files or given a model in settings, by name. */
export function readAgents(project: string, env: Environment): Map<string, Agent> {
  const folders = [...new Set([geminiFolder(env), join(project, '.gemini')])];
  const agents = new Map<string, Agent>();
  for (const folder of folders) {
    for (const file of listFolder(join(folder, 'agents')).filter((path) => path.endsWith('.md'))) {
      const { name, model = 'inherit' } = readAgentFile(readIfPresent(file) ?? '');
      if (name) agents.set(name, { model: model === 'inherit' ? null : model, isUsers: folder === folders[0] });
    }
  }
  const settings = folders.map(readSettings);
  for (const [name, override] of settings.flatMap((each) => Object.entries(each.agents?.overrides ?? {}))) {
    const model = override?.modelConfig?.model;
    if (override?.enabled === false) agents.delete(name);
    else if (model) agents.set(name, { isUsers: false, ...agents.get(name), model });
  }
  // A project's list takes the place of the user's.
  const overrides = settings.map((each) => each.modelConfigs?.customOverrides).findLast(Array.isArray) ?? [];
  for (const [name, agent] of agents) agent.effort = effortIn(overrides, name);
  return agents;
}

/** Of the agent that `init` writes for a model, an effort or both. */
export function ownAgentName(model: string | null | undefined, effort?: string | null): string {
  return `waybill-${[model, effort]
    .filter(Boolean)
    .join('-')
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')}`;
}

/** Whether a rule in Gemini CLI's own policies names the generalist. It would not hold for an agent of another name. */
export function restrictsGeneralist(project: string, env: Environment): boolean {
  return [geminiFolder(env), join(project, '.gemini'), ...ADMIN_FOLDERS]
    .flatMap((folder) => listFolder(join(folder, 'policies')))
    .some((file) => file.endsWith('.toml') && /^[^#\n]*\bgeneralist\b/m.test(readIfPresent(file) ?? ''));
}

/**
 * A call names no model or effort, so work moves to another only by moving to another agent: the `<role>-<worker>` copy of
 * the one that was called or, for a built-in role, the agent named after the worker. Waybill's own agents have every
 * tool, so they stand in only for the generalist and for one another.
 */
export function standIn(
  agents: Map<string, Agent>,
  role: string,
  worker: string,
  spec: WorkerSpec,
): string | undefined {
  const called = agents.get(role);
  const [model, effort] = [spec.model ?? called?.model ?? null, effortOf(spec)];
  const isGeneral = role === 'generalist' || role === ownAgentName(called?.model, called?.effort);
  const names = [
    `${role}-${worker}`,
    ...(BUILT_IN.includes(role) ? [worker] : []),
    ...(isGeneral ? [ownAgentName(model, effort)] : []),
  ];
  return names.find((name) => {
    const agent = agents.get(name);
    return agent?.isUsers && agent.model === model && (!effort || agent.effort === effort);
  });
}
