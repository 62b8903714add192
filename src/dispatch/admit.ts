import type { DispatchFacts } from '../core/policy/facts.js';
import { type GateDecision, type GateOptions, gate, placedOn } from '../core/policy/gate.js';
import { workerFor } from '../core/policy/ladder.js';
import type { Policy } from '../core/policy/policy.js';
import type { Arm } from '../core/vocabulary.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import type { Context } from './context.js';
import { gatherFacts, type LookUps, type Payer, quotaOf } from './facts.js';
import { drawArm } from './holdout.js';
import { handOver, limitOnStart, recordRuling } from './lifecycle.js';
import type { PlanQuota } from './quota.js';

export interface AdmissionRequest extends GateOptions {
  id: string;
  /** Where it comes from. The facts and the decision are added to it. */
  row: Partial<DispatchRow> & Pick<DispatchRow, 'source'>;
  prompt: string | null;
  facts: DispatchFacts;
  lookUps?: LookUps;
  payer?: Payer;
  /** It needs a free `limits.parallel` slot now. */
  needsSlot: boolean;
  /** Where a held-out dispatch starts, when that is not where it already is: for `run`, the top rung. */
  holdoutWorker?: string;
  /** The dispatch that this one continues. That keeps its row, arm and budget, and only a refusal is recorded anew. */
  continues?: string;
  /** A denial that was settled before any rule. */
  refusal?: { rule: string; message: string };
  /** Records the attempt, inside the transaction that found the slot free. */
  onAdmitted?(decision: GateDecision): void;
}

export interface Admission {
  decision: GateDecision;
  /** Never true in observe mode, where `decision` is only what would have happened. */
  refused: boolean;
}

/** Passes a dispatch through the gate and the limits, and records it. Checking and recording are one transaction. */
export async function admit(context: Context, asked: AdmissionRequest): Promise<Admission> {
  const { ledger } = context;
  const { policy } = context.inForce;
  const { id, continues } = asked;
  const plan = await quotaOf(context, asked.payer);
  const {
    dispatch: facts,
    spend,
    quota,
  } = await gatherFacts(context, continues ?? id, asked.facts, asked.lookUps, plan);
  const request = { ...asked, facts };
  const ruled = gate(policy, { dispatch: facts, spend, quota }, request);
  const runaway = ruled.unevaluated
    .filter((rule) => rule.runaway)
    .map(({ rule, why }) => `rule \`${rule}\` was stopped: ${why}`);
  for (const message of runaway) context.tellUser(message);
  const failed = runaway.length > 0 && policy.onError === 'deny';
  const refusal =
    request.refusal ?? (failed ? { rule: 'onError', message: `${runaway[0]}. Ask the user to fix the policy.` } : null);
  const [routed, arm] = withHoldout(context, request, ruled);
  const stops = routed.action === 'deny' || (routed.action === 'offsite' && !facts.offsite);
  const isBudgeted = !refusal && !stops && spend.dayUsd !== undefined;
  const unpriced = isBudgeted ? await (await import('./kept-spend.js')).weighUnpriced(context, request, routed) : null;
  const gaps = [request.row.gaps, unpriced?.gaps, plan?.gaps].flatMap((some) => some ?? []);
  request.row = { ...request.row, gaps };
  // A run holds each of its workers to the reserve itself, since it can fall back or wait.
  const reserved = plan && !stops && !facts.offsite ? keepReserve(policy, plan, request, routed) : null;

  const admission = ledger.transaction(() => {
    const demand = { limits: policy.limits, spend, depth: facts.depth, needsSlot: request.needsSlot };
    const denial = refusal ?? unpriced?.refusal ?? (stops ? null : limitOnStart(ledger, demand));
    const decision: GateDecision = denial
      ? { ...routed, ...denial, action: 'deny', worker: null }
      : (reserved ?? routed);
    const refused = policy.mode === 'enforce' && (stops || denial !== null || reserved !== null);

    if (refused || !continues) {
      const row = { ...request.row, ...columnsOf(request, decision, refused), mode: policy.mode };
      const drawn = arm && !refused ? { arm, holdoutShare: policy.holdout } : {};
      recordRuling(ledger, { ...row, ...drawn, id }, request.prompt);
    }
    if (!refused) request.onAdmitted?.(decision);
    return { decision, refused };
  });
  handOver(ledger, id);
  return admission;
}

/** A host can't leave its own plan, so work that has a fallback is sent to `waybill run`. Null while there is quota. */
function keepReserve(
  policy: Policy,
  plan: PlanQuota,
  request: AdmissionRequest,
  routed: GateDecision,
): GateDecision | null {
  const reached = plan.reserve(routed.model);
  if (!reached) return null;
  const { facts, continues } = request;
  const rung = workerFor(policy, routed.model, routed.effort ?? facts.effort);
  const canLeave = facts.prompt !== undefined && !continues;
  const fallback = canLeave && policy.workers[rung ?? '']?.fallback;
  if (!fallback) return { ...routed, ...reached, action: 'deny', worker: null };
  const message = `the rest of the plan's quota is kept for the user, so it should go to ${fallback}`;
  return { ...routed, rule: reached.rule, message, action: 'offsite', worker: fallback };
}

function withHoldout(context: Context, request: AdmissionRequest, decision: GateDecision): [GateDecision, Arm | null] {
  const { policy } = context.inForce;
  const { holdoutWorker = null, worker, facts } = request;
  const goesDown =
    decision.action === 'atMost' &&
    (holdoutWorker ? holdoutWorker !== (decision.worker ?? worker) : decision.worker !== null);
  if (!goesDown || policy.holdout === 0 || policy.mode === 'observe' || request.continues) return [decision, null];
  const arm = drawArm(context.ledger, policy.holdout);
  const unmoved = { worker: null, model: facts.model ?? null, effort: null };
  const held = holdoutWorker ? placedOn(policy, holdoutWorker, null) : unmoved;
  return [arm === 'holdout' ? { ...decision, ...held } : decision, arm];
}

function columnsOf({ facts, row }: AdmissionRequest, decision: GateDecision, refused: boolean): Partial<DispatchRow> {
  const unknown = decision.unevaluated.map(({ rule }) => rule);
  return {
    class: facts.class,
    fault: facts.fault || null,
    checkable: facts.checkable,
    review: facts.review,
    items: facts.items,
    role: facts.role,
    description: facts.description,
    depth: facts.depth,
    modelAsked: facts.model,
    modelNamed: facts.modelNamed,
    modelPinned: facts.modelPinned,
    effortAsked: facts.effort,
    controllerModel: facts.controllerModel,
    gated: true,
    action: decision.action,
    rule: decision.rule,
    modelChosen: decision.action === 'deny' ? null : decision.model,
    effortChosen: decision.action === 'deny' ? null : decision.effort,
    verdict: refused ? 'denied' : 'running',
    next: refused ? 'none' : null,
    reason: refused ? (decision.message ?? `it should go offsite, to ${decision.worker}`) : null,
    endedAt: refused ? Date.now() : null,
    gaps: [
      ...(row.gaps ?? []),
      ...decision.gaps,
      ...(unknown.length > 0 ? [`could not be evaluated: ${unknown.join(', ')}`] : []),
    ],
  };
}
