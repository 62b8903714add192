import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Environment, userHome } from '../../system/home.js';
import { readIfPresent } from '../../system/read-text.js';
import { readAgentFile } from '../agent-file.js';
import { type Payload, textField } from './hook-payload.js';

export function configFolder(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(userHome(env), '.claude');
}

/** The model that a call would run on with no gate, by Claude Code's own order of precedence. */
export function askedModel(
  payload: Payload,
  role: string,
  project: string,
  env: Environment,
): { model: string | null; modelNamed: boolean } {
  const real = (model: string | undefined): string | undefined =>
    model === 'inherit' ? undefined : model || undefined;
  const setting = real(env.CLAUDE_CODE_SUBAGENT_MODEL);
  if (role === 'fork') return { model: payload.model ?? null, modelNamed: false };
  const written = textField(payload, 'model') ?? modelInAgentFile(role, project, env);
  const named = real(written);
  const forced = env.CLAUDE_CODE_SUBAGENT_MODEL_FORCE === '1' ? setting : undefined;
  return {
    model: forced ?? named ?? (written ? undefined : setting) ?? payload.model ?? null,
    modelNamed: named !== undefined,
  };
}

function modelInAgentFile(role: string, project: string, env: Environment): string | undefined {
  const [plugin, ...rest] = role.split(':');
  const name = rest.at(-1) ?? role;
  const homes = rest.length > 0 ? pluginFolders(plugin ?? '', env) : [join(project, '.claude'), configFolder(env)];
  for (const folder of homes.map((home) => join(home, 'agents')).filter(existsSync)) {
    for (const file of readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
      path.endsWith('.md'),
    )) {
      const agent = readAgentFile(readIfPresent(join(folder, file)) ?? '');
      if (agent.name === name) return agent.model;
    }
  }
  return undefined;
}

function pluginFolders(plugin: string, env: Environment): string[] {
  if (plugin === 'waybill' && env.CLAUDE_PLUGIN_ROOT) return [env.CLAUDE_PLUGIN_ROOT];
  const list = readIfPresent(join(configFolder(env), 'plugins/installed_plugins.json'));
  const installed: Record<string, { installPath?: string }[]> = JSON.parse(list ?? '{}').plugins ?? {};
  return Object.entries(installed).flatMap(([id, installs]) =>
    id.startsWith(`${plugin}@`) ? [installs].flat().flatMap(({ installPath }) => installPath ?? []) : [],
  );
}
