import { classOf } from '../contract/declaration.js';
import { readBrief } from '../contract/read.js';
import type { Action } from '../vocabulary.js';
import { type ControllerAction, matchController } from './controller.js';
import type { Facts } from './facts.js';
import { type GateDecision, gate } from './gate.js';
import { isModel } from './ladder.js';
import { withinLimits } from './limits.js';
import type { Policy } from './policy.js';
import type { PolicyTest } from './schema.js';

export interface PolicyTestResult {
  name: string;
  passed: boolean;
  expected: PolicyTest['expect'];
  actual: Pick<GateDecision, 'rule' | 'model'> & { action: Action | ControllerAction };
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
      (expected.model === undefined || isModel(actual.model ?? '', expected.model));
    return { name: name ?? `test ${index + 1}`, passed, expected, actual, unevaluated };
  });
}

/** A fact that the test leaves out is that of a plain dispatch from an Opus controller. */
function ofDispatch(policy: Policy, { dispatch = {}, spend }: PolicyTest): Outcome {
  const plain = { checkable: false, items: 0, role: 'general-purpose', description: '', prompt: '', model: 'opus' };
  const place = { modelNamed: false, host: 'claude-code', offsite: false, depth: 1 };
  const controllerModel = (!dispatch.modelNamed && !dispatch.offsite && dispatch.model) || 'opus';
  const facts: Facts = {
    dispatch: { ...plain, ...place, controllerModel, ...classOf(readBrief(dispatch.prompt ?? '')), ...dispatch },
    spend: { dispatchUsd: 0, dayUsd: 0, ...spend },
  };
  const load = { ...facts.spend, depth: facts.dispatch.depth };
  const { action, rule, model, unevaluated } = withinLimits(gate(policy, facts), policy.limits, load);
  return { actual: { action, rule, model }, unevaluated };
}

function ofController(policy: Policy, { controller }: PolicyTest): Outcome {
  const plain = { tool: 'Bash', repeats: 0, sameEdits: 0, reads: 0, contextTokens: 0, turnUsd: 0 };
  const { rule, unevaluated } = matchController(policy.controller.rules, { ...plain, ...controller });
  return { actual: { action: rule?.action ?? 'allow', rule: rule?.id ?? null, model: null }, unevaluated };
}
