import { type Command, Option } from 'commander';
import { examples } from '../output.js';

export interface DecideFlags {
  now?: string;
  explain?: boolean;
  worker?: string;
  policy?: string;
  replay?: string;
  test?: boolean;
  all?: boolean;
  json?: boolean;
}

export function addDecideCommand(program: Command): void {
  program
    .command('decide')
    .description('Pick one candidate by written rules; a model may only comment')
    .argument('[file]', 'a decision file')
    .option('--now <time>', 'the time that the rules see (default: now)')
    .option('--explain', "add a model's note, which can't change the result")
    .option('--worker <name>', "who writes the note (default: the ladder's cheapest)")
    .option('--policy <file>', 'the policy that defines the worker')
    .addOption(new Option('--replay <id>', 'decide again from a stored decision').conflicts(['now', 'explain', 'test']))
    .addOption(new Option('--test', "run the file's own tests").conflicts(['now', 'explain']))
    .option('--all', 'show every row of a long ranking')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('waybill decide postpone.yaml', 'waybill decide postpone.yaml --explain --worker haiku'),
    )
    .action(async (file: string | undefined, flags: DecideFlags) => {
      process.exitCode = await (await import('../actions/decide-launch.js')).launchDecide(file, flags);
    });
}
