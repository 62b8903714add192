import { text } from 'node:stream/consumers';
import { consult } from '../../consult/consult.js';
import { checkLabels } from '../../consult/labels/check.js';
import { gatherMaterial } from '../../consult/material.js';
import { WaybillError } from '../../core/errors.js';
import { count, listSome } from '../../core/text.js';
import type { NamedWorker } from '../../core/worker-spec.js';
import { scopeOf } from '../../insight/scope.js';
import { type PolicyInForce, workerNamed } from '../../policy/load.js';
import { projectRoot } from '../../system/project.js';
import { openAsker, policyInForce, stageProgress } from '../asking.js';
import type { ConsultFlags } from '../commands/consult.js';
import { catchUp } from '../history.js';
import { EXIT, print, printJson, warn } from '../output.js';
import { formatConsultation } from '../views/consultation.js';
import { formatLabels } from '../views/labels.js';

export async function consultAction(question: string | undefined, flags: ConsultFlags): Promise<number> {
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
  const inForce = await policyInForce(flags);
  const names = new Set(flags.worker ?? inForce.policy.ladder.slice(-1));
  const workers = [...names].map((name) => workerNamed(inForce, name));
  return question === undefined ? observe(inForce, workers, flags) : ask(question, inForce, workers, flags);
}

async function ask(
  typed: string,
  inForce: PolicyInForce,
  advisers: NamedWorker[],
  flags: ConsultFlags,
): Promise<number> {
  const cwd = process.cwd();
  const question = typed === '-' ? await text(process.stdin) : typed;
  const diffFrom = flags.base ?? (flags.diff ? 'HEAD' : undefined);
  const material = await gatherMaterial({ cwd, env: process.env, files: flags.files, diffFrom });
  const sent = material.exhibits.map(({ name }) => name);
  warn(`Asking ${advisers.map(({ name }) => name).join(', ')}${sent.length > 0 ? `, with ${listSome(sent, 5)}` : ''}.`);
  const progress = stageProgress();
  const onProgress = (done: number, total: number): void => progress.update('advisers', done, total);
  const result = await consult(openAsker(inForce), {
    question,
    advisers,
    project: projectRoot(cwd),
    material,
    onProgress,
  }).finally(progress.stop);
  if (flags.json) printJson(result);
  else print(formatConsultation(result));
  return result.advisers.every(({ status }) => status === 'unavailable') ? EXIT.blocked : EXIT.done;
}

async function observe(
  inForce: PolicyInForce,
  [observer, ...others]: NamedWorker[],
  flags: ConsultFlags,
): Promise<number> {
  if (!observer || others.length > 0)
    throw new WaybillError(`\`--labels\` takes one worker, and was given ${count(others.length + 1, 'worker')}`);
  const { sample = 60, seed } = flags;
  const scope = scopeOf({ since: flags.since ?? '30d', project: flags.project });
  const asker = openAsker(inForce);
  await catchUp(asker.ledger);
  const progress = stageProgress();
  const request = { observer, policy: inForce.policy, project: projectRoot(process.cwd()), scope, sample, seed };
  const result = await checkLabels(asker, { ...request, onProgress: progress.update }).finally(progress.stop);
  if (!result) {
    warn('No dispatch in that time has its brief on record. --since looks further back.');
    if (flags.json) printJson(null);
    return EXIT.no;
  }
  if (flags.json) printJson(result);
  else print(formatLabels(result));
  return result.labels.some(({ label }) => label !== null) ? EXIT.done : EXIT.blocked;
}
