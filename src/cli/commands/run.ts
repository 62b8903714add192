import { type Command, Option } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface RunFlags {
  dispatch?: string;
  resume?: string | true;
  worker?: string;
  chunkSize?: number;
  parallel?: number;
  partial?: boolean;
  apply?: boolean;
  dryRun?: boolean;
  queue?: string;
  checkTimeout?: number;
  yes?: boolean;
  policy?: string;
  json?: boolean;
}

export interface ApplyFlags {
  attempt?: number;
  json?: boolean;
}

export function addRunCommands(program: Command): void {
  program
    .command('run')
    .description('Have workers fulfil a contract, verify it, and apply what is accepted')
    .argument('[contract]', 'a contract file')
    .option('--worker <name>', 'who starts (default: the lowest rung that the policy allows)')
    .option('--dry-run', 'show the items, class, route and chunks, and start no worker')
    .option('--chunk-size <n>', 'the most items that one worker gets (default: 50)', wholeNumber(1))
    .option('--parallel <n>', 'chunks at once (default: 4)', wholeNumber(1))
    .option('--partial', 'apply the accepted items though others are unresolved')
    .option('--apply', 'apply an accepted patch (the default)')
    .option('--no-apply', 'keep the patch for `waybill apply`')
    .addOption(
      new Option('--resume [id]', "finish a stopped run (default: this project's latest)").conflicts([
        'dryRun',
        'dispatch',
      ]),
    )
    .option('--dispatch <id>', 'take over a dispatch that the hook sent offsite')
    .option('--queue <url>', 'hand the work to other machines through Redis')
    .option('--check-timeout <seconds>', "for one chunk's check and guard (default: 1800)", wholeNumber(1))
    .option('--yes', "agree to the policy's `ask` rule")
    .option('--policy <file>', 'the policy to use')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill run rename.yaml --dry-run',
        'waybill run rename.yaml --worker haiku --partial',
        'waybill run --resume',
      ),
    )
    .action(async (file: string | undefined, flags: RunFlags) => {
      process.exitCode = await (await import('../actions/run.js')).runAction(file, flags);
    });

  program
    .command('apply')
    .description('Apply the patch that a run kept')
    .argument('<id>', 'a dispatch, or the start of its id')
    .option('--attempt <n>', "one attempt's patch, counted as `waybill log ID` shows them", wholeNumber(1))
    .option('--json', 'print JSON')
    .addHelpText('after', examples('waybill apply d4k2', 'waybill apply d4k2 --attempt 2'))
    .action(async (id: string, flags: ApplyFlags) => {
      process.exitCode = await (await import('../actions/apply.js')).applyAction(id, flags);
    });
}
