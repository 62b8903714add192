import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Inquiry } from '../src/ask/inquiry.js';
import { noTokens } from '../src/core/usage.js';
import { Ledger } from '../src/ledger/ledger.js';
import { recordResponses } from '../src/ledger/responses.js';
import { askerWith } from './support/asker.js';
import { installedProject } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';

const price = (box, text) => box.write({ [join(box.state, 'prices.yaml')]: text });

it('tells a session once that the budget misses a model, and how to price it', async () => {
  const box = await installedProject({ policy: 'limits: { dayUsd: 1 }' });
  const host = playHost(box);
  const first = await host.dispatch('One.');
  expect(first.shown ?? '').not.toContain('budget');
  const tokens = { ...noTokens(), output: 2e6 };
  const [{ id }] = await box.log();
  recordResponses(new Ledger(box.state), [{ key: 'k', model: 'house-model', at: Date.now(), tokens }], {
    dispatchId: id,
  });

  const second = await host.dispatch('Two.');
  expect(second.denial).toBeUndefined();
  expect(second.shown).toMatch(/can't count `house-model`.*models: \{ "house-model": \{ input: USD.*prices\.yaml/);
  expect((await host.dispatch('Three.')).shown ?? '').not.toContain('budget');
  price(box, 'models: { house-model: { input: 1, output: 1 } }');
  expect((await host.dispatch('Four.')).denial).toContain('limits.dayUsd');
});

it('denies an unpriced model before it starts, under `onError: deny`', async () => {
  const box = await installedProject({ policy: 'onError: deny\nlimits: { dayUsd: 1 }' });
  const host = playHost(box);
  const dispatch = () => host.dispatch('Look.', { event: { model: 'claude-opus-9' } });
  expect((await dispatch()).denial).toContain("can't count `claude-opus-9`");
  price(box, 'models: { claude-opus-9: { input: 1, output: 1 } }');
  expect((await dispatch()).denial).toBeUndefined();
});

async function inquiryOf(spec, onError, limits = { dayUsd: 1 }) {
  const { box, asker, inForce } = await askerWith(
    { cheap: () => ({ text: 'Yes.', model: 'house-model' }) },
    { limits },
  );
  const told = [];
  const worker = { name: 'asked', folder: box.project, spec: spec ?? inForce.policy.workers.cheap };
  const topic = {
    source: 'consult',
    stage: 'advise',
    groupId: 'g',
    worker,
    project: box.project,
    description: '',
    prompt: '',
  };
  const inquiry = new Inquiry({ ...asker, onError, tellUser: (message) => told.push(message) }, topic);
  const ask = async () => (await inquiry.ask({ brief: 'Well?' }, ({ ending }) => ({ lack: null, ending }))).ending;
  return { box, told, ask };
}

it('tells of a model that is known only once it has answered, and starts no more', async () => {
  const { told, ask } = await inquiryOf(null, 'deny');
  expect(await ask()).toEqual({ kind: 'whole' });
  expect(told).toEqual([expect.stringContaining("can't count `house-model`")]);
  expect(await ask()).toEqual({ kind: 'blocked', why: expect.stringContaining('onError: deny') });
  expect(told).toHaveLength(1);
});

const SCRIPT = { kind: 'command', command: ['echo', 'Yes.'], sandbox: false };

it.each(['dayUsd', 'dispatchUsd'])("holds a command worker to %s at the user's price for an attempt", async (key) => {
  const { box, told, ask } = await inquiryOf(SCRIPT, 'deny', { [key]: 1 });
  expect((await ask()).kind).toBe('blocked');
  expect(told).toEqual([expect.stringContaining('workers: { "asked": USD }')]);
  price(box, 'workers: { asked: 0.6 }');
  expect([await ask(), await ask(), await ask()].map(({ why }) => why)).toEqual([
    undefined,
    undefined,
    expect.stringContaining('$1.20'),
  ]);
});

it('says nothing with no budget', async () => {
  const { told, ask } = await inquiryOf(SCRIPT, 'deny', {});
  expect([await ask(), told]).toEqual([{ kind: 'whole' }, []]);
});
