import { join } from 'node:path';
import type { ServerSettings, Setup } from '../installer.js';
import {
  CALL_TIMEOUT_SECONDS,
  serverCommand,
  serverInJson,
  serverVariables,
  withServerInJson,
} from '../server-settings.js';
import { geminiFolder } from './settings.js';

export const settingsFile = ({ scope, root, env }: Setup): string =>
  join(scope === 'user' ? geminiFolder(env) : join(root, '.gemini'), 'settings.json');

export const geminiServer: ServerSettings = {
  file: settingsFile,
  read: (text, setup) => serverInJson(text, settingsFile(setup), []),
  edit: (text, setup, policy) =>
    withServerInJson(
      text,
      settingsFile(setup),
      [],
      policy &&
        (({ env, timeout = CALL_TIMEOUT_SECONDS * 1000 }) => {
          // Gemini CLI keeps from a server whatever looks like a key, unless it is named here.
          const passed = Object.fromEntries(serverVariables(policy).map((name) => [name, `\${${name}:-}`]));
          return { ...serverCommand(), env: { ...passed, ...(env as object) }, timeout };
        }),
    ),
};
