import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Call } from '../../dispatch/subagent/call.js';
import { claudeConfigFolder, MANAGED_FOLDER } from '../../system/claude-settings.js';
import type { Environment } from '../../system/home.js';
import { ancestorsInProject } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { readAgentFile } from '../agent-file.js';
import { isWorkflowCall, type Payload, textField } from './hook-payload.js';
import { flagJson, flagValues, forcedEffort, forcedModel } from './settings.js';

/** Agents that name no model: the host's own, as observed, and those of Waybill's plugin. */
const INHERITING = [
  'general-purpose',
  'Explore',
  'Plan',
  'claude',
  'workflow-subagent',
  'waybill:waybill-executor',
  'waybill:waybill-reviewer',
];

interface Definition {
  model?: string;
  effort?: string | number;
}

/**
 * The model and the effort that a call would run on with no gate, by Claude Code's own order of precedence. It is unknown for an agent
 * whose definition can't be found, as one from the Agent SDK: a guess could make `atMost` raise it.
 */
export function askedModel(
  payload: Payload,
  role: string,
  project: string,
  env: Environment,
): Pick<Call, 'model' | 'modelNamed' | 'modelPinned' | 'controllerModel' | 'effort' | 'effortPinned'> {
  const controllerModel = payload.model ?? null;
  const callers = payload.effort?.level ?? null;
  if (role === 'fork') return { model: controllerModel, modelNamed: false, controllerModel, effort: callers };
  const real = (model: string | undefined): string | undefined =>
    model === 'inherit' ? undefined : model || undefined;
  const definition = definitionOf(role, project, env);
  const written = textField(payload, 'model') ?? definition?.model;
  const named = real(written);
  const unnamed = (written ? undefined : real(env.CLAUDE_CODE_SUBAGENT_MODEL)) ?? controllerModel;
  const pinnedEffort = real(definition?.effort?.toString());
  return {
    model: overridingModel(payload, env)?.model ?? named ?? (definition || written ? unnamed : null),
    modelNamed: named !== undefined,
    modelPinned: real(definition?.model) !== undefined,
    controllerModel,
    effort: forcedEffort(env) ?? textField(payload, 'effort') ?? pinnedEffort ?? (definition ? callers : null),
    effortPinned: pinnedEffort !== undefined,
  };
}

/** The model that a variable gives every subagent, or every agent of a workflow, whatever its call says. */
export function overridingModel(payload: Payload, env: Environment): { model: string; by: string } | undefined {
  const ofAll = forcedModel(env);
  if (ofAll) return { model: ofAll, by: 'CLAUDE_CODE_SUBAGENT_MODEL_FORCE' };
  const by = 'CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL';
  const model = payload.hook_event_name === 'PreToolUse' && isWorkflowCall(payload.tool_use_id) && env[by];
  return model && model !== 'inherit' ? { model, by } : undefined;
}

function definitionOf(role: string, project: string, env: Environment): Definition | undefined {
  const [plugin = '', ...rest] = role.split(':');
  const name = rest.at(-1) ?? role;
  const flagged = flagJson<Record<string, Definition>>(env, '--agents', project);
  const projects = [...ancestorsInProject(project), ...flagValues(env, '--add-dir')];
  const homes =
    rest.length > 0
      ? pluginFolders(plugin, env)
      : [...projects.map((folder) => join(folder, '.claude')), claudeConfigFolder(env)];
  return (
    inAgentFiles([join(MANAGED_FOLDER, '.claude')], role) ??
    (Object.hasOwn(flagged, role) ? flagged[role] : undefined) ??
    inAgentFiles(homes, name) ??
    (INHERITING.includes(role) ? {} : undefined)
  );
}

function inAgentFiles(homes: readonly string[], name: string): Definition | undefined {
  for (const folder of homes.map((home) => join(home, 'agents')).filter(existsSync)) {
    const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) => path.endsWith('.md'));
    for (const file of files) {
      const agent = readAgentFile(readIfPresent(join(folder, file)) ?? '');
      if (agent.name === name) return agent;
    }
  }
  return undefined;
}

function pluginFolders(plugin: string, env: Environment): string[] {
  const list = readIfPresent(join(claudeConfigFolder(env), 'plugins/installed_plugins.json'));
  const installed: Record<string, { installPath?: string }[]> = JSON.parse(list ?? '{}').plugins ?? {};
  return Object.entries(installed).flatMap(([id, installs]) =>
    id.startsWith(`${plugin}@`) ? [installs].flat().flatMap(({ installPath }) => installPath ?? []) : [],
  );
}
