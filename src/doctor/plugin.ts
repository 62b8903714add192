import { statSync } from 'node:fs';
import { fine, problem } from '../core/finding.js';
import { shellQuote } from '../core/text.js';
import type { HostDiagnosis } from '../hosts/diagnosis.js';
import type { Environment } from '../system/home.js';
import { packageRoot } from '../system/package-root.js';
import type { Install } from './installs.js';
import { fireSample } from './sample.js';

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
  return { scope, file, since: statSync(file).mtimeMs, findings: [finding], commandFor };
}
