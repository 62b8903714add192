import { type Command, Option } from 'commander';
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { uninstall } from '../../setup/uninstall.js';
import { formatUninstall } from '../../views/setup.js';
import { examples, print, printJson, warn } from '../output.js';
import { setupOf } from './init.js';

interface UninstallFlags {
  host?: HostName;
  user?: boolean;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(new Option('--host <host>', 'from this agent only').choices(HOSTS))
    .option('--user', 'undo `init --user`')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill uninstall', 'waybill uninstall --user --host codex'))
    .action(uninstallAction);
}

async function uninstallAction(flags: UninstallFlags): Promise<void> {
  const { changes, notices } = await uninstall(setupOf(flags), flags.host);
  if (flags.json) printJson({ changes, notices });
  else print(formatUninstall(changes, flags.user));
  for (const notice of notices) warn(notice);
}
