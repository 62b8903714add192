import { shellHookCommand } from '../hook-settings.js';
import type { HostSettings, Installer } from '../installer.js';
import { settingsEdits } from '../settings-edits.js';
import { geminiServer, settingsFile } from './server.js';

const MATCHERS: Record<string, string | undefined> = {
  SessionStart: undefined,
  BeforeTool: 'invoke_agent',
  AfterTool: 'invoke_agent',
  AfterAgent: undefined,
  SessionEnd: undefined,
};
const TIMEOUT_MS = 600_000;

const settings: HostSettings = {
  hookFile: settingsFile,
  hooks: () =>
    Object.fromEntries(
      Object.entries(MATCHERS).map(([event, matcher]) => [
        event,
        {
          matcher,
          hooks: [
            { type: 'command', name: 'waybill', command: shellHookCommand('gemini', event), timeout: TIMEOUT_MS },
          ],
        },
      ]),
    ),
  server: geminiServer,
};

export const geminiInstaller: Installer = {
  ...settings,
  edits: (setup, policy, options) => settingsEdits('gemini', settings, setup, policy, options),
  nextSteps: ['Start a new Gemini CLI session, and trust the folder if it asks.'],
};
