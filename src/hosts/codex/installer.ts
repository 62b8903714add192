import { join } from 'node:path';
import { SHELL_HOOK_SECONDS } from '../hook.js';
import { hooksRoot, shellHookCommand } from '../hook-settings.js';
import type { HostSettings, Installer } from '../installer.js';
import { settingsEdits } from '../settings-edits.js';
import { codexHome } from './config.js';
import { codexServer } from './server.js';

/** The agent tools carry a prefix that depends on the model, and the plain names never match. */
const MATCHERS: Record<string, string | undefined> = {
  SessionStart: undefined,
  PreToolUse: '.*(spawn_agent|followup_task|send_input)',
  SubagentStart: undefined,
  SubagentStop: undefined,
  PostToolUse: '.*(spawn_agent|followup_task|send_input|wait_agent|list_agents)',
  UserPromptSubmit: undefined,
  Stop: undefined,
  SessionEnd: undefined,
};

export const TRUST_HOOKS = "Start `codex` here, enter /hooks, and trust each of Waybill's hooks.";

const settings: HostSettings = {
  hookFile: ({ scope, root, env }) =>
    join(scope === 'user' ? codexHome(env) : join(hooksRoot(root), '.codex'), 'hooks.json'),
  hooks: () =>
    Object.fromEntries(
      Object.entries(MATCHERS).map(([event, matcher]) => {
        // Codex gives the end of a session three seconds at most.
        const timeout = event === 'SessionEnd' ? 3 : SHELL_HOOK_SECONDS;
        return [event, { matcher, hooks: [{ type: 'command', command: shellHookCommand('codex', event), timeout }] }];
      }),
    ),
  server: codexServer,
};

export const codexInstaller: Installer = {
  ...settings,
  edits: (setup, policy, options) => settingsEdits('codex', settings, setup, policy, options),
  nextSteps: [`${TRUST_HOOKS} Until then Codex skips them without a word.`],
};
