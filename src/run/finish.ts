// A run's end: its verdict, its files, and the apply of accepted work.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { clip, count, number, oneLine } from '../core/text.js';
import type { Problem } from '../core/verdict/findings.js';
import type { DispatchVerdict, Next } from '../core/vocabulary.js';
import { abandonDispatch, addGap, amendDispatch, finishDispatch } from '../dispatch/lifecycle.js';
import { announceWaiting } from '../dispatch/notify.js';
import { attemptsOf } from '../ledger/attempts.js';
import { runFolder } from '../ledger/ledger.js';
import { applyPatch } from './apply.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import { answersOf, type MergedResult, unnoticedRevert } from './merge.js';
import { doubtAboutDone } from './plan.js';
import { type RunOutcome, runs, storeFolder, type Unresolved } from './state.js';
import { keepOriginals } from './tree/patch.js';
import { changesBetween, writePatch } from './tree/trees.js';

const MOST_NOTES = 20;

/** Keeps the result, applies it if it is accepted, and gives the dispatch its verdict. */
export async function finishRun(job: Job, verification: MergedResult | null): Promise<void> {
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
    unresolvedFile: keep(job, 'unresolved.json', unresolved.length > 0 ? JSON.stringify(unresolved, null, 2) : ''),
    patch,
    changedFiles,
    applied: false,
    conflict: null,
    blocked: false,
    answerFile: keep(job, 'answer.md', answerText(job, rows.at(-1)?.report ?? '')),
    weakCheck,
    questions: [...new Set(judgements.flatMap(({ questions }) => questions))],
    notes: [...new Set([passings, doubtAboutDone(frozen) ?? [], citations, notes].flat())].slice(0, MOST_NOTES),
    resumable: ended.verdict === 'blocked' || ended.verdict === 'abandoned',
  };

  if (!outcome.resumable) await keepOriginals(job.source.store, runFolder(ledger, id));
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
  if (applies) {
    const patching = { dispatchId: id, root: frozen.root, patch, record: () => record({ applied: true }) };
    const { conflict, blocked } = await applyPatch({ ...context, env: job.pool.env }, patching);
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

export interface RunVerdict {
  verdict: DispatchVerdict;
  next: Next;
  reason: string;
}

/** The dispatch's verdict. Only the verification of the merged result can make it `accepted`. */
function runVerdictOf(job: Job, verification: MergedResult | null, unresolved: number): RunVerdict {
  const { chunks, halt, frozen, plan } = job;
  const merged = verification?.judgement;
  if (merged?.verdict === 'accepted') return { verdict: 'accepted', next: 'none', reason: merged.reason };
  if (job.signal.aborted) return { verdict: 'abandoned', next: 'none', reason: 'it was stopped' };
  const first = (status: Chunk['status']) => chunks.find((chunk) => chunk.status === status);
  const failed = first('unresolved')?.last?.judgement;
  const next = plan.hasContract && (failed || halt?.needsPerson) ? 'person' : 'none';
  const stop = halt?.reason ?? first('blocked')?.last?.judgement.reason;
  if (stop) return { verdict: 'blocked', next, reason: stop };
  if (merged?.verdict === 'blocked') return { verdict: 'blocked', next, reason: merged.reason };
  if (failed) {
    const share = `${number(unresolved)} of ${count(frozen.items.length, 'item')} failed at the top of the ladder`;
    return { verdict: failed.verdict, next, reason: verification?.itemized ? share : failed.reason };
  }
  if (merged?.verdict === 'refuted' && plan.hasContract)
    return { verdict: 'refuted', next: 'person', reason: `in the merged result, ${merged.reason}` };
  const own = chunks.length === 1 ? chunks[0]?.last?.judgement.reason : undefined;
  return { verdict: 'unverified', next: 'none', reason: own ?? merged?.reason ?? 'nothing was checked' };
}

/** Every item that Waybill can't vouch for. Those that failed by themselves come first. */
function unresolvedOf({ chunks, signal }: Job, verification: MergedResult | null): Unresolved[] {
  if (verification?.judgement.verdict === 'accepted') return [];
  const whys = new Map<string, string>();
  for (const { owed, last, repair } of chunks) {
    const problems = new Map(last?.judgement.problems.map((problem) => [problem.item, problem]));
    for (const item of repair ? [] : owed) {
      const own = last?.judgement.verdict === 'blocked' ? undefined : problems.get(item);
      whys.set(item, own ? describe(own) : (last?.judgement.reason ?? 'no worker has finished it'));
    }
  }
  const found = new Map(verification?.judgement.problems.map((problem) => [problem.item, describe(problem)]));
  const entry = (item: string, otherwise: string): Unresolved => ({
    item,
    why: whys.get(item) ?? found.get(item) ?? otherwise,
  });
  if (verification?.itemized) return verification.judgement.failing.map((item) => entry(item, 'the check fails'));
  const held = verification
    ? (found.get(null) ?? verification.judgement.reason)
    : `${signal.aborted ? 'it was stopped' : 'it failed'} before the merged result was checked`;
  // Short of a merged result, an item stands on its own chunk's evidence.
  const unproven = verification
    ? chunks
    : chunks.filter(({ status }) => status === 'deferred' || status === 'unverified');
  const rest = unproven.flatMap(({ items, repair }) => (repair ? [] : items.filter((item) => !whys.has(item))));
  return [...whys.keys(), ...rest].map((item) => entry(item, held));
}

function describe({ text, output }: Problem): string {
  return clip(oneLine(output ? `${text}: ${output}` : text), 300);
}
