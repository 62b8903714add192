import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type Finding, fine, problem, warning } from '../../core/finding.js';
import { count } from '../../core/text.js';
import { type HostDiagnosis, SAMPLE_PROMPT, type Surroundings } from '../diagnosis.js';
import { hooksRoot, isOurs } from '../hook-settings.js';
import { codexHome, readConfig } from './config.js';
import { TRUST_HOOKS } from './installer.js';
import { listHooks } from './trust.js';

export const codexDiagnosis: HostDiagnosis = {
  sample: (cwd) => ({
    hook_event_name: 'PreToolUse',
    session_id: 'doctor',
    cwd,
    model: 'gpt-5.5',
    tool_name: 'spawn_agent',
    tool_use_id: 'call_doctor',
    tool_input: { message: SAMPLE_PROMPT },
  }),

  async obstacles(setting) {
    const home = codexHome(setting.env);
    if ((readConfig(home).features as { hooks?: boolean } | undefined)?.hooks === false) {
      return [
        problem('hooks-off', `\`features.hooks\` is false in ${join(home, 'config.toml')}.`, 'Remove that setting.'),
      ];
    }
    return [await trust(setting), ...unroutable(setting)];
  },
};

async function trust({ project, env }: Surroundings): Promise<Finding> {
  const listed = await listHooks(project, env);
  if (!listed) {
    return warning(
      'trust',
      '`codex` could not be asked whether it trusts the hooks.',
      `Put it on PATH. Or: ${TRUST_HOOKS}`,
    );
  }
  const ours = listed.filter(isOurs);
  if (ours.length === 0 && hooksRoot(project) !== project && !existsSync(join(project, '.codex'))) {
    const message = "Codex loads the main checkout's hooks only in a worktree that has a .codex folder.";
    return problem('trust', message, 'Run `waybill init --host codex` here.');
  }
  if (ours.length === 0) {
    return problem(
      'trust',
      'Codex does not load the hooks, because it does not trust this project.',
      `Trust the folder when Codex asks. ${TRUST_HOOKS}`,
    );
  }
  const skipped = ours.filter(({ enabled, trustStatus }) => !enabled || !['trusted', 'managed'].includes(trustStatus));
  if (skipped.length === 0) return fine('trust', 'Codex trusts the hooks.');
  const states = new Set(skipped.map(({ enabled, trustStatus }) => (enabled ? trustStatus : 'disabled')));
  return problem(
    'trust',
    `Codex silently skips ${count(skipped.length, 'hook')} of Waybill's: ${[...states].join(', ')}.`,
    TRUST_HOOKS,
  );
}

function unroutable({ policy }: Surroundings): Finding[] {
  if (policy.ladder.some((name) => policy.workers[name]?.kind === 'codex')) return [];
  const fix = 'Put workers of kind `codex` on the ladder, and name them in `atMost` and `atLeast`.';
  return [warning('routing', 'No rung of the ladder is a Codex model, so no work is rerouted or escalated.', fix)];
}
