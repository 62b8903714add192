// A run's end: its verdict, its files, and the apply of accepted work.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { IF_MEANT } from '../core/verdict/judge.js';
import { abandonDispatch, addGap, amendDispatch, finishDispatch } from '../dispatch/lifecycle.js';
import { announceWaiting } from '../dispatch/notify.js';
import { guardNotes } from '../evidence/guard.js';
import { attemptsOf } from '../ledger/attempts.js';
import { runFolder } from '../ledger/ledger.js';
import { applyPatch } from './apply.js';
import type { Job } from './job.js';
import { answersOf, type MergedResult } from './merge.js';
import { doubtAboutDone } from './plan.js';
import { unnoticedRevert } from './proofs.js';
import { branchRun } from './review/branch.js';
import { sampleOf } from './sample.js';
import { type RunOutcome, runs, storeFolder, type Unresolved } from './state.js';
import { keepOriginals } from './tree/patch.js';
import { sizeOfChange, writePatch } from './tree/trees.js';
import { failureOf, runVerdictOf, unresolvedOf } from './verdict.js';

const MOST_NOTES = 20;

/** Keeps the result, applies or commits it if it is accepted, and gives the dispatch its verdict. */
export async function finishRun(job: Job, merged: MergedResult | { tree: string } | null): Promise<void> {
  const { id, context, frozen, plan, chunks } = job;
  const { ledger } = context;
  const verification = merged && 'judgement' in merged ? merged : null;
  const unresolved = unresolvedOf(job, verification);
  const ended = runVerdictOf(job, verification, unresolved.length);
  const accepted = ended.verdict === 'accepted';
  const tree = merged?.tree ?? plan.snapshot;
  const resumable = job.sampling || ended.verdict === 'blocked' || ended.verdict === 'abandoned';
  const [weakCheck, { files: changedFiles, ...lines }, patch] = await Promise.all([
    accepted && verification ? unnoticedRevert(job, verification) : null,
    sizeOfChange(job.source.store, plan.snapshot, tree),
    keepResult(job, tree, resumable),
  ]);
  job.pool.shrink(0);
  const { apply, partial, branch } = plan.options;
  const isDue = patch && (accepted || (partial && verification?.itemized));

  const rows = attemptsOf(ledger, id);
  const judgements = rows.flatMap(({ judgement }) => judgement ?? []);
  const standing = new Set(chunks.flatMap(({ answers }) => answers.map(({ attempt }) => attempt)));
  const notes = rows
    .flatMap((row) => (standing.has(row.id) && row.judgement?.notes) || [])
    .filter((note) => !accepted || !note.startsWith(IF_MEANT));
  const citations = judgements.flatMap((judgement) => judgement.citations);
  const ofGuards = [verification?.inspection.guard, verification?.inspection.finalGuard].flatMap(guardNotes);
  const passedOver = rows.flatMap(({ worker, ending, next }) =>
    ending?.kind === 'blocked' && ending.unfit && next === 'escalate' ? [[worker, ending.why] as const] : [],
  );
  const passings = [...new Map(passedOver)].map(([worker, why]) => `${worker} was passed over: ${why}`);
  const items = frozen.items.length;
  const outcome: RunOutcome = {
    counts: {
      items,
      alreadyDone: frozen.alreadyDone.length,
      accepted: items - unresolved.length,
      unresolved: unresolved.length,
      chunks: chunks.filter(({ repair }) => !repair).length,
    },
    unresolved,
    unresolvedFile: keepUnresolved(job, unresolved),
    patch,
    changedFiles,
    lines,
    strays: [...new Set(chunks.flatMap(({ strays = [] }) => strays))],
    ...(job.sampling && { sample: sampleOf(job) }),
    applied: false,
    conflict: null,
    blocked: false,
    ...(branch && { branch: { name: branch, commit: null, alone: false } }),
    answerFile: keep(job, 'answer.md', answerText(job, rows.at(-1)?.report ?? '')),
    weakCheck,
    failure: failureOf(job, verification, unresolved),
    questions: [...new Set(judgements.flatMap(({ questions }) => questions))],
    notes: [...new Set([passings, doubtAboutDone(frozen) ?? [], citations, ofGuards, notes].flat())].slice(
      0,
      MOST_NOTES,
    ),
    resumable,
  };

  const record = (application: Partial<RunOutcome>): void =>
    ledger.transaction(() => {
      abandonDispatch(ledger, id, ended.reason);
      if (weakCheck) addGap(ledger, id, `the check is weak: it still passes with ${weakCheck} reverted`);
      const modelRan = rows.find((row) => row.modelRan)?.modelRan;
      amendDispatch(ledger, id, { modelRan });
      finishDispatch(ledger, id, ended);
      runs.update(ledger, id, {
        outcome: { ...outcome, ...application },
        resumable: outcome.resumable,
        pid: null,
        folder: null,
      });
      if (!outcome.resumable) ledger.run('DELETE FROM chunks WHERE dispatchId = ?', id);
    });
  if (isDue && apply && !branch) {
    const patching = { dispatchId: id, root: frozen.root, patch, record: () => record({ applied: true }) };
    const { conflict, blocked } = await applyPatch({ ...context, env: job.pool.env }, patching);
    if (conflict) record({ conflict, blocked });
  } else {
    record({});
    if (isDue && branch) await branchRun(context, id, branch);
  }
  if (!outcome.resumable) rmSync(storeFolder(ledger, id), { recursive: true, force: true });
  if (ended.next === 'person') await announceWaiting(context, id);
}

/** Returns the patch, if anything changed. A run that can't be resumed gives up its store, so what its patches need is kept. */
async function keepResult(
  { id, context, source, plan }: Job,
  tree: string,
  resumable: boolean,
): Promise<string | null> {
  const folder = runFolder(context.ledger, id);
  const patch = tree === plan.snapshot ? null : join(folder, 'result.patch');
  if (patch) await writePatch(source.store, plan.snapshot, tree, patch);
  if (!resumable) await keepOriginals(source.store, folder);
  return patch;
}

function answerText(job: Job, lastReport: string): string {
  const answers = answersOf(job);
  const [only] = answers;
  if (!only) return lastReport;
  if (answers.length === 1 && only.items.length === job.frozen.items.length) return only.text;
  // An answer may also speak of items that failed, and those parts of it count for nothing.
  return answers.map(({ text, items }) => `## The answer for ${items.join(', ')}\n\n${text.trim()}\n`).join('\n');
}

export function keepUnresolved(job: Job, unresolved: readonly Unresolved[]): string | null {
  return keep(job, 'unresolved.json', unresolved.length > 0 ? JSON.stringify(unresolved, null, 2) : '');
}

function keep({ context, id }: Job, name: string, text: string): string | null {
  const file = join(runFolder(context.ledger, id), name);
  if (text.trim() === '') rmSync(file, { force: true });
  else writeFileSync(file, text);
  return text.trim() === '' ? null : file;
}
