import { hostname } from 'node:os';
import { quotesBlock } from '../../core/contract/block.js';
import { classOf, declarationOrBlock } from '../../core/contract/declaration.js';
import { type GateDecision, placedOn } from '../../core/policy/gate.js';
import { workerFor } from '../../core/policy/ladder.js';
import { clip, number } from '../../core/text.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { newId } from '../../ledger/table.js';
import { admit } from '../admit.js';
import type { Context } from '../context.js';
import { factsOfCall } from '../facts.js';
import { amendDispatch, beginAttempt, discardDispatch, openDispatch, reopenDispatch } from '../lifecycle.js';
import type { BriefReading, Call, CallAnswer } from './call.js';
import { type Conversation, latestAttempt } from './conversation.js';
import { announceRoute, denialFor } from './ruling.js';
import { whyPassedOver } from './rungs.js';

const MAX_PROMPT_CHARACTERS = 1_000_000;
const STRAY_BLOCK = 'its `waybill` block is only text, since it neither opens nor closes the prompt';

/** Classes, gates and records a call to start a worker, and says what the host is to do with it. */
export async function gateCall(context: Context, conversation: Conversation, call: Call): Promise<CallAnswer> {
  const { ledger } = context;
  const { policy } = context.inForce;
  const { host, session, root, canStart, runTool } = conversation;
  const { callId, parentAgent, role, description } = call;
  const row = {
    source: 'hook',
    host,
    session,
    project: root,
    callId,
    parentAgent,
    role,
    description: clip(description, 500),
  } as const;
  const prompt = call.prompt && clip(call.prompt, MAX_PROMPT_CHARACTERS);

  // Recorded before any probe, so that a hook that is killed still leaves its trace.
  const id = newId('d');
  const seen = ledger.transaction(() => {
    // An import can read a call from the host's log while it still waits its turn.
    for (const early of dispatches.where(ledger, "session = ? AND callId = ? AND source = 'log'", session, callId))
      discardDispatch(ledger, early.id);
    const earlier = seenBefore(context, session, callId, prompt);
    if (!earlier) openDispatch(ledger, { ...row, id, verdict: 'running', gaps: ['the gate did not finish'] }, prompt);
    return earlier;
  });
  if (seen) return seen.verdict === 'denied' ? { deny: denialFor(context, seen.id, runTool) } : {};

  const reading = await read(context, conversation, call, id);
  const { continues } = reading;
  const parent = parentAgent && latestAttempt(ledger, session, { agentId: parentAgent });
  const depth =
    call.depth ?? (parentAgent ? ((parent && dispatches.get(ledger, parent.dispatchId)?.depth) || 1) + 1 : 1);
  const enforced = policy.mode === 'enforce';
  const moveOf = (decision: GateDecision): Pick<GateDecision, 'worker' | 'model' | 'effort'> => {
    const worker = enforced ? (continues ? continues.worker : decision.worker) : null;
    if (!worker) return { worker, model: call.model, effort: null };
    const { model, effort } = placedOn(policy, worker, call.model);
    if (call.keepsEffort) return { worker, model, effort: null };
    return { worker, model, effort: effort ?? call.effortOn?.(model, decision.action === 'atLeast') ?? null };
  };

  const { decision, refused } = await admit(context, {
    id,
    row: { ...row, fingerprint: reading.fingerprint, gaps: reading.gaps },
    prompt,
    facts: { ...factsOfCall(call, host, depth, reading.facts), ...(call.blockOnly && { prompt: undefined }) },
    lookUps: conversation.lookUps,
    payer: conversation.payer,
    canStart,
    passedOver: (worker) => whyPassedOver(context, conversation, id, worker),
    needsSlot: true,
    continues: continues?.dispatchId,
    refusal: reading.refusal,
    onAdmitted(admitted) {
      const { worker: moved, model, effort } = moveOf(admitted);
      beginAttempt(ledger, {
        dispatchId: continues?.dispatchId ?? id,
        reason: continues?.reason ?? 'first',
        callId,
        worker: moved ?? workerFor(policy, model, call.effort),
        modelChosen: model,
        effortChosen: effort,
        items: continues?.items,
        place: {
          machine: hostname(),
          folder: call.isolated ? null : (continues?.root ?? root),
          account: null,
          baseUrl: null,
          sandboxed: false,
        },
      });
      if (moved && effort !== admitted.effort) amendDispatch(ledger, id, { effortChosen: effort });
      if (!continues) return;
      discardDispatch(ledger, id);
      reopenDispatch(ledger, continues.dispatchId);
    },
  });
  if (refused) return { deny: denialFor(context, id, runTool) };
  const { worker, effort } = moveOf(decision);
  const tell = announceRoute(context, { id, call, reading, decision });
  if (!enforced) return {};
  return {
    ask: decision.action === 'ask' ? `Waybill (rule ${decision.rule}): ${decision.message}` : undefined,
    worker: worker ? policy.workers[worker] : undefined,
    effort,
    prompt: reading.prompt,
    tell,
  };
}

/** Two installs of the hook both get each event. */
function seenBefore(
  { ledger }: Context,
  session: string,
  callId: string | null,
  prompt: string | null,
): DispatchRow | undefined {
  if (callId === null) return undefined;
  const samePrompt = '(SELECT prompt FROM briefs WHERE dispatchId = id) IS ?';
  const [first] = dispatches.where(ledger, `session = ? AND callId = ? AND ${samePrompt}`, session, callId, prompt);
  const continued = first ? undefined : latestAttempt(ledger, session, { callId });
  return (
    first ?? (continued && continued.reason !== 'first' ? dispatches.get(ledger, continued.dispatchId) : undefined)
  );
}

async function read(context: Context, conversation: Conversation, call: Call, id: string): Promise<BriefReading> {
  if (call.prompt === null) return { gaps: ['the brief could not be read, so only rules that need no text applied'] };
  if (call.prompt.length > MAX_PROMPT_CHARACTERS) {
    const problem = `the prompt is over the limit of ${number(MAX_PROMPT_CHARACTERS)} characters`;
    const hint = 'Put the bulk in a file, and name the file in the prompt.';
    const denies = context.inForce.policy.onError === 'deny';
    context.tellUser(`${problem}, so ${denies ? 'onError denies it' : 'only rules that need no text applied'}.`);
    if (denies) return { refusal: { rule: 'onError', message: `${problem}. ${hint}` } };
    return { gaps: [`${problem}, so it was not read and only its start is kept`] };
  }
  const found = declarationOrBlock(call.prompt);
  if (found.kind !== 'block' && found.kind !== 'continue') {
    const gaps = found.kind === 'none' && quotesBlock(call.prompt) ? [STRAY_BLOCK] : [];
    return { facts: { ...classOf(found), checkable: false, items: 0 }, gaps, tell: gaps };
  }
  return (await import('./read-contract.js')).readContractCall(
    context,
    conversation,
    { ...call, prompt: call.prompt },
    found,
    id,
  );
}
