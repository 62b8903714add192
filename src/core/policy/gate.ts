import { evaluationProblem, holds } from '../cel.js';
import { effortOf } from '../effort.js';
import type { Action } from '../vocabulary.js';
import type { WorkerSpec } from '../worker-spec.js';
import { celContext, type Facts, factsEnvironment } from './facts.js';
import { type CanStart, compare, isUnderCeiling, modelOf, type Standing, setsOnlyEffort } from './ladder.js';
import type { Policy, Rule } from './policy.js';

export interface GateDecision {
  action: Action;
  /** Null when no rule matched. */
  rule: string | null;
  /** The worker that the rule moves the dispatch to, or sends it offsite to. Null when it stays as it is. */
  worker: string | null;
  /** The model that is to run. */
  model: string | null;
  /** The effort that the gate sets. Null when it leaves that as it is. */
  effort: string | null;
  /** The text of a `deny` or `ask`. */
  message: string | null;
  /** Rules that were passed over because their answer is unknown. `runaway` ones were stopped for time. */
  unevaluated: { rule: string; why: string; runaway: boolean }[];
  gaps: string[];
  /** Why the rule's own worker was passed over, in a clause. Absent when it was not. */
  passedOver?: string;
}

export interface GateOptions {
  canStart?: CanStart;
  /** The worker that would run with no gate, where there is one. */
  worker?: string;
  /** Why a worker that could be started is not to be, as a clause that follows its name. */
  passedOver?(worker: string): string | undefined;
}

/** The first rule that matches decides. Pure: the hook, `run`, replay and `policy test` all call this. */
export function gate(policy: Policy, facts: Facts, options: GateOptions = {}): GateDecision {
  const model = facts.dispatch.model ?? null;
  const decision: GateDecision = {
    action: 'allow',
    rule: null,
    worker: null,
    model,
    effort: null,
    message: null,
    unevaluated: [],
    gaps: [],
  };
  const context = celContext(facts);
  const rule = policy.rules.find(({ id, when }) => {
    try {
      return holds(factsEnvironment(), when, context);
    } catch (error) {
      const why = evaluationProblem(error);
      decision.unevaluated.push({ rule: id, why, runaway: why.includes('runaway') });
      return false;
    }
  });
  if (!rule) return decision;

  const decided = { ...decision, action: rule.action, rule: rule.id };
  if (rule.action === 'allow') return decided;
  if (rule.action === 'deny' || rule.action === 'ask') return { ...decided, message: rule.value };
  if (rule.action === 'offsite') return { ...decided, ...placedOn(policy, rule.value, null) };
  const { effort = null, offsite } = facts.dispatch;
  const obstacleTo = obstacles(policy, rule, facts, options);
  const moved = move(policy, rule, { worker: options.worker, model, effort }, obstacleTo);
  const why = moved.gaps && model && options.passedOver?.(rule.value);
  const placed = moved.worker && placedOn(policy, moved.worker, offsite ? null : model);
  return { ...decided, ...moved, ...placed, ...(why && { passedOver: `${rule.value} ${why}` }) };
}

/** What runs on a worker. `own` is the model that stays if the worker sets only an effort. */
export function placedOn(
  policy: Policy,
  worker: string,
  own: string | null,
): Pick<GateDecision, 'worker' | 'model' | 'effort'> {
  const model = setsOnlyEffort(policy, worker) ? own : modelOf(policy, worker);
  return { worker, model, effort: effortOf(policy.workers[worker], model) };
}

/** Why the rule can't move this dispatch to a worker. */
type Obstacle = (worker: string) => string | undefined;

function obstacles(policy: Policy, rule: Rule, { dispatch }: Facts, { canStart, passedOver }: GateOptions): Obstacle {
  // A subagent that names no model has its controller's.
  const inherited = dispatch.modelNamed || dispatch.offsite ? undefined : dispatch.model;
  return (worker) => {
    if (canStart && !canStart(policy.workers[worker] as WorkerSpec)) return `this host can't start ${worker}`;
    if (rule.action === 'atLeast' && !isUnderCeiling(policy, dispatch.controllerModel ?? inherited, worker))
      return `${worker} is above the controller's model`;
    const why = passedOver?.(worker);
    return why && `${worker} ${why}`;
  };
}

function move(policy: Policy, rule: Rule, standing: Standing, obstacleTo: Obstacle): Partial<GateDecision> {
  const sign = rule.action === 'atMost' ? 1 : -1;
  const name = standing.model ?? standing.worker ?? 'an unknown model';
  const distance = compare(policy, standing, rule.value);
  if (distance === null) return { gaps: [`${name} can't be ranked against ${rule.value}, so it was left alone`] };
  if (distance * sign <= 0) return {};
  const obstacle = obstacleTo(rule.value);
  if (!obstacle) return { worker: rule.value };

  // The nearest rung that is open: within the bound if there is one, else as near to it as possible.
  const rungs = policy.ladder.filter((rung) => (compare(policy, standing, rung) ?? 0) * sign > 0 && !obstacleTo(rung));
  const nearestFirst = sign === 1 ? rungs.toReversed() : rungs;
  const worker =
    nearestFirst.find((rung) => (compare(policy, { worker: rung }, rule.value) ?? sign) * sign <= 0) ??
    nearestFirst.at(-1);
  if (!worker) return { gaps: [`${obstacle}, so ${name} was left alone`] };
  return { worker, gaps: [`${obstacle}, so ${worker} took its place`] };
}
