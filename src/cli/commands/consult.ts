import { text } from 'node:stream/consumers';
import { type Command, Option } from 'commander';
import { checkLabels } from '../../consult/labels/check.js';
import { WaybillError } from '../../core/errors.js';
import { count, listSome } from '../../core/text.js';
import { scopeOf } from '../../insight/scope.js';
import { advisersOf, consultAdvisers } from '../../library/consult.js';
import { projectRoot } from '../../system/project.js';
import { formatConsultation } from '../../views/consultation.js';
import { formatLabels } from '../../views/labels.js';
import { openAsker, policyInForce, stageProgress } from '../asking.js';
import { wholeNumber } from '../flags.js';
import { catchUp } from '../history.js';
import { EXIT, examples, print, printJson, warn, withExitCode } from '../output.js';
import { stopSignal } from '../stop-signal.js';

interface ConsultFlags {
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

export function define(command: Command): void {
  const names = (value: string, earlier: string[] = []): string[] => [
    ...earlier,
    ...value.split(',').map((name) => name.trim()),
  ];
  command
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
    .action(withExitCode(consultAction));
}

async function consultAction(question: string | undefined, flags: ConsultFlags): Promise<number> {
  if (flags.labels && question !== undefined) throw new WaybillError('`--labels` takes no question');
  if (!flags.labels && question === undefined) {
    throw new WaybillError('the question is missing', {
      hint: 'Put it first, since --files takes every word after it: waybill consult "Is this safe?" --files src/a.ts',
    });
  }
  const stray = flags.labels
    ? undefined
    : (['sample', 'since', 'project', 'seed'] as const).find((name) => flags[name] !== undefined);
  if (stray) throw new WaybillError(`\`--${stray}\` goes with \`--labels\``);
  return question === undefined ? observe(flags) : ask(question, flags);
}

async function ask(typed: string, flags: ConsultFlags): Promise<number> {
  const { files, policy, worker: workers } = flags;
  const question = typed === '-' ? await text(process.stdin) : typed;
  const diffFrom = flags.base ?? (flags.diff ? 'HEAD' : undefined);
  const onStart = (advisers: string[], sent: string[]): void =>
    warn(`Asking ${advisers.join(', ')}${sent.length > 0 ? `, with ${listSome(sent, 5)}` : ''}.`);
  const progress = stageProgress();
  const result = await consultAdvisers(
    { question, files, diffFrom, workers, onStart },
    {
      author: 'person',
      policy,
      signal: stopSignal(),
      onNotice: warn,
      onProgress: (step) => progress.update({ ...step, stage: 'advisers' }),
    },
  ).finally(progress.stop);
  if (flags.json) printJson(result);
  else print(formatConsultation(result));
  return result.advisers.every(({ status }) => status === 'unavailable') ? EXIT.blocked : EXIT.done;
}

async function observe(flags: ConsultFlags): Promise<number> {
  const inForce = await policyInForce(flags);
  const [observer, ...others] = advisersOf(inForce, flags.worker);
  if (!observer || others.length > 0)
    throw new WaybillError(`\`--labels\` takes one worker, and was given ${count(others.length + 1, 'worker')}`);
  const { sample = 60, seed } = flags;
  const scope = scopeOf({ since: flags.since ?? '30d', project: flags.project });
  const asker = openAsker(inForce);
  await catchUp(asker.ledger);
  const progress = stageProgress();
  const request = { observer, policy: inForce.policy, project: projectRoot(process.cwd()), scope, sample, seed };
  const onProgress = (stage: string, done: number, total: number): void => progress.update({ stage, done, total });
  const result = await checkLabels(asker, { ...request, onProgress }).finally(progress.stop);
  if (!result) {
    warn('No dispatch in that time has its brief on record. --since looks further back.');
    if (flags.json) printJson(null);
    return EXIT.no;
  }
  if (flags.json) printJson(result);
  else print(formatLabels(result));
  return result.labels.some(({ label }) => label !== null) ? EXIT.done : EXIT.blocked;
}
