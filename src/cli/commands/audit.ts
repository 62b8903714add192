import { type Command, Option } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface AuditFlags {
  screen?: string;
  judge?: string;
  sample?: number;
  seed?: string;
  fresh?: boolean;
  show?: string;
  policy?: string;
  json?: boolean;
  csv?: boolean;
}

export function addAuditCommand(program: Command): void {
  program
    .command('audit')
    .description('Have a cheap worker flag items, and a dear one rule on them')
    .argument('[file]', 'an audit file')
    .option('--screen <worker>', "in place of the file's screen")
    .option('--judge <worker>', "in place of the file's judge")
    .option('--sample <n>', 'how many unflagged items the judge also gets', wholeNumber(0))
    .option('--seed <seed>', 'draw another sample')
    .option('--fresh', 'start anew, and do not resume an unfinished run')
    .addOption(
      new Option('--show <id>', 'print a stored audit, and call no worker').conflicts([
        'screen',
        'judge',
        'sample',
        'seed',
        'fresh',
      ]),
    )
    .option('--policy <file>', 'the policy that defines the workers')
    .option('--json', 'print JSON')
    .addOption(new Option('--csv', 'print a row for every item').conflicts('json'))
    .addHelpText(
      'after',
      examples('waybill audit billing.yaml', 'waybill audit billing.yaml --sample 150 --csv > result.csv'),
    )
    .action(async (file: string | undefined, flags: AuditFlags) => {
      process.exitCode = await (await import('../actions/audit.js')).auditAction(file, flags);
    });
}
