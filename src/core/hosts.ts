// What every layer must know of a host, as data. What a host does is in its own folder of src/hosts.
import type { HostName } from './vocabulary.js';

export interface HostFacts {
  /** Its name for people. */
  title: string;
  /** The variable that moves its config folder, and with it its logins and logs. */
  homeVariable: string;
  /** The variable that sends its requests to another server, if it has one. */
  addressVariable?: string;
  /** Its settings in a project, which no worker may change. */
  settings: readonly string[];
  /** Folders of a project that hold the scripts of its hooks. */
  scripts: readonly string[];
  /** Its agents that only look things up. */
  lookupRoles: readonly string[];
  /** The only models that a call to start a subagent can name, where that is so. */
  subagentModels?: readonly string[];
}

export const HOST_FACTS: Record<HostName, HostFacts> = {
  'claude-code': {
    title: 'Claude Code',
    homeVariable: 'CLAUDE_CONFIG_DIR',
    addressVariable: 'ANTHROPIC_BASE_URL',
    settings: ['.claude/settings.json', '.claude/settings.local.json', '.mcp.json'],
    scripts: ['.claude/hooks'],
    lookupRoles: ['Explore', 'claude-code-guide'],
    subagentModels: ['haiku', 'sonnet', 'opus', 'fable'],
  },
  codex: {
    title: 'Codex',
    homeVariable: 'CODEX_HOME',
    settings: ['.codex/config.toml', '.codex/hooks.json'],
    scripts: [],
    lookupRoles: ['explorer'],
  },
  gemini: {
    title: 'Gemini CLI',
    homeVariable: 'GEMINI_CLI_HOME',
    addressVariable: 'GOOGLE_GEMINI_BASE_URL',
    settings: ['.gemini/settings.json'],
    scripts: [],
    lookupRoles: ['codebase_investigator'],
  },
};

/** One fact of all the hosts, as a list. */
export function ofEveryHost(
  key: 'homeVariable' | 'addressVariable' | 'settings' | 'scripts' | 'lookupRoles',
): string[] {
  return Object.values(HOST_FACTS).flatMap((facts) => facts[key] ?? []);
}
