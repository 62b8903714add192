// What the rules are told of a dispatch, from each place that one comes from.
import { classOf, type Declaration } from '../core/contract/declaration.js';
import type { DispatchFacts, Facts, Spend } from '../core/policy/facts.js';
import { type GateDecision, type GateOptions, gate } from '../core/policy/gate.js';
import { withinLimits } from '../core/policy/limits.js';
import type { Policy } from '../core/policy/policy.js';
import type { Account } from '../core/quota.js';
import type { DispatchRow } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Context } from './context.js';
import type { PlanQuota } from './quota.js';
import type { BriefReading, Call } from './subagent/call.js';

/**
 * Facts that a host can supply, though at a cost, such as reading a log. Each is looked up only when the dispatch lacks it
 * and a rule names it. One that gives `undefined` stays unknown.
 */
export type LookUps = {
  [Name in keyof DispatchFacts]?: () => DispatchFacts[Name] | Promise<DispatchFacts[Name]>;
};

/** The account whose plan would pay, with its readings brought up to date. Null when none would. */
export type Payer = () => Account | null | Promise<Account | null>;

/** A controller's call to start a host's own worker. `brief` is left out when the prompt can't be read. */
export function factsOfCall(call: Call, host: string, depth: number, brief: BriefReading['facts']): DispatchFacts {
  const { role, description, modelNamed, modelPinned, effortPinned } = call;
  return {
    ...(brief && { ...brief, prompt: call.prompt ?? '' }),
    role,
    description,
    model: call.model ?? undefined,
    modelNamed,
    modelPinned,
    effort: call.effort ?? undefined,
    effortPinned,
    controllerModel: call.controllerModel ?? undefined,
    host,
    offsite: false,
    depth,
  };
}

/** Work for `waybill run`. A dispatch that it takes over from the hook stays the same dispatch to the rules. */
export function factsOfRun(
  declaration: Declaration,
  own: Pick<DispatchFacts, 'checkable' | 'items' | 'description' | 'prompt' | 'model' | 'modelNamed' | 'effort'>,
  takenOver: DispatchRow | null,
): DispatchFacts {
  const classing = classOf(declaration);
  return {
    ...classing,
    ...own,
    // A review runs read-only there, which is what a policy means by a reviewer.
    role: takenOver?.role ?? (classing.review ? 'waybill-reviewer' : 'waybill-worker'),
    description: takenOver?.description ?? own.description,
    host: takenOver?.host ?? 'waybill',
    offsite: true,
    depth: takenOver?.depth ?? 1,
  };
}

/** A past dispatch, as far as the ledger knows it. */
export function factsOfRow(ledger: Ledger, row: DispatchRow, needsPrompt: boolean): DispatchFacts {
  const sql = `SELECT ${needsPrompt ? 'prompt' : "'' AS prompt"} FROM briefs WHERE dispatchId = ? AND briefs.prompt IS NOT NULL`;
  const prompt = ledger.get<{ prompt: string }>(sql, row.id)?.prompt;
  // Only a probe can tell whether a contract is checkable, and a replay runs none.
  const none = row.class === 'mechanical' ? {} : { checkable: false, items: 0 };
  const fromText = {
    prompt,
    class: row.class,
    fault: row.fault ?? '',
    review: row.review ?? false,
    checkable: row.checkable ?? none.checkable,
    items: row.items ?? none.items,
  };
  return {
    ...(prompt === undefined && row.class === 'unstated' ? {} : fromText),
    role: row.role ?? '',
    description: row.description ?? '',
    model: row.modelRan ?? (row.verdict === 'denied' || row.modelNamed ? row.modelAsked : null) ?? undefined,
    modelNamed: row.modelNamed ?? false,
    modelPinned: row.modelPinned ?? false,
    effort: row.effortRan ?? row.effortChosen ?? row.effortAsked ?? undefined,
    controllerModel: row.controllerModel ?? undefined,
    host: row.host ?? undefined,
    offsite: row.route === 'offsite',
    depth: row.depth ?? undefined,
  };
}

export function asksFor({ rules }: Policy, name: keyof DispatchFacts | 'spend' | 'quota'): boolean {
  const word = new RegExp(`\\b${name}\\b`);
  return rules.some(({ when }) => word.test(when));
}

/** Priced spend so far, a lower bound. Empty when the policy never asks. */
export async function spendOf({ ledger, inForce: { policy } }: Context, dispatchId: string): Promise<Spend> {
  const { dispatchUsd, dayUsd } = policy.limits;
  if (dispatchUsd === undefined && dayUsd === undefined && !asksFor(policy, 'spend')) return {};
  return (await (await import('./kept-spend.js')).keptSpend(ledger, dispatchId)).spend;
}

/** Null when the policy never asks. */
export async function quotaOf({ ledger, inForce: { policy } }: Context, payer?: Payer): Promise<PlanQuota | null> {
  const { quotaPercent } = policy.limits;
  if (quotaPercent === undefined && !asksFor(policy, 'quota')) return null;
  return (await import('./quota.js')).planQuota(ledger, (await payer?.()) ?? null, quotaPercent);
}

/** Adds to what is known of a dispatch the live facts that the policy asks for. */
export async function gatherFacts(
  context: Context,
  dispatchId: string,
  known: DispatchFacts,
  lookUps: LookUps = {},
  plan: PlanQuota | null = null,
): Promise<Facts> {
  const dispatch = { ...known };
  for (const name of Object.keys(lookUps) as (keyof DispatchFacts)[]) {
    if (known[name] === undefined && asksFor(context.inForce.policy, name))
      Object.assign(dispatch, { [name]: await lookUps[name]?.() });
  }
  return { dispatch, spend: await spendOf(context, dispatchId), quota: plan?.facts(dispatch.model) };
}

/** What the rules would decide now, by themselves and with the limits. Nothing is recorded. */
export async function foresee(
  context: Context,
  dispatchId: string,
  known: DispatchFacts,
  options: GateOptions & { payer?: Payer } = {},
): Promise<{ decision: GateDecision; limited: GateDecision }> {
  const { policy } = context.inForce;
  const plan = await quotaOf(context, options.payer);
  const facts = await gatherFacts(context, dispatchId, known, {}, plan);
  const decision = gate(policy, facts, options);
  const reserve = known.offsite ? null : plan?.reserve(decision.model);
  return { decision, limited: withinLimits(decision, policy.limits, { ...facts.spend, depth: known.depth }, reserve) };
}
