import { sendBackMessage } from '../../core/report/instructions.js';
import { clip } from '../../core/text.js';
import type { ModelResponse } from '../../core/usage.js';
import { judge } from '../../core/verdict/judge.js';
import type { Ending, Trail } from '../../core/worker.js';
import { checkCitations } from '../../evidence/citations.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { type DispatchRow, HOST_IGNORED_GATE } from '../../ledger/dispatches.js';
import { recordResponses } from '../../ledger/responses.js';
import { attempts, dispatches, recordDispatch } from '../../ledger/writable.js';
import type { Context } from '../context.js';
import { endAttempt, LEASE_MS } from '../lifecycle.js';
import { frozenOf } from '../same-work.js';
import { attemptsIn, type Conversation, latestAttempt, type WorkerIds } from './conversation.js';
import { nextFor, recordOutcome } from './outcome.js';

/** How a worker's turn ended, from whichever event says so first. */
export interface WorkerEnd extends WorkerIds {
  role: string | null;
  /** Its first prompt, for a worker that no gate saw. */
  prompt: string | null;
  ending: Ending;
  answer: string;
  trail: Trail | null;
  responses: ModelResponse[] | null;
  model: string | null;
  /** The worktree that the host gave it. */
  worktree?: string | null;
  /** The host will give it another turn if asked. */
  reachable: boolean;
  /** The host says that no send-back led to this stop. */
  firstStop?: boolean;
}

const MAX_REPORT_CHARACTERS = 2_000_000;

/** Judges a worker's turn and settles its attempt, once. Returns the send-back, when there is one. */
export async function concludeWorker(
  context: Context,
  conversation: Conversation,
  end: WorkerEnd,
): Promise<string | null> {
  const { ledger } = context;
  const attempt = ledger.transaction(
    () => latestAttempt(ledger, conversation.session, end) ?? adopt(context, conversation, end),
  );
  const { dispatchId, id: attemptId } = attempt;
  // A second copy of the first stop must not end the turn that the send-back began.
  if (attempt.reason === 'send-back' && end.firstStop && attempt.endedAt === null) return null;
  if (end.responses) recordResponses(ledger, end.responses, { dispatchId, attemptId });
  if (attempt.endedAt !== null) return null;

  // A worker that ran though denied was never given its instructions.
  const instructed =
    context.inForce.policy.mode === 'enforce' && dispatches.get(ledger, dispatchId)?.verdict !== 'denied';
  const frozen = instructed ? frozenOf(ledger, dispatchId) : null;
  const deadline = Date.now() + context.inForce.policy.checks.timeoutSeconds * 1000;
  const { ending, answer, trail, worktree = null } = end;
  const place = attempt.place && { ...attempt.place, folder: worktree ?? attempt.place.folder };
  const running = {
    ...attempt,
    place,
    agentId: end.agentId ?? attempt.agentId,
    modelRan: end.model ?? attempt.modelRan,
  };
  const where = { root: worktree ?? conversation.root, cwd: worktree ?? conversation.cwd, trail };
  const judgement = frozen
    ? await (await import('./verify.js')).verifyWork(context, conversation, frozen, running, {
        ending,
        answer,
        trail,
        deadline,
      })
    : judge({ ending, answer, trail, items: [], inspection: null, citations: await checkCitations(answer, where) });
  const next = await nextFor(context, conversation, running, judgement, frozen !== null, end.reachable);

  const { agentId, modelRan } = running;
  const settled = ledger.transaction(() => {
    const report = clip(answer, MAX_REPORT_CHARACTERS);
    if (!endAttempt(ledger, attemptId, { judgement, next, ending, report, agentId, modelRan, place, responses: null }))
      return false;
    if (attempt.reason === 'first') dispatches.update(ledger, dispatchId, { modelRan });
    if (next === 'send-back') {
      const { worker, callId, modelChosen, items, hostPid } = attempt;
      const timing = { startedAt: Date.now(), slotUntil: Date.now() + LEASE_MS, workerStarted: true };
      attempts.insert(ledger, {
        dispatchId,
        reason: 'send-back',
        worker,
        callId,
        agentId,
        modelChosen,
        items,
        place,
        hostPid,
        ...timing,
      });
    }
    recordOutcome(ledger, dispatchId, judgement, next);
    return true;
  });
  if (!settled) return null;
  if (next === 'send-back') return sendBackMessage(judgement, (frozen?.items.length ?? 0) > 0);
  if (next === 'person') await (await import('../notify.js')).announceWaiting(context, dispatchId);
  if (attemptsIn(ledger, conversation.session, "verdict = 'unverified' AND judgement ->> 'awaitsSibling'").length > 0) {
    await (await import('./verify.js')).verifyAwaiting(context, conversation, deadline);
  }
  return null;
}

/** Records a worker that has no attempt: one that no gate saw, whose gate was cut short, or that ran though denied. */
function adopt(
  { ledger }: Context,
  { host, session, root }: Conversation,
  { agentId, callId, role, prompt, responses }: WorkerEnd,
): AttemptRow {
  const startedAt = Math.round(responses?.[0]?.at ?? Date.now());
  const known: DispatchRow | undefined = callId
    ? dispatches.where(ledger, 'session = ? AND callId = ?', session, callId)[0]
    : undefined;
  if (known?.verdict === 'denied') {
    const route = known.action === 'offsite' ? 'offsite-run-locally' : 'local';
    dispatches.update(ledger, known.id, { route, gaps: [...known.gaps, HOST_IGNORED_GATE] });
  }
  const dispatchId =
    known?.id ??
    recordDispatch(ledger, { source: 'hook', host, session, project: root, callId, role, startedAt }, prompt);
  return attempts.get(
    ledger,
    attempts.insert(ledger, { dispatchId, reason: 'first', callId, agentId, startedAt }),
  ) as AttemptRow;
}
