import { describe, expect, it } from 'vitest';
import { fitEffort } from '../effort.js';
import { HOSTS } from '../vocabulary.js';
import { gate } from './gate.js';
import { isUnderCeiling, rungAbove, standingOf } from './ladder.js';
import { PRESETS, presetText } from './presets.js';
import { readPolicy } from './read.js';
import { runPolicyTests } from './run-tests.js';

const OPUS = 'claude-opus-5-6';
const WORKERS = `workers:
  opus-low: { kind: claude-code, model: opus, effort: low }
  opus-medium: { kind: claude-code, model: opus, effort: Medium }
  opus-high: { kind: claude-code, model: opus, effort: high }`;
const policyOf = (ladder, rule = 'allow: true') =>
  readPolicy(`version: 1\nceiling: controller\n${WORKERS}\nladder: [${ladder}]\nrules: [{ id: r, ${rule} }]`, 'p.yaml');
const PLAIN = { fault: '', checkable: false, review: false, items: 0, modelNamed: false, offsite: false };
const decide = (policy, facts, options) =>
  gate(policy, { dispatch: { ...PLAIN, role: 'general-purpose', model: OPUS, ...facts }, spend: {} }, options);

describe('a ladder that holds one model twice', () => {
  it.each([
    ['opus-low, opus-high', 'atMost: opus-low', { effort: 'medium' }, 'opus-low'],
    ['opus-low, opus-high', 'atMost: opus-low', { effort: 'low' }, null],
    ['opus-low, opus-high', 'atMost: opus-low', {}, 'opus-low'],
    ['opus-low, opus-high', 'atMost: opus-high', { effort: 'medium' }, null],
    ['opus-low, opus-high', 'atMost: opus-high', { effort: 'max' }, 'opus-high'],
    ['opus-low, opus-high', 'atLeast: opus-high', { effort: 'medium' }, 'opus-high'],
    ['opus-low, opus-high', 'atLeast: opus-high', { effort: 'xhigh' }, null],
    ['opus-low, opus-high', 'atMost: opus-low', { model: 'haiku', effort: 'max' }, null],
    ['opus-low, opus-high', 'atLeast: opus-low', { model: 'sonnet' }, null],
    ['opus-low, opus', 'atMost: opus-low', { effort: 'high' }, 'opus-low'],
    ['opus-medium, opus', 'atMost: opus-medium', { effort: 'low' }, null],
    ['haiku, opus', 'atMost: opus-low', { effort: 'high' }, 'opus-low'],
    ['haiku, opus', 'atMost: opus-high', { effort: 'low' }, null],
  ])('[%s] with %s moves %j to %s', (ladder, rule, facts, worker) => {
    expect(decide(policyOf(ladder, rule), facts)).toMatchObject({ worker, effort: worker?.slice(5) ?? null });
  });

  it.each([
    ['opus-low, opus-high', { worker: 'opus-low', effortRan: 'low' }, 'opus-high'],
    ['opus-low, opus-high', { worker: null, effortRan: 'medium' }, 'opus-high'],
    ['opus-low, opus-high', { worker: null, effortRan: 'max' }, null],
    // Neither a cap on effort nor a session at low effort sends it to the same rung again.
    ['opus-low, opus-high', { worker: 'opus-high', effortRan: 'medium' }, null],
    ['opus-low, opus', { worker: 'opus', effortRan: 'low' }, null],
  ])('[%s] takes %j up to %s', (ladder, tried, above) => {
    const policy = policyOf(ladder);
    expect(rungAbove(policy, standingOf(policy, { modelRan: OPUS, ...tried }))).toBe(above);
  });

  it("lets effort climb under the controller's ceiling, and not the model", () => {
    const policy = policyOf('sonnet, opus-low, opus-high');
    expect([OPUS, 'sonnet'].map((model) => isUnderCeiling(policy, model, 'opus-high'))).toEqual([true, false]);
  });
});

describe.each(HOSTS)('the presets for %s', (host) => {
  const presetOf = (preset) => readPolicy(presetText(preset, { host }), 'p.yaml');

  it.each(PRESETS)('%s never moves a review or a judgment down', (preset) => {
    const policy = presetOf(preset);
    const model = policy.workers[policy.ladder.at(-1)].model ?? OPUS;
    for (const role of ['general-purpose', 'Explore', 'explorer', 'codebase_investigator', 'waybill-reviewer'])
      for (const review of [true, false])
        for (const effort of ['low', 'medium', 'max']) {
          const facts = { class: 'judgment', role, review, model, effort };
          expect(decide(policy, facts)).toMatchObject({ worker: null, effort: null, unevaluated: [] });
        }
    const run = { class: 'judgment', offsite: true, model: policy.workers[policy.ladder[0]].model };
    expect(decide(policy, run, { worker: policy.ladder[0] }).worker).toBe(policy.ladder.at(-1));
  });

  it('effort keeps the model, and passes its own tests', () => {
    const policy = presetOf('effort');
    expect(runPolicyTests(policy).map(({ passed }) => passed)).toEqual([true, true]);
    const checked = { class: 'mechanical', checkable: true, effort: 'medium' };
    expect(decide(policy, checked)).toMatchObject({ worker: 'low', model: OPUS, effort: 'low' });
    expect(decide(policy, { ...checked, effortPinned: true }).worker).toBeNull();
  });
});

it("never trades the model of a run's named worker for the account's default", () => {
  const policy = readPolicy(presetText('effort'), 'p.yaml');
  const named = (worker, facts) =>
    decide(policy, { offsite: true, modelNamed: true, model: worker, ...facts }, { worker });
  expect(named('opus', { class: 'judgment', review: true }).worker).toBeNull();
  expect(named('haiku', { class: 'mechanical', checkable: true }).worker).toBeNull();
  expect(rungAbove(policy, { worker: 'opus' })).toBeNull();
  expect(rungAbove(policy, standingOf(policy, { worker: 'haiku', modelRan: 'haiku', effortRan: 'low' }))).toBe('high');
});

it.each([
  ['codex', 'gpt-6-luna', 'ultra', 'max'],
  ['codex', 'gpt-5.5', 'max', 'xhigh'],
  ['codex', 'gpt-6.2-sol', 'persistent', 'ultra'],
  ['codex', 'gpt-6.2-sol', 'minimal', 'low'],
  ['claude-code', 'opus', 'ultra', 'max'],
  ['anthropic', 'claude-sonnet-4-6', 'xhigh', 'high'],
  ['anthropic', 'claude-opus-4-8', 'xhigh', 'xhigh'],
  ['anthropic', 'claude-haiku-4-5-20251001', 'low', null],
  ['gemini', 'flash', 'max', 'high'],
  ['openai', 'qwen3', 'none', 'none'],
])('fits the effort for %s on %s from %s to %s', (taker, model, effort, fitted) => {
  expect(fitEffort(taker, model, effort)).toBe(fitted);
});

it('refuses a rule on an effort that does not exist', () => {
  expect(() => policyOf('opus', `when: 'dispatch.effort == "hihg"', allow: true`)).toThrow('no effort is named `hihg`');
});
