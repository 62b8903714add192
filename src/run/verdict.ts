// What a run comes to, from its chunks and its merged result.
import { clip, count, number, oneLine } from '../core/text.js';
import type { Problem } from '../core/verdict/findings.js';
import type { DispatchVerdict, Next } from '../core/vocabulary.js';
import { fromFirstFailure } from '../evidence/check-output.js';
import type { Chunk } from './chunk.js';
import type { Job } from './job.js';
import type { MergedResult } from './merge.js';
import { sampleOf } from './sample.js';
import type { Unresolved } from './state.js';

const HELD_BACK = 'held back, as its work is not proven without the rest';

export interface RunVerdict {
  verdict: DispatchVerdict;
  next: Next;
  reason: string;
}

/** The dispatch's verdict. Only the verification of the merged result can make it `accepted`. */
export function runVerdictOf(job: Job, verification: MergedResult | null, unresolved: number): RunVerdict {
  const { chunks, halt, frozen, plan } = job;
  const merged = verification?.judgement;
  if (merged?.verdict === 'accepted') return { verdict: 'accepted', next: 'none', reason: merged.reason };
  if (job.signal.aborted) return { verdict: 'abandoned', next: 'none', reason: 'it was stopped' };
  const first = (status: Chunk['status']) => chunks.find((chunk) => chunk.status === status);
  const failed = first('unresolved')?.last?.judgement;
  const next = plan.hasContract && (failed || halt?.needsPerson) ? 'person' : 'none';
  const stop = halt?.reason ?? first('blocked')?.last?.judgement.reason;
  if (stop) return { verdict: 'blocked', next, reason: stop };
  if (job.sampling) {
    const { items, passed, deferred } = sampleOf(job);
    const waiting =
      deferred > 0
        ? `, and ${number(deferred)} failed only a command over the whole tree, which may be waiting for the rest`
        : '';
    const reason = `it stopped after a sample of ${count(items, 'item')}, of which ${number(passed)} passed${waiting}`;
    return { verdict: failed?.verdict ?? 'unverified', next: 'none', reason };
  }
  if (merged?.verdict === 'blocked') return { verdict: 'blocked', next, reason: merged.reason };
  if (failed) {
    const share = `${number(unresolved)} of ${count(frozen.items.length, 'item')} failed at the top of the ladder`;
    return { verdict: failed.verdict, next, reason: verification?.itemized ? share : failed.reason };
  }
  if (merged?.verdict === 'refuted' && plan.hasContract)
    return { verdict: 'refuted', next: 'person', reason: `in the merged result, ${merged.reason}` };
  const [only, another] = chunks;
  const own = !another && only?.status !== 'accepted' ? only?.last?.judgement.reason : undefined;
  return { verdict: 'unverified', next: 'none', reason: own ?? merged?.reason ?? 'nothing was checked' };
}

/** Every item that Waybill can't vouch for. Those that failed by themselves come first. */
export function unresolvedOf({ chunks, signal, sampling }: Job, verification: MergedResult | null): Unresolved[] {
  if (verification?.judgement.verdict === 'accepted') return [];
  const whys = new Map<string, string>();
  for (const { owed, last, repair } of chunks) {
    const problems = new Map(last?.judgement.problems.map((problem) => [problem.item, problem]));
    const isHeldBack = last?.judgement.verdict === 'refuted' && [...problems.keys()].some((item) => item !== null);
    const otherwise = isHeldBack ? HELD_BACK : (last?.judgement.reason ?? 'no worker has finished it');
    for (const item of repair ? [] : owed) {
      const own = last?.judgement.verdict === 'blocked' ? undefined : problems.get(item);
      whys.set(item, own ? describe(own) : otherwise);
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
    : `${signal.aborted || sampling ? 'it was stopped' : 'it failed'} before the merged result was checked`;
  // Short of a merged result, an item stands on its own chunk's evidence.
  const unproven = verification
    ? chunks
    : chunks.filter(({ status }) => status === 'deferred' || status === 'unverified');
  const rest = unproven.flatMap(({ items, repair }) => (repair ? [] : items.filter((item) => !whys.has(item))));
  return [...whys.keys(), ...rest].map((item) => entry(item, held));
}

/** More on why the work as a whole is refuted, where no item's line says it: what the command printed, or the finding. */
export function failureOf(
  { chunks }: Job,
  verification: MergedResult | null,
  unresolved: readonly Unresolved[],
): string | undefined {
  const judgement =
    verification?.judgement ?? chunks.findLast(({ status }) => status === 'unresolved')?.last?.judgement;
  const problem = judgement?.verdict === 'refuted' ? judgement.problems.find(({ item }) => item === null) : undefined;
  if (!problem || unresolved.some(({ why }) => why === describe(problem))) return undefined;
  const detail = problem.output ? gistOf(problem.output) : oneLine(problem.text);
  return detail === judgement?.reason ? undefined : clip(detail, 400);
}

function describe({ text, output }: Problem): string {
  return clip(output ? `${oneLine(text)}: ${gistOf(output)}` : oneLine(text), 300);
}

/** From the first failure on, and without the lines in which a package manager says what it is about to run. */
function gistOf(output: string): string {
  return oneLine(fromFirstFailure(output).replace(/^(> .*\n+)+/, ''));
}
