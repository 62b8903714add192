import { describe, expect, it } from 'vitest';
import { describeError } from '../errors.js';
import { gate } from './gate.js';
import { rungAbove } from './ladder.js';
import { PRESETS, presetText } from './presets.js';
import { readPolicy } from './read.js';
import { runPolicyTests } from './run-tests.js';

const policyOf = (text = '') => readPolicy(`version: 1\n${text}`, 'p.yaml');
const PLAIN = {
  class: 'unstated',
  fault: '',
  checkable: false,
  review: false,
  items: 0,
  role: 'general-purpose',
  model: 'claude-opus-5-6',
  modelNamed: false,
  offsite: false,
};
const decide = (policy, facts, options) => gate(policy, { dispatch: { ...PLAIN, ...facts }, spend: {} }, options);

describe('the default preset', () => {
  it.each([
    [{}, null, 'claude-opus-5-6'],
    [{ class: 'mechanical', checkable: true }, 'checked-goes-cheapest', 'haiku'],
    [{ class: 'mechanical' }, 'mechanical-goes-cheap', 'sonnet'],
    [{ class: 'mechanical', model: 'haiku' }, 'mechanical-goes-cheap', 'haiku'],
    [{ class: 'mechanical', model: 'claude-fable-5-2' }, 'mechanical-goes-cheap', 'sonnet'],
    [
      { class: 'judgment', model: 'us.anthropic.claude-sonnet-4-5-v1:0', controllerModel: 'opus' },
      'judgment-goes-dear',
      'opus',
    ],
    [{ class: 'judgment', model: 'haiku', offsite: true }, 'judgment-goes-dear', 'opus'],
    [{ class: 'mechanical', checkable: true, modelNamed: true, modelPinned: true }, 'pinned-stays', 'claude-opus-5-6'],
    [{ class: 'judgment', model: 'fable' }, 'judgment-goes-dear', 'fable'],
    [{ class: 'judgment', model: 'haiku', modelNamed: true }, null, 'haiku'],
    [{ role: 'Explore' }, 'lookup-goes-cheap', 'sonnet'],
  ])('decides %j by %s, on %s', (facts, rule, model) => {
    expect(decide(policyOf(), facts)).toMatchObject({ rule, model, unevaluated: [], gaps: [] });
  });

  it.each([
    [{ model: 'sonnet' }, 'sonnet'],
    [{ model: 'haiku' }, 'haiku'],
    [{ model: 'haiku', controllerModel: 'claude-sonnet-5-6' }, 'sonnet'],
    [{ model: 'haiku', controllerModel: 'glm-5' }, 'haiku'],
  ])("takes judgment no higher than the controller's model: %j runs on %s", (facts, model) => {
    expect(decide(policyOf(), { class: 'judgment', ...facts }).model).toBe(model);
  });

  it("leaves a model that it can't rank alone, and records the gap", () => {
    expect(decide(policyOf(), { class: 'mechanical', model: 'glm-5' })).toMatchObject({
      model: 'glm-5',
      worker: null,
      gaps: [expect.stringContaining('glm-5')],
    });
  });
});

describe('the strict preset', () => {
  const strict = readPolicy(presetText('strict', { offsite: 'batch' }), 'p.yaml');
  it.each([
    [{}, { action: 'deny', rule: 'needs-a-block' }],
    [{ role: 'Explore' }, { model: 'sonnet' }],
    [{ class: 'judgment', review: true }, { action: 'deny' }],
    [
      { class: 'judgment', review: true, role: 'waybill-reviewer', model: 'haiku', modelNamed: true },
      { model: 'opus' },
    ],
    [{ class: 'mechanical', items: 19 }, { model: 'sonnet' }],
    [
      { class: 'mechanical', items: 20 },
      { action: 'offsite', worker: 'batch' },
    ],
    [{ class: 'mechanical', items: 20, offsite: true }, { action: 'atMost' }],
  ])('decides %j', (facts, expected) => expect(decide(strict, facts)).toMatchObject(expected));

  it("denies nothing for a brief that it can't read, and says which rules that left out", () => {
    const decision = gate(strict, {
      dispatch: { role: 'worker', model: 'gpt-5.5', modelNamed: true, offsite: false },
      spend: {},
    });
    expect(decision.action).toBe('allow');
    expect(decision.unevaluated.map(({ rule }) => rule)).toContain('needs-a-block');
  });
});

it.each(PRESETS)('the %s preset passes its own tests', (preset) => {
  const passed = runPolicyTests(readPolicy(presetText(preset), 'p.yaml')).map((test) => test.passed);
  expect(new Set(passed)).toEqual(new Set([true]));
});

describe('a ladder that mixes vendors', () => {
  const policy = policyOf(
    'ladder: [local, haiku, codex, opus]\nworkers: { local: { kind: api, model: qwen3 }, codex: { kind: codex, model: gpt-5.5 } }\nrules: [{ id: down, atMost: local }]',
  );
  const inClaude = (spec) => spec.kind === 'claude-code';

  it('uses only rungs that the host can start', () => {
    expect(decide(policy, {})).toMatchObject({ worker: 'local' });
    expect(decide(policy, {}, { canStart: inClaude })).toMatchObject({
      worker: 'haiku',
      gaps: [expect.stringContaining("can't start local")],
    });
    expect(decide(policy, {}, { canStart: () => false })).toMatchObject({ worker: null, model: 'claude-opus-5-6' });
  });

  it('climbs by the ladder, then by the known families', () => {
    expect(rungAbove(policy, { worker: 'haiku' })).toBe('codex');
    expect(rungAbove(policy, { worker: 'haiku' }, inClaude)).toBe('opus');
    expect(rungAbove(policy, { model: 'claude-sonnet-5-6' })).toBe('opus');
    expect(rungAbove(policy, { model: 'fable' })).toBeNull();
    expect(rungAbove(policy, { model: 'unheard-of' })).toBeNull();
  });
});

it.each([
  [
    'rules:\n  - { id: a, when: \'dispatch.clas == "x"\', deny: No }',
    /^p\.yaml:3:30: .*\n.*Did you mean `dispatch\.class`/,
  ],
  [
    'rules:\n  - { id: a, when: \'dispatch.class == "mechanicl"\', deny: No }',
    /^p\.yaml:3:39: .*\n.*Did you mean `mechanical`/,
  ],
  ['rules:\n  - { id: a, when: dispatch.items, deny: No }', /gives int, where bool/],
  ['rules:\n  - { id: a, when: \'dispatch.prompt.matches("(")\', deny: No }', /regular expression/],
  ['rules:\n  - id: a\n    when: !dispatch.review\n    deny: No', /^p\.yaml:4:11: .*tag/],
  ['rules:\n  - { id: a, atMost: sonet }', /^p\.yaml:3:22: .*\n.*Did you mean `sonnet`/],
  ['rules:\n  - { id: a }', /has no action/],
  ['rules:\n  - { id: a, deny: No, ask: Sure }', /more than one action/],
  ['rules:\n  - { id: a, deny: No }\n  - { id: a, deny: No }', /^p\.yaml:4:11: two rules/],
  ['ladder: [haiku, mini]', /^p\.yaml:2:17: no worker is named `mini`/],
  ['limits: { paralel: 2 }', /Did you mean `parallel`/],
  ['checks: { allow: ["npm run build && npm test"] }', /^p\.yaml:2:19: an entry is one plain command/],
  ['workers:', /`workers` is empty/],
  ['holdout: 20', /^p\.yaml:2:10: .*\n.*from 0 to 1/],
  ['workers: { a: { kind: command } }', /`workers\.a\.command` is missing/],
  ['mode: enforce\nmode: observe', /^p\.yaml:3:1: not valid YAML/],
])('says where and how to mend %j', (text, expected) => {
  let message = 'no error';
  try {
    policyOf(text);
  } catch (error) {
    message = describeError(error);
  }
  expect(message).toMatch(expected);
});
