import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { type Finding, problem, warning } from '../../core/finding.js';
import { isInside, realPath } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { type HostDiagnosis, SAMPLE_PROMPT, type Surroundings } from '../diagnosis.js';
import { isOurs } from '../hook-settings.js';
import { readAgents, restrictsGeneralist, standIn } from './agents.js';
import { agentRungs } from './own-files.js';
import { geminiFolder, readSettings } from './settings.js';

export const geminiDiagnosis: HostDiagnosis = {
  sample: (cwd) => ({
    hook_event_name: 'BeforeTool',
    session_id: 'doctor',
    cwd,
    tool_name: 'invoke_agent',
    tool_input: { agent_name: 'generalist', prompt: SAMPLE_PROMPT },
  }),

  obstacles: async (setting) => [...switches(setting), ...distrust(setting), ...unroutable(setting)],
};

function switches({ project, env }: Surroundings): Finding[] {
  const sources = [...new Set([join(project, '.gemini'), geminiFolder(env)])].map((folder) => ({
    file: join(folder, 'settings.json'),
    ...readSettings(folder).hooksConfig,
  }));
  const master = sources.find(({ enabled }) => enabled !== undefined);
  const listing = sources.find(
    ({ disabled }) =>
      Array.isArray(disabled) && disabled.some((name) => name === 'waybill' || isOurs({ command: name })),
  );
  return [
    ...(master?.enabled === false
      ? [problem('hooks-off', `\`hooksConfig.enabled\` is false in ${master.file}.`, 'Remove that setting.')]
      : []),
    ...(listing
      ? [problem('hooks-off', `\`hooksConfig.disabled\` in ${listing.file} lists the hook.`, 'Take it off that list.')]
      : []),
  ];
}

/** Gemini CLI reads a project's settings only in a trusted folder. The nearest entry decides. */
function distrust({ project, env, scope }: Surroundings): Finding[] {
  const folder = geminiFolder(env);
  const isOff =
    readSettings(folder).security?.folderTrust?.enabled === false || env.GEMINI_CLI_TRUST_WORKSPACE === 'true';
  if (scope === 'user' || isOff) return [];
  const file = env.GEMINI_CLI_TRUSTED_FOLDERS_PATH ?? join(folder, 'trustedFolders.json');
  const [nearest] = Object.entries(parse(readIfPresent(file) ?? '') ?? {})
    .filter(([path, level]) => isInside(realPath(level === 'TRUST_PARENT' ? dirname(path) : path), project, '.'))
    .sort(([one], [other]) => other.length - one.length);
  if (nearest && nearest[1] !== 'DO_NOT_TRUST') return [];
  const fix =
    'Start `gemini` here and trust the folder (`--skip-trust` is not enough), or run `waybill init --host gemini --user`.';
  return [problem('trust', 'Gemini CLI does not load the hooks, because it does not trust this folder.', fix)];
}

function unroutable({ project, env, policy, scope }: Surroundings): Finding[] {
  const rungs = agentRungs(policy);
  const init = `\`waybill init --host gemini${scope === 'user' ? ' --user' : ''}\``;
  if (rungs.length === 0) {
    const fix = `Put workers of kind \`gemini\` on the ladder, name them in the rules, and run ${init}.`;
    return [warning('routing', 'No rung of the ladder is a Gemini model, so no work is rerouted or escalated.', fix)];
  }
  const agents = readAgents(project, env);
  const missing = rungs.filter(({ rung, spec }) => !standIn(agents, 'generalist', rung, spec)).map(({ rung }) => rung);
  if (missing.length > 0)
    return [
      warning('routing', `No agent runs the model of ${missing.join(', ')}, so no work goes there.`, `Run ${init}.`),
    ];
  if (!restrictsGeneralist(project, env)) return [];
  const message = "A policy of Gemini CLI names the generalist, so its work is not moved to Waybill's agents.";
  return [warning('routing', message, 'Make that rule hold for every subagent, or write `generalist-<rung>` agents.')];
}
