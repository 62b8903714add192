import { mentionsItem, readsReport } from '../core/contract/shell.js';
import type { DispatchFacts } from '../core/policy/facts.js';
import type { GateDecision } from '../core/policy/gate.js';
import { modelOf } from '../core/policy/ladder.js';
import { count, listSome } from '../core/text.js';
import type { Context } from '../dispatch/context.js';
import { factsOfRun, foresee } from '../dispatch/facts.js';
import { earlierSendings, waitingRefusal } from '../dispatch/same-work.js';
import { describeSkipped, type Frozen, isCheckable } from '../evidence/freeze.js';
import { splitEvenly } from './chunk.js';
import { latestRunOf } from './find.js';
import { freezeWork, openSource, probeInWorktree } from './prepare.js';
import { isRunning, optionsOf, runs } from './records.js';
import type { RunRequest, Submission, Work } from './request.js';
import { firstWorker, type Start } from './route.js';
import type { Source } from './tree/worktree.js';
import type { Workshop } from './workshop.js';

const CHUNK_SIZE = 50;

export interface Proposal {
  id: string;
  request: RunRequest;
  submission: Submission;
  work: Work;
  start: Start;
}

/** All that is known before a worker starts. */
export interface Survey {
  frozen: Frozen;
  source: Source & { snapshot: string };
  facts: DispatchFacts;
  decision: GateDecision;
  /** The same, or a denial if a limit is reached now. */
  limited: GateDecision;
  /** The items of each chunk. */
  parts: string[][];
  refusal: { rule: string; message: string } | undefined;
  notices: string[];
}

/** Freezes the contract, probes it and asks the rules. Records nothing. A fault is thrown as `bad-input`. */
export async function survey(context: Context, proposal: Proposal, workshop: Workshop, store: string): Promise<Survey> {
  const { id, request, submission, work, start } = proposal;
  const { policy } = context.inForce;
  const listed = await freezeWork(context, submission, work);
  const source = await openSource(listed.root, store, workshop);
  const decide = async (frozen: Frozen): Promise<Pick<Survey, 'facts' | 'decision' | 'limited'>> => {
    const own = {
      checkable: isCheckable(frozen),
      items: frozen.items.length,
      description: work.description,
      prompt: submission.text,
      model: modelOf(policy, start.worker) ?? undefined,
      modelNamed: start.named,
    };
    const facts = factsOfRun(work.declaration, own, submission.takenOver);
    return { facts, ...(await foresee(context, id, facts, start)) };
  };

  const workers = [firstWorker(policy, start, (await decide(listed)).decision)];
  const seconds = optionsOf(request).checkTimeoutSeconds * Math.ceil(listed.items.length / CHUNK_SIZE || 1);
  const probed = await probeInWorktree(listed, source, workshop, { policy, workers, seconds, signal: request.signal });
  const frozen = { ...probed, snapshot: source.snapshot };

  const earlier = work.declaration.kind === 'contract' ? earlierSendings(context.ledger, frozen) : [];
  const waiting = earlier.find(({ next }) => next === 'person');
  const latest = runs.get(context.ledger, latestRunOf(context.ledger, frozen.root, frozen.contract));
  const stopped = latest?.resumable && !isRunning(latest) && latest.dispatchId;
  const refusal = waiting && waitingRefusal(waiting);
  if (refusal && runs.get(context.ledger, waiting.id)?.resumable)
    refusal.message += ` \`waybill run --resume ${waiting.id}\` goes on with it.`;

  const { check, guard } = frozen.contract;
  // One answer to one check can't be put together from parts.
  const indivisible = readsReport(check) && !mentionsItem(check ?? '');
  const parts = splitEvenly(frozen.items, request.chunkSize ?? (indivisible ? Number.POSITIVE_INFINITY : CHUNK_SIZE));
  const notices = [
    ...describeSkipped(frozen.skipped),
    start.skipped.length > 0 &&
      `${count(start.skipped.length, 'rung')} skipped, since an \`api\` worker can't edit: ${start.skipped.join(', ')}`,
    frozen.guardWasRed &&
      `the guard \`${guard}\` is red before the work, in a worktree. The work is accepted only if it turns green. If it needs ignored files, list them in .worktreeinclude`,
    stopped &&
      `this starts afresh. Dispatch ${stopped} was the same work, and \`waybill run --resume ${stopped}\` would finish it`,
    doubtAboutDone(frozen),
  ].flatMap((notice) => (notice ? [`${notice}.`] : []));
  return { frozen, source, ...(await decide(frozen)), parts, refusal, notices };
}

/** A check such as `! grep old "$ITEM"` passes on a misspelt path, which would then count as done without a word. */
export function doubtAboutDone({ items, alreadyDone, fileItems }: Frozen): string | null {
  const files = new Set(fileItems);
  const absent = alreadyDone.filter((item) => !files.has(item));
  const mostAreFiles = files.size * 2 >= items.length + alreadyDone.length;
  if (absent.length === 0 || !mostAreFiles) return null;
  return `no such file, yet left out as done because the check passes: ${listSome(absent, 5)}`;
}
