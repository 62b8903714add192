// What every layer must know of a host, as data. What a host does is in its own folder of src/hosts.
import type { HostName } from './vocabulary.js';

export interface HostFacts {
  /** Its name for people. */
  title: string;
  /** The variable that moves its config folder, and with it its logins and logs. */
  homeVariable: string;
  /** The variable that sends its requests to another server, if it has one. */
  addressVariable?: string;
  /** The variables with which it pays by the token, and so uses no plan's quota. */
  offPlanVariables: readonly string[];
  /** Its settings in a project, which no worker may change. */
  settings: readonly string[];
  /** Folders of a project that hold the scripts of its hooks. */
  scripts: readonly string[];
  /** Its agents that only look things up. */
  lookupRoles: readonly string[];
  /** The ladder that `init` writes for it, cheapest first: each rung's name, and its model. */
  ladder: Readonly<Record<string, string>>;
  /** The only models that a call to start a subagent can name, where that is so. */
  subagentModels?: readonly string[];
}

export const HOST_FACTS: Record<HostName, HostFacts> = {
  'claude-code': {
    title: 'Claude Code',
    homeVariable: 'CLAUDE_CONFIG_DIR',
    addressVariable: 'ANTHROPIC_BASE_URL',
    offPlanVariables: [
      'ANTHROPIC_API_KEY',
      'ANTHROPIC_AUTH_TOKEN',
      ...['BEDROCK', 'VERTEX', 'FOUNDRY'].map((cloud) => `CLAUDE_CODE_USE_${cloud}`),
    ],
    settings: ['.claude/settings.json', '.claude/settings.local.json', '.mcp.json'],
    scripts: ['.claude/hooks'],
    lookupRoles: ['Explore', 'claude-code-guide'],
    ladder: { haiku: 'haiku', sonnet: 'sonnet', opus: 'opus' },
    subagentModels: ['haiku', 'sonnet', 'opus', 'fable'],
  },
  codex: {
    title: 'Codex',
    homeVariable: 'CODEX_HOME',
    offPlanVariables: ['CODEX_API_KEY'],
    settings: ['.codex/config.toml', '.codex/hooks.json'],
    scripts: [],
    lookupRoles: ['explorer'],
    ladder: { luna: 'gpt-6-luna', sol: 'gpt-6.2-sol', astra: 'gpt-6.3-astra' },
  },
  gemini: {
    title: 'Gemini CLI',
    homeVariable: 'GEMINI_CLI_HOME',
    addressVariable: 'GOOGLE_GEMINI_BASE_URL',
    offPlanVariables: ['GEMINI_API_KEY'],
    settings: ['.gemini/settings.json'],
    scripts: [],
    lookupRoles: ['codebase_investigator'],
    // Gemini CLI turns each alias into the newest model that the account may use.
    ladder: { 'flash-lite': 'flash-lite', flash: 'flash', pro: 'pro' },
  },
};

/** One fact of all the hosts, as a list. */
export function ofEveryHost(
  key: 'homeVariable' | 'addressVariable' | 'settings' | 'scripts' | 'lookupRoles',
): string[] {
  return Object.values(HOST_FACTS).flatMap((facts) => facts[key] ?? []);
}

/** Whether a host that is started with these variables pays by the token. */
export function isOffPlan(host: HostName, env: Readonly<Record<string, string | undefined>>): boolean {
  return HOST_FACTS[host].offPlanVariables.some((name) => !/^(0|false|no|off|)$/i.test(env[name] ?? ''));
}

/** The rung of Codex's or Gemini CLI's ladder that a model of any generation is named for. */
export function tierOf(model: string | null | undefined): string | undefined {
  const [, codex, gemini] =
    /^gpt-[\d.]+-(luna|sol|astra)$|^(?:gemini-[\d.]+-)?(flash-lite|flash|pro)(?:-preview.*)?$/.exec(model ?? '') ?? [];
  return codex ?? gemini;
}

/** Positive when `model` is of a dearer tier than `other`. Null unless both are of one host. */
export function compareTiers(model: string | null, other: string | null): number | null {
  for (const { ladder } of Object.values(HOST_FACTS)) {
    const [from = -1, to = -1] = [model, other].map((each) => Object.keys(ladder).indexOf(tierOf(each) ?? ''));
    if (from >= 0 && to >= 0) return from - to;
  }
  return null;
}
