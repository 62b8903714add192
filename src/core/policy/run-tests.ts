import { classOf } from '../contract/declaration.js';
import { readBrief } from '../contract/read.js';
import { USUAL_EFFORT } from '../effort.js';
import type { Action } from '../vocabulary.js';
import { type ControllerAction, matchController } from './controller.js';
import type { Facts } from './facts.js';
import { type GateDecision, gate } from './gate.js';
import { isModel } from './ladder.js';
import { withinLimits } from './limits.js';
import type { Policy } from './policy.js';
import { reserveReached } from './quota.js';
import type { PolicyTest } from './schema.js';

export interface PolicyTestResult {
  name: string;
  passed: boolean;
  expected: PolicyTest['expect'];
  actual: Pick<GateDecision, 'rule' | 'model'> & { action: Action | ControllerAction; effort?: string };
  unevaluated: GateDecision['unevaluated'];
}

type Outcome = Pick<PolicyTestResult, 'actual' | 'unevaluated'>;

/** Runs a policy's own `tests`. */
export function runPolicyTests(policy: Policy): PolicyTestResult[] {
  return policy.tests.map((test, index) => {
    const { name, expect: expected } = test;
    const { actual, unevaluated } = test.controller ? ofController(policy, test) : ofDispatch(policy, test);
    const passed =
      unevaluated.length === 0 &&
      (expected.rule === undefined || expected.rule === actual.rule) &&
      (expected.action === undefined || expected.action === actual.action) &&
      (expected.effort === undefined || expected.effort === actual.effort) &&
      (expected.model === undefined || isModel(actual.model ?? '', expected.model));
    return { name: name ?? `test ${index + 1}`, passed, expected, actual, unevaluated };
  });
}

/** A fact that the test leaves out is that of a plain dispatch from an Opus controller. */
function ofDispatch(policy: Policy, { dispatch = {}, spend, quota: stated, expect }: PolicyTest): Outcome {
  const plain = { checkable: false, items: 0, role: 'general-purpose', description: '', prompt: '', model: 'opus' };
  const place = { modelNamed: false, effort: USUAL_EFFORT, host: 'claude-code', offsite: false, depth: 1 };
  const controllerModel = (!dispatch.modelNamed && !dispatch.offsite && dispatch.model) || 'opus';
  const quota = { usedPercent: 0, resetsInMinutes: 300, ...stated };
  const facts: Facts = {
    dispatch: { ...plain, ...place, controllerModel, ...classOf(readBrief(dispatch.prompt ?? '')), ...dispatch },
    spend: { dispatchUsd: 0, dayUsd: 0, ...spend },
    quota,
  };
  const load = { ...facts.spend, depth: facts.dispatch.depth };
  const reserve = reserveReached([{ window: 'fullest', ...quota, resetsAt: null }], policy.limits.quotaPercent, 0);
  const { action, rule, model, effort, unevaluated } = withinLimits(gate(policy, facts), policy.limits, load, reserve);
  const asExpected = expect.effort && { effort: effort ?? facts.dispatch.effort };
  return { actual: { action, rule, model, ...asExpected }, unevaluated };
}

function ofController(policy: Policy, { controller }: PolicyTest): Outcome {
  const plain = { tool: 'Bash', repeats: 0, sameEdits: 0, reads: 0, contextTokens: 0, turnUsd: 0 };
  const { rule, unevaluated } = matchController(policy.controller.rules, { ...plain, ...controller });
  return { actual: { action: rule?.action ?? 'allow', rule: rule?.id ?? null, model: null }, unevaluated };
}
