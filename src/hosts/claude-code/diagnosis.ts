import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { type Finding, problem, warning } from '../../core/finding.js';
import { FAMILIES, familyOf } from '../../core/policy/ladder.js';
import { readIfPresent } from '../../system/read-text.js';
import { type HostDiagnosis, SAMPLE_PROMPT, type Surroundings } from '../diagnosis.js';
import { isOurs } from '../hook-settings.js';
import { enabledPlugin } from './plugin.js';
import { configFolder } from './settings.js';

interface Settings {
  env?: Record<string, string | undefined>;
  disableAllHooks?: boolean;
  allowManagedHooksOnly?: boolean;
  permissions?: { allow?: unknown; deny?: unknown };
  hooks?: { PreToolUse?: unknown };
}

interface Source {
  where: string;
  settings: Settings;
}

interface HookGroup {
  matcher?: string;
  hooks?: { command?: string; args?: string[] }[];
}

const MANAGED =
  process.platform === 'darwin'
    ? '/Library/Application Support/ClaudeCode/managed-settings.json'
    : '/etc/claude-code/managed-settings.json';

export const claudeCodeDiagnosis: HostDiagnosis = {
  sample: (cwd) => ({
    hook_event_name: 'PreToolUse',
    session_id: 'doctor',
    cwd,
    model: 'claude-opus-5-6',
    permission_mode: 'default',
    tool_name: 'Agent',
    tool_use_id: 'toolu_doctor',
    tool_input: { description: 'Sample', prompt: SAMPLE_PROMPT },
  }),

  plugin: enabledPlugin,

  async obstacles(setting) {
    const { project, env } = setting;
    const user = join(configFolder(env), 'settings.json');
    const files = new Set([
      MANAGED,
      ...['settings.local.json', 'settings.json'].map((name) => join(project, '.claude', name)),
      user,
    ]);
    // The first that sets a key wins.
    const sources: Source[] = [
      ...[...files].map((where) => ({ where, settings: parse(readIfPresent(where) ?? '') ?? {} })),
      { where: 'the environment', settings: { env } },
    ];
    return [...switches(sources), ...modelOverrides(sources), ...sources.flatMap((source) => rivals(source, setting))];
  },
};

function switches(sources: Source[]): Finding[] {
  return (['disableAllHooks', 'allowManagedHooksOnly'] as const).flatMap((key) => {
    const source = sources.find(({ settings }) => settings[key] !== undefined);
    if (!source?.settings[key] || (key === 'allowManagedHooksOnly' && source.where !== MANAGED)) return [];
    const fix = source.where === MANAGED ? 'Ask your administrator to allow the hook.' : 'Remove that setting.';
    return problem('hooks-off', `\`${key}\` in ${source.where} keeps the hook from running.`, fix);
  });
}

function modelOverrides(sources: Source[]): Finding[] {
  const variable = (name: string): { value: string; where: string } | undefined => {
    const source = sources.find(({ settings }) => settings.env?.[name] !== undefined);
    return source && { value: String(source.settings.env?.[name]), where: source.where };
  };
  const findings: Finding[] = [];
  const model = variable('CLAUDE_CODE_SUBAGENT_MODEL');
  const force = variable('CLAUDE_CODE_SUBAGENT_MODEL_FORCE');
  if (model?.value && force && /^(1|true|yes|on)$/i.test(force.value)) {
    const message = `CLAUDE_CODE_SUBAGENT_MODEL_FORCE in ${force.where} runs every subagent on ${model.value}, whatever the gate chooses.`;
    findings.push(problem('model-override', message, 'Remove it. CLAUDE_CODE_SUBAGENT_MODEL alone is only a default.'));
  }
  for (const family of FAMILIES) {
    const name = `ANTHROPIC_DEFAULT_${family.toUpperCase()}_MODEL`;
    const alias = variable(name);
    if (!alias?.value || familyOf(alias.value) === family) continue;
    const message = `${name} in ${alias.where} makes work routed to ${family} run on ${alias.value}.`;
    findings.push(warning('model-override', message, "Remove it, or check that the ladder's order still holds."));
  }
  return findings;
}

/** Rules and hooks that act on the same calls as Waybill's. */
function rivals({ where, settings }: Source, { policy }: Surroundings): Finding[] {
  const listed = <Entry>(value: unknown): Entry[] => (Array.isArray(value) ? value.filter(Boolean) : []);
  const rungs = policy.ladder.map((name) => `Agent(model:${policy.workers[name]?.model})`);
  const denials = listed<string>(settings.permissions?.deny).filter((rule) => rungs.includes(rule));
  const approvals = listed<string>(settings.permissions?.allow).filter((rule) =>
    /^Bash\(waybill( run| trust)?[ :]?\*/.test(rule),
  );
  const others = listed<HookGroup>(settings.hooks?.PreToolUse)
    .filter(({ matcher }) => /\b(Agent|Task)\b/.test(matcher ?? ''))
    .flatMap(({ hooks }) => listed<NonNullable<HookGroup['hooks']>[number]>(hooks))
    .filter((entry) => !isOurs(entry));
  return [
    ...denials.map((rule) =>
      problem(
        'model-override',
        `\`${rule}\` in ${where} denies whatever the gate routes to that model.`,
        'Remove the rule, or take the model off the ladder.',
      ),
    ),
    ...approvals.map((rule) =>
      warning(
        'pre-approved',
        `\`${rule}\` in ${where} lets a model run any check that it writes into a contract file.`,
        'Remove the rule, and approve each run.',
      ),
    ),
    ...others
      .slice(0, 1)
      .map(() =>
        warning(
          'rival-hook',
          `Another hook in ${where} also runs before each dispatch.`,
          'If it rewrites the call, remove it: Claude Code keeps only one rewrite.',
        ),
      ),
  ];
}
