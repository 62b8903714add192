import { statSync } from 'node:fs';
import { type Finding, fine, problem, warning } from '../core/finding.js';
import { shellQuote } from '../core/text.js';
import type { HostDiagnosis, Plugin } from '../hosts/diagnosis.js';
import type { Environment } from '../system/home.js';
import { packageRoot } from '../system/package-root.js';
import type { Install } from './installs.js';
import { fireSample } from './sample.js';

const WITHOUT_MOD = 'So workflow agents pass no gate, and the controller makes each escalation.';

/** Examines Waybill's plugin. Null when the host has it off, or has none. */
export async function examinePlugin(diagnosis: HostDiagnosis, root: string, env: Environment): Promise<Install | null> {
  const plugin = diagnosis.plugin?.(root, env);
  if (!plugin) return null;
  const { file, scope, gate } = plugin;
  const fault = await fireSample(gate, diagnosis, env);
  const from = shellQuote(packageRoot.replace(/\/$/, ''));
  const fix = `Run \`claude plugin marketplace remove waybill\`, then \`claude plugin install waybill --marketplace ${from}\`.`;
  const finding = fault
    ? problem('plugin', `The plugin's hook failed a sample dispatch: ${fault}`, fix)
    : fine('plugin', "The plugin's hook gated and recorded a sample dispatch.");
  const commandFor = (event: string): string[] => gate.with(-1, event);
  return { scope, file, since: statSync(file).mtimeMs, findings: [finding, examineMod(plugin)], commandFor };
}

/** Only a host that runs can load a mod, and starting one would run the user's own hooks. So this goes by the last that did. */
function examineMod({ modWasLoaded }: Plugin): Finding {
  if (modWasLoaded) return fine('mod', 'The mod is live: Claude Code loaded it when it last started.');
  if (modWasLoaded === null)
    return warning(
      'mod',
      'The mod has not run yet.',
      'Start a new Claude Code session, and run `waybill doctor` again.',
    );
  return warning(
    'mod',
    `The mod is not live: Claude Code last ran the plugin's hooks without it. ${WITHOUT_MOD}`,
    'Upgrade Claude Code. If `/waybill` is still unknown, `claude --debug` logs why the mod was not loaded.',
  );
}

/** For a host that has a plugin, and has it off. That is a choice, and no fault. */
export function noteNoPlugin(): Finding {
  return fine('mod', `The mod is off, as the plugin is. ${WITHOUT_MOD} \`waybill init --plugin\` adds it.`);
}
