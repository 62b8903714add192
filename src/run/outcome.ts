import { clip, count, number, oneLine } from '../core/text.js';
import type { Problem } from '../core/verdict/findings.js';
import type { DispatchVerdict, Next } from '../core/vocabulary.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import type { Verification } from './verify.js';

export interface Unresolved {
  item: string;
  why: string;
}

/** What a run came to, beside its dispatch. Files are absolute paths, and null where there is none. */
export interface Outcome {
  /** `accepted` and `unresolved` add up to `items`. A single task has no items. */
  counts: { items: number; alreadyDone: number; accepted: number; unresolved: number; chunks: number };
  unresolved: Unresolved[];
  /** The same as a JSON file, which a contract's `items` can name. */
  unresolvedFile: string | null;
  /** The work that stands, and how many files it changes. */
  patch: string | null;
  changedFiles: number;
  applied: boolean;
  /** Why a patch that was to be applied was not. */
  conflict: string | null;
  /** That reason is a failed write, and no edit of the user's. */
  blocked?: boolean;
  /** The answers that stand, or the last one if none does. */
  answerFile: string | null;
  /** A changed file that can be reverted without the check noticing. */
  weakCheck: string | null;
  questions: string[];
  notes: string[];
  resumable: boolean;
}

export interface RunVerdict {
  verdict: DispatchVerdict;
  next: Next;
  reason: string;
}

/** The dispatch's verdict. Only the verification of the merged result can make it `accepted`. */
export function runVerdictOf(job: Job, verification: Verification | null, unresolved: number): RunVerdict {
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
export function unresolvedOf({ chunks, signal }: Job, verification: Verification | null): Unresolved[] {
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
