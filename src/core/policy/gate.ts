import { evaluationProblem, mayRunAway, withDeadline } from '../cel.js';
import type { Action } from '../vocabulary.js';
import type { WorkerSpec } from '../worker-spec.js';
import { celContext, type Facts, factsEnvironment } from './facts.js';
import { type CanStart, compare, modelOf, type Standing, startableRungs } from './ladder.js';
import type { Policy, Rule } from './policy.js';

export interface GateDecision {
  action: Action;
  /** Null when no rule matched. */
  rule: string | null;
  /** The worker that the rule moves the dispatch to, or sends it offsite to. Null when it stays as it is. */
  worker: string | null;
  /** The model that is to run. */
  model: string | null;
  /** The text of a `deny` or `ask`. */
  message: string | null;
  /** Rules that were passed over because their answer is unknown. `runaway` ones were stopped for time. */
  unevaluated: { rule: string; why: string; runaway: boolean }[];
  gaps: string[];
}

export interface GateOptions {
  canStart?: CanStart;
  /** The worker that would run with no gate, where there is one. */
  worker?: string;
}

const RULE_DEADLINE_MS = 250;
const parsed = new Map<string, (context: object) => unknown>();

/** The first rule that matches decides. Pure: the hook, `run`, replay and `policy test` all call this. */
export function gate(policy: Policy, facts: Facts, options: GateOptions = {}): GateDecision {
  const model = facts.dispatch.model ?? null;
  const decision: GateDecision = {
    action: 'allow',
    rule: null,
    worker: null,
    model,
    message: null,
    unevaluated: [],
    gaps: [],
  };
  const context = celContext(facts);
  const rule = policy.rules.find(({ id, when }) => {
    try {
      return evaluate(when, context);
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
  if (rule.action === 'offsite') return { ...decided, worker: rule.value, model: modelOf(policy, rule.value) };
  return { ...decided, ...move(policy, rule, { worker: options.worker, model }, options.canStart ?? (() => true)) };
}

function evaluate(expression: string, context: object): boolean {
  const program = parsed.get(expression) ?? factsEnvironment().parse(expression);
  parsed.set(expression, program);
  return (mayRunAway(expression) ? withDeadline(RULE_DEADLINE_MS, () => program(context)) : program(context)) === true;
}

function move(policy: Policy, rule: Rule, standing: Standing, canStart: CanStart): Partial<GateDecision> {
  const sign = rule.action === 'atMost' ? 1 : -1;
  const name = standing.model ?? standing.worker ?? 'an unknown model';
  const distance = compare(policy, standing, rule.value);
  if (distance === null) return { gaps: [`${name} can't be ranked against ${rule.value}, so it was left alone`] };
  if (distance * sign <= 0) return {};
  if (canStart(policy.workers[rule.value] as WorkerSpec))
    return { worker: rule.value, model: modelOf(policy, rule.value) };

  // The nearest rung that this host can start: within the bound if there is one, else as near to it as possible.
  const rungs = startableRungs(policy, canStart).filter((rung) => (compare(policy, standing, rung) ?? 0) * sign > 0);
  const nearestFirst = sign === 1 ? rungs.toReversed() : rungs;
  const worker =
    nearestFirst.find((rung) => (compare(policy, { worker: rung }, rule.value) ?? sign) * sign <= 0) ??
    nearestFirst.at(-1);
  if (!worker) return { gaps: [`this host can't start ${rule.value}, so ${name} was left alone`] };
  return {
    worker,
    model: modelOf(policy, worker),
    gaps: [`this host can't start ${rule.value}, so ${worker} took its place`],
  };
}
