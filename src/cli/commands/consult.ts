import { type Command, Option } from 'commander';
import { wholeNumber } from '../flags.js';
import { examples } from '../output.js';

export interface ConsultFlags {
  files?: string[];
  diff?: boolean;
  base?: string;
  worker?: string[];
  labels?: boolean;
  sample?: number;
  since?: string;
  project?: string;
  seed?: string;
  policy?: string;
  json?: boolean;
}

export function addConsultCommand(program: Command): void {
  const names = (value: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...value.split(',').map((name) => name.trim()),
  ];
  program
    .command('consult')
    .description('Get a second opinion from advisers that cannot write')
    .argument('[question]', 'what to ask, or - to read it from stdin')
    .option('--files <paths...>', 'files, folders or globs to send with it')
    .option('--diff', 'send the uncommitted changes, new files included')
    .option('--base <revision>', 'send the changes since the fork from this revision')
    .option('--worker <name>', "an adviser; repeat it for several (default: the ladder's dearest)", names)
    .addOption(
      new Option('--labels', 'have a blind observer check the classes of recent dispatches').conflicts([
        'files',
        'diff',
        'base',
      ]),
    )
    .option('--sample <n>', 'with --labels: how many dispatches to draw (default: 60)', wholeNumber(1))
    .option('--since <when>', 'with --labels: a date, or a span such as 7d (default: 30d)')
    .option('--project <name>', 'with --labels: draw from one project, by name or path')
    .option('--seed <seed>', 'with --labels: repeat a draw')
    .option('--policy <file>', 'the policy that defines the workers')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill consult "Is this migration safe to run twice?" --diff',
        'waybill consult "What is missing?" --files docs/plan.md --worker opus,codex',
        'waybill consult --labels --sample 100',
      ),
    )
    .action(async (question: string | undefined, flags: ConsultFlags) => {
      process.exitCode = await (await import('../actions/consult.js')).consultAction(question, flags);
    });
}
