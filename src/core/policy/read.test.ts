import { describe, expect, it } from 'vitest';
import { readPolicy } from './read.js';
import { runPolicyTests } from './run-tests.js';

const read = (text) => readPolicy(/^version/.test(text) ? text : `version: 1\n${text}`, 'waybill.yaml');
const errorOf = (text) => {
  try {
    read(text);
  } catch (error) {
    return `${error.message} ${error.hint}`;
  }
};

describe('a policy as people type it', () => {
  it.each([
    ['version: "1"', 'version: 1'],
    ['version: "1.0"', 'version: 1'],
    ['mode: Enforce\nonError: "DENY"', 'mode: enforce\nonError: deny'],
    ['holdout: 10%', 'holdout: 0.1'],
    ['holdout: "7 %"', 'holdout: 0.07'],
    ['holdout: 0,2', 'holdout: 0.2'],
    [
      'limits: { parallel: "20", dayUsd: $100, dispatchUsd: 2.50 USD }',
      'limits: { parallel: 20, dayUsd: 100, dispatchUsd: 2.5 }',
    ],
    ['limits:\n  dayUsd: $1,500\n  dispatchUsd: 1,000.50', 'limits: { dayUsd: 1500, dispatchUsd: 1000.5 }'],
    ['checks: { timeoutSeconds: 2 min }', 'checks: { timeoutSeconds: 120 }'],
    [
      'ladder: [Haiku, OPUS]\nrules: [{ id: a, atMost: Haiku }]',
      'ladder: [haiku, opus]\nrules: [{ id: a, atMost: haiku }]',
    ],
    ['rules: [{ id: a, allow: Yes }]', 'rules: [{ id: a, allow: true }]'],
    ['workers: { w: { kind: codex, timeoutSeconds: "60" } }', 'workers: { w: { kind: codex, timeoutSeconds: 60 } }'],
    ['workers: { w: { kind: Codex, timeoutSeconds: 1m } }', 'workers: { w: { kind: codex, timeoutSeconds: 60 } }'],
    [
      'tests: [{ dispatch: { review: "no", items: "3" }, spend: { dayUsd: $6 }, expect: { action: Allow } }]',
      'tests: [{ dispatch: { review: false, items: 3 }, spend: { dayUsd: 6 }, expect: { action: allow } }]',
    ],
  ])('reads %j', (typed, clean) => expect(read(typed)).toEqual(read(clean)));

  it.each([
    ['limits: { dayUsd: 10% }', '`10%` is not a plain number'],
    ['limits: { parallel: $3 }', '`$3` is not a plain number'],
    ['limits: { dayUsd: €100 }', 'is not a plain number'],
    ['limits:\n  dayUsd: 1,500', 'a comma that may part thousands or decimals'],
    ['limits: { dayUsd: "" }', 'is not a plain number'],
    ['holdout: 20', '0.2 or 20%'],
    ['holdout: 120%', '`holdout`'],
    ['version: "2"', 'version: 1'],
  ])('refuses %j', (typed, cause) => expect(errorOf(typed)).toContain(cause));
});

describe('controller.rules', () => {
  const rules = (rule) => `controller: { rules: [{ id: a, ${rule} }] }`;

  it('are none by default, and can be tested', () => {
    expect(read('').controller.rules).toEqual([]);
    const policy = read(`${rules("when: 'controller.repeats > 2 || controller.turnUsd > 1', tell: Hand it out.")}
tests:
  - { controller: { repeats: 3 }, expect: { action: tell, rule: a } }
  - { controller: { turnUsd: 1.5 }, expect: { action: tell } }
  - { controller: { repeats: 2 }, expect: { action: tell } }`);
    expect(runPolicyTests(policy).map(({ passed }) => passed)).toEqual([true, true, false]);
  });

  it.each([
    [rules("when: 'controller.repeat > 2', deny: x"), 'Did you mean `controller.repeats`?'],
    [rules("when: 'dispatch.items > 2', deny: x"), 'controller.tool'],
    [rules('tell: x, deny: y'), 'more than one action'],
    [rules('atMost: haiku'), 'unknown key `atMost`'],
    ["rules: [{ id: a, when: 'controller.reads > 2', deny: x }]", 'under `controller.rules`'],
    ['tests: [{ expect: { action: allow } }]', 'either `dispatch` or `controller`'],
  ])('refuses %j', (typed, cause) => expect(errorOf(typed)).toContain(cause));
});
