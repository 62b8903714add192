import { expect, it } from 'vitest';
import { cautionsOf } from './cautions.js';
import { gate } from './gate.js';
import { quotaFacts, reserveReached, windowsFor } from './quota.js';
import { readPolicy } from './read.js';
import { runPolicyTests } from './run-tests.js';

const policyOf = (text) => readPolicy(`version: 1\n${text}`, 'p.yaml');
const HOUR = 3_600_000;
const WINDOWS = [
  { window: 'seven_day_opus', usedPercent: 100, resetsAt: 100 * HOUR },
  { window: 'five_hour', usedPercent: 90, resetsAt: 2 * HOUR },
  { window: 'seven_day', usedPercent: 86, resetsAt: 30.5 * HOUR },
];

it('tests rules and the reserve on quota, and passes over a rule when quota is unknown', () => {
  const policy = policyOf(`limits: { quotaPercent: 95% }
rules: [{ id: tight, when: 'quota.usedPercent >= 80 && quota.resetsInMinutes > 30', atMost: haiku }]
tests:
  - { dispatch: {}, expect: { rule: null } }
  - { dispatch: {}, quota: { usedPercent: 80 }, expect: { model: haiku } }
  - { dispatch: {}, quota: { usedPercent: 80, resetsInMinutes: 10 }, expect: { model: opus } }
  - { dispatch: {}, quota: { usedPercent: 95 }, expect: { action: deny, rule: limits.quotaPercent } }`);
  expect(runPolicyTests(policy).filter(({ passed }) => !passed)).toEqual([]);
  const unknown = gate(policy, { dispatch: { model: 'opus' }, spend: {}, quota: quotaFacts([], 0) });
  expect(unknown).toMatchObject({ rule: null, unevaluated: [{ rule: 'tight' }] });
});

it("holds a model to the plan's windows and its own", () => {
  expect(quotaFacts(windowsFor(WINDOWS, 'haiku'), 0)).toEqual({ usedPercent: 90, resetsInMinutes: 120 });
  expect(quotaFacts(windowsFor(WINDOWS, 'claude-opus-5-6'), 0).usedPercent).toBe(100);
});

it('names the last reset of the windows that are over the limit', () => {
  const messageAt = (limit) => reserveReached(WINDOWS.slice(1), limit, 0)?.message;
  expect(messageAt(85)).toContain('window is at 90%, and limits.quotaPercent is 85. It resets in 30 h 30 min.');
  expect(messageAt(90)).toContain('It resets in 2 h.');
  expect([messageAt(91), messageAt(undefined)]).toEqual([undefined, undefined]);
});

it('warns of a limit that was written as the reserve, or as a share', () => {
  const cautions = (value) => cautionsOf(policyOf(`limits: { quotaPercent: ${value} }`)).length;
  expect([15, 0.85, 85].map(cautions)).toEqual([1, 1, 0]);
});

it('checks the name of a fallback', () => {
  const withFallback = (name) => () => policyOf(`workers: { w: { kind: codex, fallback: ${name} } }`);
  expect(withFallback('Haiku')().workers.w.fallback).toBe('haiku');
  expect(withFallback('hiku')).toThrow('no worker is named `hiku`');
  expect(withFallback('w')).toThrow('its own fallback');
});
