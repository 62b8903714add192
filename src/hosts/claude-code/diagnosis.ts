import { parse } from 'jsonc-parser';
import { type Finding, problem, warning } from '../../core/finding.js';
import { FAMILIES, familyOf } from '../../core/policy/ladder.js';
import { MANAGED_FOLDER } from '../../system/claude-settings.js';
import { readIfPresent } from '../../system/read-text.js';
import { type HostDiagnosis, SAMPLE_PROMPT, type SampleEvent, type Surroundings } from '../diagnosis.js';
import { isOurs } from '../hook-settings.js';
import { enabledPlugin } from './plugin.js';
import { deniesValue, secondsForChecks, settingsFiles } from './settings.js';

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

const sample = (cwd: string): SampleEvent => ({
  hook_event_name: 'PreToolUse',
  session_id: 'doctor',
  cwd,
  model: 'claude-opus-5-6',
  permission_mode: 'default',
  tool_name: 'Agent',
  tool_use_id: 'toolu_doctor',
  tool_input: { description: 'Sample', prompt: SAMPLE_PROMPT },
});

/** A worker that hands back nothing, and then `last`. */
function emptyHanded(cwd: string, agentId: string, last: { hook_event_name: string; prompt?: string }): SampleEvent[] {
  const call = { ...sample(cwd), session_id: agentId };
  return [
    call,
    { ...call, hook_event_name: 'PostToolUse', tool_response: { status: 'async_launched', agentId } },
    { ...call, agent_id: agentId, tool_name: 'SubagentHandback', tool_input: { message: '' } },
    { session_id: agentId, cwd, ...last },
  ];
}

export const claudeCodeDiagnosis: HostDiagnosis = {
  sample,
  deliveries: (cwd) => ({
    'in auto mode': emptyHanded(cwd, 'auto', {
      hook_event_name: 'UserPromptSubmit',
      prompt: '<agent-message from="auto">\n</agent-message>',
    }),
    'on a teammate': emptyHanded(cwd, 'teammate', { hook_event_name: 'Stop' }),
  }),
  plugin: enabledPlugin,

  async obstacles(setting) {
    const { project, env } = setting;
    const sources: Source[] = [
      ...settingsFiles(project, env).map((where) => ({ where, settings: parse(readIfPresent(where) ?? '') ?? {} })),
      { where: 'the environment', settings: { env } },
    ];
    return [
      ...switches(sources),
      ...modelOverrides(sources),
      ...clock(sources, setting),
      ...sources.flatMap((source) => rivals(source, setting)),
    ];
  },
};

function clock(sources: Source[], { policy }: Surroundings): Finding[] {
  const seconds = secondsForChecks(Object.assign({}, ...sources.toReversed().map(({ settings }) => settings.env)));
  if (policy.checks.timeoutSeconds <= seconds) return [];
  const message = `checks.timeoutSeconds is ${policy.checks.timeoutSeconds}, and checks get only ${seconds} s: Claude Code kills a subagent that waits much longer.`;
  return [
    warning('host-clock', message, 'Hand long work to `waybill run`, or raise CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS.'),
  ];
}

function switches(sources: Source[]): Finding[] {
  return (['disableAllHooks', 'allowManagedHooksOnly'] as const).flatMap((key) => {
    const source = sources.find(({ settings }) => settings[key] !== undefined);
    if (!source?.settings[key] || (key === 'allowManagedHooksOnly' && !source.where.startsWith(MANAGED_FOLDER)))
      return [];
    const fix = source.where.startsWith(MANAGED_FOLDER)
      ? 'Ask your administrator to allow the hook.'
      : 'Remove that setting.';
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
  const rungs = policy.ladder.map((name) => policy.workers[name]?.model ?? '');
  const denials = listed<string>(settings.permissions?.deny).filter((rule) =>
    rungs.some((model) => deniesValue(rule, 'model', model)),
  );
  const approvals = listed<string>(settings.permissions?.allow).filter((rule) =>
    /^Bash\(waybill( run| trust)?[ :]?\*/.test(rule),
  );
  const others = listed<HookGroup>(settings.hooks?.PreToolUse)
    .filter(({ matcher }) => /\b(Agent|Task)\b/.test(matcher ?? ''))
    .flatMap(({ hooks }) => listed<NonNullable<HookGroup['hooks']>[number]>(hooks))
    .filter((entry) => !isOurs(entry));
  return [
    ...denials.map((rule) =>
      warning(
        'model-override',
        `\`${rule}\` in ${where} denies a rung of the ladder, so the gate passes it over.`,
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
