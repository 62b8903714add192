import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { describeError } from '../../core/errors.js';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import type { Setup } from '../../hosts/installer.js';
import { Ledger, ledgerFile } from '../../ledger/ledger.js';
import { removePlugin } from '../../setup/plugin.js';
import { appliedTunings, type Undone, undoTunings } from '../../setup/tune/undo.js';
import { uninstall } from '../../setup/uninstall.js';
import { waybillHome } from '../../system/home.js';
import { formatUninstall } from '../../views/setup.js';
import { formatUndone } from '../../views/tune.js';
import { confirm } from '../confirm.js';
import { examples, print, printJson, warn } from '../output.js';
import { setupOf } from './init.js';

interface UninstallFlags {
  host?: HostName;
  user?: boolean;
  plugin?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(new Option('--host <host>', 'from this agent only').choices(HOSTS))
    .option('--user', 'undo `init --user`')
    .option('--plugin', "remove Claude Code's plugin too")
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill uninstall', 'waybill uninstall --user --host codex'))
    .action(uninstallAction);
}

/** `tune`'s settings work without Waybill, so they go only if a person says so. */
async function offerUndo(
  setup: Setup,
  { host, user, json }: UninstallFlags,
): Promise<{ undone: Undone[]; notices: string[] }> {
  const nothing = { undone: [], notices: [] };
  const home = waybillHome(setup.env);
  if (!existsSync(ledgerFile(home))) return nothing;
  const command = `waybill tune --undo${user ? ' --user' : ''}${host ? ` --host ${host}` : ''}`;
  let ledger: Ledger | undefined;
  try {
    ledger = new Ledger(home);
    const rows = appliedTunings(ledger, setup, host);
    if (rows.length === 0) return nothing;
    const levers = [...new Set(rows.map(({ lever }) => lever))].reverse().join(', ');
    if (
      process.stdin.isTTY &&
      !json &&
      (await confirm(`Also undo the settings that \`waybill tune\` applied (${levers})?`))
    )
      return { undone: await undoTunings(ledger, setup, rows), notices: [] };
    return {
      undone: [],
      notices: [`The settings that \`waybill tune\` applied stay (${levers}). To take them back: \`${command}\`.`],
    };
  } catch (error) {
    // A broken ledger must not stop an uninstall.
    return { undone: [], notices: [`Any settings that \`waybill tune\` applied stay: ${describeError(error)}`] };
  } finally {
    ledger?.close();
  }
}

async function uninstallAction(flags: UninstallFlags): Promise<void> {
  const setup = setupOf(flags);
  // First, since Claude Code writes to the settings that hold the hooks.
  const ofPlugin = flags.plugin ? await removePlugin(setup) : [];
  const { changes, notices } = await uninstall(setup, flags.host);
  const tuned = await offerUndo(setup, flags);
  changes.push(...ofPlugin);
  notices.push(...tuned.notices);
  if (flags.json) printJson({ changes, notices });
  else print(formatUninstall(changes, flags.user));
  if (tuned.undone.length > 0) print(formatUndone(tuned.undone));
  for (const notice of notices) warn(notice);
}
