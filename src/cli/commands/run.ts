import { existsSync } from 'node:fs';
import { type Command, Option } from 'commander';
import { WaybillError } from '../../core/errors.js';
import { count, dollars, number } from '../../core/text.js';
import type { Context } from '../../dispatch/context.js';
import { Ledger } from '../../ledger/ledger.js';
import { digestOf, type RunResult } from '../../run/digest.js';
import { previewRun } from '../../run/plan.js';
import type { RunRequest, Watching } from '../../run/request.js';
import { resumeRun, runToResume } from '../../run/resume.js';
import { vetBranch } from '../../run/review/commit.js';
import { runContract } from '../../run/start.js';
import type { RunOptions } from '../../run/state.js';
import { waybillHome } from '../../system/home.js';
import { projectRoot } from '../../system/project.js';
import { readIfPresent } from '../../system/read-text.js';
import { formatPreview, withAnswer } from '../../views/run.js';
import { policyInForce } from '../asking.js';
import { confirm } from '../confirm.js';
import { wholeNumber } from '../flags.js';
import { EXIT, examples, print, printJson, tellUser, warn, withExitCode } from '../output.js';
import { startProgress } from '../progress.js';
import { stopSignal } from '../stop-signal.js';

interface RunFlags {
  dispatch?: string;
  resume?: string | true;
  worker?: string;
  chunkSize?: number;
  sample?: number;
  parallel?: number;
  partial?: boolean;
  apply?: boolean;
  branch?: string;
  dryRun?: boolean;
  queue?: string;
  wait?: boolean;
  checkTimeout?: number;
  yes?: boolean;
  policy?: string;
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[contract]', 'a contract file')
    .option('--worker <name>', 'who starts (default: the lowest rung that the policy allows)')
    .option('--dry-run', 'try the check and the guard, show the items and the route, and start no worker')
    .addOption(
      new Option('--sample <n>', 'try this many items, show their diff and the projected cost, and stop')
        .argParser(wholeNumber(1))
        .conflicts('resume'),
    )
    .option('--chunk-size <n>', 'the most items that one worker gets (default: 50)', wholeNumber(1))
    .option('--parallel <n>', 'chunks at once (default: 4)', wholeNumber(1))
    .option('--partial', 'apply the accepted items though others are unresolved')
    .option('--apply', 'apply an accepted patch (the default)')
    .option('--no-apply', 'keep the patch for `waybill apply`')
    .addOption(
      new Option('--branch <name>', 'commit to a new branch, and leave the working tree alone').conflicts('apply'),
    )
    .addOption(
      new Option('--resume [id]', "finish a stopped run (default: this project's latest)").conflicts([
        'dryRun',
        'dispatch',
      ]),
    )
    .option('--dispatch <id>', 'take over a dispatch that the hook sent offsite')
    .option('--queue <url>', 'hand the work to other machines through Redis')
    .option('--wait', 'when quota is spent or reserved, sleep until it resets and go on')
    .option('--no-wait', 'stop instead (the default)')
    .option('--check-timeout <seconds>', "for one chunk's check and guard (default: 1800)", wholeNumber(1))
    .option('--yes', "agree to the policy's `ask` rule")
    .option('--policy <file>', 'the policy to use')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'waybill run rename.yaml --dry-run',
        'waybill run rename.yaml --sample 3',
        'waybill run rename.yaml --worker haiku --partial',
        'waybill run rename.yaml --branch rename',
        'waybill run --resume',
      ),
    )
    .action(withExitCode(runAction));
}

async function runAction(named: string | undefined, flags: RunFlags): Promise<number> {
  // In `run --resume rename.yaml` the contract is read as the flag's value.
  const isSwallowed = named === undefined && typeof flags.resume === 'string' && existsSync(flags.resume);
  const [file, resume] = isSwallowed ? [flags.resume as string, true] : [named, flags.resume];
  const works = [file && { file }, flags.dispatch && { dispatch: flags.dispatch }].flatMap((work) => work || []);
  const [work] = works;
  if (works.length + Number(typeof resume === 'string') > 1 || !(work || resume)) {
    throw new WaybillError('name one of: a contract file, `--resume`, `--dispatch ID`', {
      hint: 'For example: waybill run rename.yaml',
    });
  }
  if (!work && (flags.worker || flags.chunkSize))
    throw new WaybillError('a resumed run keeps its workers and chunks', {
      hint: 'Leave out --worker and --chunk-size.',
    });

  const context = {
    inForce: await policyInForce(flags),
    ledger: new Ledger(waybillHome()),
    env: process.env,
    tellUser,
  };
  const { parallel, apply, branch, partial, queue, wait, checkTimeout: checkTimeoutSeconds, worker, chunkSize } = flags;
  const { stop, ...watching } = watch();
  const options = { parallel, apply, branch, partial, queue, wait, checkTimeoutSeconds, ...watching };
  const request: RunRequest | undefined = work && {
    ...options,
    work,
    cwd: process.cwd(),
    author: 'person',
    worker,
    chunkSize,
    sample: flags.sample,
    confirm: flags.yes ? async () => true : process.stdin.isTTY ? (question) => confirm(question) : undefined,
  };
  if (request && flags.dryRun) {
    await vetBranch(projectRoot(request.cwd), context.env, branch);
    const preview = await previewRun(context, request);
    if (flags.json) printJson(preview);
    else print(formatPreview(preview));
    return preview.route.length > 0 ? EXIT.done : EXIT.no;
  }

  const result = await startOrResume(context, request, resume, options).finally(stop);
  if (flags.json) printJson(result);
  else print(withAnswer(digestOf(result), result, readIfPresent));
  return exitCodeOf(result);
}

async function startOrResume(
  context: Context,
  request: RunRequest | undefined,
  resume: string | boolean | undefined,
  options: Partial<RunOptions> & Watching,
): Promise<RunResult> {
  const id = resume === true ? runToResume(context, process.cwd(), request) : resume;
  if (id) return resumeRun(context, { ...options, id });
  if (request) return runContract(context, request);
  throw new WaybillError('this project has no run to resume', { hint: 'Start one: waybill run CONTRACT' });
}

function watch(): Watching & { stop(): void } {
  const bar = startProgress('Working');
  let refresh = (): void => {};
  // An attempt takes minutes, and the bar would otherwise first show when one ends.
  const timer = setInterval(() => refresh(), 1000).unref();
  return {
    signal: stopSignal(),
    onStart({ dispatchId, worker, items, chunks }) {
      const size = `${items > 0 ? count(items, 'item') : 'one task'}${chunks > 1 ? ` in ${number(chunks)} chunks` : ''}`;
      warn(`Running ${dispatchId}: ${size}, starting on ${worker}.`);
    },
    onProgress({ done, total, costUsd, escalations }) {
      const detail = `${number(done)} of ${number(total)}, cost ${dollars(costUsd)}, ${count(escalations, 'escalation')}`;
      refresh = () => bar.update(done, total, detail);
      refresh();
    },
    stop() {
      clearInterval(timer);
      bar.stop();
    },
  };
}

function exitCodeOf({ verdict, rule, run }: RunResult): number {
  if (run?.blocked) return EXIT.blocked;
  if (verdict === 'accepted') return run?.conflict ? EXIT.no : EXIT.done;
  if (run?.sample && verdict === 'unverified' && run.sample.passed + run.sample.deferred === run.sample.items)
    return EXIT.done;
  const isOverBudget = verdict === 'denied' && rule?.startsWith('limits.');
  return verdict === 'blocked' || verdict === 'abandoned' || isOverBudget ? EXIT.blocked : EXIT.no;
}
