import { expect, it, vi } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { readPolicy } from '../core/policy/read.js';
import { dispatches } from '../ledger/dispatches.js';
import { Ledger } from '../ledger/ledger.js';
import { admit } from './admit.js';

async function admitted(when, facts, lookUps) {
  const ledger = new Ledger(scratch().state);
  const policy = readPolicy(JSON.stringify({ version: 1, rules: [{ id: 'no', when, deny: 'No.' }] }), 'policy');
  const context = { ledger, inForce: { policy }, env: {}, tellUser() {} };
  const request = { id: 'd1', row: { source: 'hook' }, prompt: '', needsSlot: false, facts, lookUps };
  return { ...(await admit(context, request)), row: dispatches.get(ledger, 'd1') };
}

const ON_OPUS = 'dispatch.controllerModel == "opus"';

it('decides by a fact that the host looks up, and records it', async () => {
  const { refused, row } = await admitted(ON_OPUS, {}, { controllerModel: async () => 'opus' });
  expect([refused, row.controllerModel]).toEqual([true, 'opus']);
});

it.each([
  ['no rule names', 'dispatch.role == "Explore"', { role: 'Plan' }],
  ['is known already', ON_OPUS, { controllerModel: 'haiku' }],
])('does not look up a fact that %s', async (_, when, facts) => {
  const controllerModel = vi.fn(() => 'opus');
  expect((await admitted(when, facts, { controllerModel })).refused).toBe(false);
  expect(controllerModel).not.toHaveBeenCalled();
});

it('passes a rule over when the host does not know either', async () => {
  const { refused, row } = await admitted(ON_OPUS, {}, { controllerModel: () => undefined });
  expect([refused, row.gaps]).toEqual([false, ['could not be evaluated: no']]);
});
