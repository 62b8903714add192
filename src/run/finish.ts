import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { abandonDispatch, addGap, amendDispatch, finishDispatch } from '../dispatch/lifecycle.js';
import { announceWaiting } from '../dispatch/notify.js';
import { attemptsOf } from '../ledger/attempts.js';
import { runFolder } from '../ledger/ledger.js';
import { applyPatch } from './apply.js';
import type { Job } from './job.js';
import { type Outcome, runVerdictOf, unresolvedOf } from './outcome.js';
import { runs, storeFolder } from './records.js';
import { doubtAboutDone } from './survey.js';
import { keepOriginals } from './tree/patch.js';
import { changesBetween, writePatch } from './tree/trees.js';
import { answersOf, unnoticedRevert, type Verification } from './verify.js';

const MOST_NOTES = 20;

/** Keeps the result, applies it if it is accepted, and gives the dispatch its verdict. */
export async function finishRun(job: Job, verification: Verification | null): Promise<void> {
  const { id, context, frozen, plan, chunks } = job;
  const { ledger } = context;
  const unresolved = unresolvedOf(job, verification);
  const ended = runVerdictOf(job, verification, unresolved.length);
  const accepted = ended.verdict === 'accepted';
  const tree = verification?.tree ?? plan.snapshot;
  const weakCheck = accepted ? await unnoticedRevert(job, tree) : null;

  const changedFiles = (await changesBetween(job.source.store, plan.snapshot, tree)).length;
  const patch = changedFiles > 0 ? join(runFolder(ledger, id), 'result.patch') : null;
  if (patch) await writePatch(job.source.store, plan.snapshot, tree, patch);
  const applies = patch && plan.options.apply && (accepted || (plan.options.partial && verification?.itemized));

  const rows = attemptsOf(ledger, id);
  const judgements = rows.flatMap(({ judgement }) => judgement ?? []);
  const standing = new Set(chunks.flatMap(({ answers }) => answers.map(({ attempt }) => attempt)));
  const notes = rows.flatMap((row) => (standing.has(row.id) && row.judgement?.notes) || []);
  const citations = judgements.flatMap((judgement) => judgement.citations);
  const items = frozen.items.length;
  const outcome: Outcome = {
    counts: {
      items,
      alreadyDone: frozen.alreadyDone.length,
      accepted: items - unresolved.length,
      unresolved: unresolved.length,
      chunks: chunks.filter(({ repair }) => !repair).length,
    },
    unresolved,
    unresolvedFile: keep(job, 'unresolved.json', unresolved.length > 0 ? JSON.stringify(unresolved, null, 2) : ''),
    patch,
    changedFiles,
    applied: false,
    conflict: null,
    blocked: false,
    answerFile: keep(job, 'answer.md', answerText(job, rows.at(-1)?.report ?? '')),
    weakCheck,
    questions: [...new Set(judgements.flatMap(({ questions }) => questions))],
    notes: [...new Set([doubtAboutDone(frozen) ?? [], citations, notes].flat())].slice(0, MOST_NOTES),
    resumable: ended.verdict === 'blocked' || ended.verdict === 'abandoned',
  };

  if (!outcome.resumable) await keepOriginals(job.source.store, runFolder(ledger, id));
  const record = (application: Partial<Outcome>): void =>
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
  if (applies) {
    const patching = { dispatchId: id, root: frozen.root, patch, record: () => record({ applied: true }) };
    const { conflict, blocked } = await applyPatch({ ...context, env: job.workshop.env }, patching);
    if (conflict) record({ conflict, blocked });
  } else {
    record({});
  }
  if (!outcome.resumable) rmSync(storeFolder(ledger, id), { recursive: true, force: true });
  if (ended.next === 'person') await announceWaiting(context, id);
}

function answerText(job: Job, lastReport: string): string {
  const answers = answersOf(job);
  const [only] = answers;
  if (!only) return lastReport;
  if (answers.length === 1 && only.items.length === job.frozen.items.length) return only.text;
  // An answer may also speak of items that failed, and those parts of it count for nothing.
  return answers.map(({ text, items }) => `## The answer for ${items.join(', ')}\n\n${text.trim()}\n`).join('\n');
}

function keep({ context, id }: Job, name: string, text: string): string | null {
  const file = join(runFolder(context.ledger, id), name);
  if (text.trim() === '') rmSync(file, { force: true });
  else writeFileSync(file, text);
  return text.trim() === '' ? null : file;
}
