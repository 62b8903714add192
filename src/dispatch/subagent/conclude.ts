import { existsSync } from 'node:fs';
import { sendBackMessage } from '../../core/report/instructions.js';
import { clip } from '../../core/text.js';
import type { ModelResponse } from '../../core/usage.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { type EditEvidence, withEdits } from '../../core/verdict/uncontracted.js';
import type { Ending, ToolLog } from '../../core/worker.js';
import { assessAnswer } from '../../evidence/assess.js';
import type { Frozen } from '../../evidence/freeze.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { type DispatchRow, dispatches, HOST_IGNORED_GATE } from '../../ledger/dispatches.js';
import { recordResponses } from '../../ledger/responses.js';
import type { Context } from '../context.js';
import {
  addGap,
  adoptAttempt,
  amendDispatch,
  awaitsVerdict,
  beginNextTurn,
  endAttempt,
  finishDispatch,
  openDispatch,
  whileChecking,
} from '../lifecycle.js';
import { frozenOf } from '../same-work.js';
import { baselineOf, dropBaselineOf } from './baselines.js';
import { attemptsIn, type Conversation, checksDeadline, latestAttempt, type WorkerIds } from './conversation.js';
import { nextFor } from './outcome.js';

/** How a worker's turn ended, from whichever event says so first. */
export interface WorkerEnd extends WorkerIds {
  role: string | null;
  /** Its first prompt, for a worker that no gate saw. */
  prompt: string | null;
  ending: Ending;
  answer: string;
  toolLog: ToolLog | null;
  responses: ModelResponse[] | null;
  model: string | null;
  effort?: string | null;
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
  if (!awaitsVerdict(attempt)) return null;

  // A worker that ran though denied was never given its instructions.
  const instructed =
    context.inForce.policy.mode === 'enforce' && dispatches.get(ledger, dispatchId)?.verdict !== 'denied';
  const frozen = instructed ? frozenOf(ledger, dispatchId) : null;
  const deadline = checksDeadline(context, conversation);
  const seen = {
    ending: end.ending,
    report: clip(end.answer, MAX_REPORT_CHARACTERS),
    place: attempt.place && { ...attempt.place, folder: end.worktree ?? attempt.place.folder },
    agentId: end.agentId ?? attempt.agentId,
    modelRan: end.model ?? attempt.modelRan,
    effortRan: end.effort ?? attempt.effortRan,
    hostPid: conversation.hostPid ?? attempt.hostPid,
  };
  const ended = { ...attempt, ...seen };
  const judgement = await judgeTurn(context, conversation, frozen, ended, end, deadline);
  const next = frozen ? await nextFor(context, conversation, ended, judgement, end.reachable) : 'none';

  const settled = ledger.transaction(() => {
    if (!endAttempt(ledger, attemptId, { ...seen, judgement, next, responses: null })) return false;
    if (next === 'send-back') beginNextTurn(ledger, ended, { reason: 'send-back' });
    finishDispatch(ledger, dispatchId, { verdict: judgement.verdict, reason: judgement.reason, next });
    return true;
  });
  if (!settled) return null;
  dropBaselineOf(ledger, ended);
  if (next === 'send-back') return sendBackMessage(judgement, (frozen?.items.length ?? 0) > 0);
  if (next === 'person') await (await import('../notify.js')).runNotify(context, dispatchId);
  if (attemptsIn(ledger, conversation.session, "verdict = 'unverified' AND judgement ->> 'awaitsSibling'").length > 0) {
    await (await import('./verify.js')).verifyAwaiting(context, conversation, deadline);
  }
  return null;
}

async function judgeTurn(
  context: Context,
  conversation: Conversation,
  frozen: Frozen | null,
  attempt: AttemptRow,
  { ending, answer, toolLog, worktree }: WorkerEnd,
  deadline: number,
): Promise<Judgement> {
  // An event about a worker in a worktree takes that for the project.
  const root = dispatches.get(context.ledger, attempt.dispatchId)?.project ?? conversation.root;
  const alarms = worktree
    ? await (await import('../../evidence/isolation.js')).isolationAlarms(
        { root, worktree, toolLog, since: attempt.startedAt },
        { env: context.env, deadline },
      )
    : [];
  const turn = { ending, answer, toolLog, alarms };
  if (frozen) {
    const { verifyWork } = await import('./verify.js');
    return whileChecking(context.ledger, attempt, () =>
      verifyWork(context, conversation, frozen, attempt, { ...turn, deadline }),
    );
  }
  const where = worktree && existsSync(worktree) ? { root: worktree, cwd: worktree } : conversation;
  const edits = await editsOf(context, conversation, attempt, answer, toolLog);
  if (!edits) return assessAnswer(turn, where);
  return withEdits(assessAnswer({ ...turn, alarms: [...alarms, ...edits.alarms] }, where), edits);
}

/** Most workers only read, and for those the inspection is never loaded. */
async function editsOf(
  context: Context,
  conversation: Conversation,
  attempt: AttemptRow,
  answer: string,
  toolLog: ToolLog | null,
): Promise<(EditEvidence & { alarms: string[] }) | null> {
  const { ledger } = context;
  if (!toolLog || toolLog.edits.length + toolLog.commands.length === 0) return null;
  const baseline = baselineOf(ledger, attempt);
  if (!baseline) {
    if (toolLog.edits.length > 0 && context.inForce.policy.inspect !== 'off')
      addGap(ledger, attempt.dispatchId, 'its edits were not inspected, since the tree was not recorded as it started');
    return null;
  }
  const { examineEdits } = await import('./uncontracted.js');
  return whileChecking(ledger, attempt, () =>
    examineEdits(context, conversation, { attempt, baseline, answer, toolLog }),
  );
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
    amendDispatch(ledger, known.id, { route: known.action === 'offsite' ? 'offsite-run-locally' : 'local' });
    addGap(ledger, known.id, HOST_IGNORED_GATE);
  }
  const dispatchId =
    known?.id ??
    openDispatch(ledger, { source: 'hook', host, session, project: root, callId, role, startedAt }, prompt);
  return adoptAttempt(ledger, { dispatchId, reason: 'first', callId, agentId, startedAt });
}
