import { classOf } from '../contract/declaration.js';
import { readBrief } from '../contract/read.js';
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
  actual: Pick<GateDecision, 'action' | 'rule' | 'model'>;
  unevaluated: GateDecision['unevaluated'];
}

/** Runs a policy's own `tests`. A fact that a test leaves out is that of a plain dispatch from an Opus controller. */
export function runPolicyTests(policy: Policy): PolicyTestResult[] {
  return policy.tests.map(({ name, dispatch, spend, expect: expected }, index) => {
    const plain = { checkable: false, items: 0, role: 'general-purpose', description: '', prompt: '', model: 'opus' };
    const place = { modelNamed: false, host: 'claude-code', offsite: false, depth: 1 };
    const controllerModel = (!dispatch.modelNamed && !dispatch.offsite && dispatch.model) || 'opus';
    const facts: Facts = {
      dispatch: { ...plain, ...place, controllerModel, ...classOf(readBrief(dispatch.prompt ?? '')), ...dispatch },
      spend: { dispatchUsd: 0, dayUsd: 0, ...spend },
    };
    const load = { ...facts.spend, depth: facts.dispatch.depth };
    const { action, rule, model, unevaluated } = withinLimits(gate(policy, facts), policy.limits, load);
    const actual = { action, rule, model };
    const passed =
      unevaluated.length === 0 &&
      (expected.rule === undefined || expected.rule === actual.rule) &&
      (expected.action === undefined || expected.action === actual.action) &&
      (expected.model === undefined || isModel(model ?? '', expected.model));
    return { name: name ?? `test ${index + 1}`, passed, expected, actual, unevaluated };
  });
}
