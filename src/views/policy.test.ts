import { expect, test } from 'vitest';
import { readPolicy } from '../core/policy/read.js';
import { powersOf } from './policy.js';

test('trust shows each variable that a check may be given', () => {
  const policy = readPolicy('version: 1\nchecks: { env: [DATABASE_URL] }', 'waybill.yaml');
  expect(powersOf(policy)).toEqual([`a variable for a model's check: "DATABASE_URL"`]);
  expect(readPolicy('version: 1', '').checks.env).toEqual([]);
  expect(() => readPolicy('version: 1\nchecks: { env: ["A=1"] }', '')).toThrow('not the name of a variable');
});
