import { describe, expect, it } from 'vitest';
import { gatedHost, HOSTS, handOut } from './hosts.js';

const rule = (action) => ({ rules: [{ id: 'the-rule', when: 'dispatch.prompt.contains("SIMPLE")', ...action }] });

describe.each(Object.keys(HOSTS))('the real %s as a host', (name) => {
  const { models, answer } = HOSTS[name];
  const unanswered = name === 'gemini' ? 'denied by policy' : 'Is this wise?';

  async function converse(options) {
    const gated = await gatedHost(name, options);
    const result = await gated.session('Get it done.');
    expect(result.code).toBe(0);
    return { ...gated, result };
  }

  it('lets an ordinary dispatch through in silence, and counts it and its tokens once', async () => {
    const { box, api, recorded, workerRequests, controllerRead } = await converse({
      server: true,
      script: handOut(name, ['Look around.'], (request) => answer('Nothing there.', request)),
    });
    expect(api.requests[0].text).toContain('check:');
    expect(workerRequests().map(({ model }) => model)).toEqual([expect.stringContaining(models.dear)]);
    expect(controllerRead()).not.toContain('Waybill:');

    const report = (await box.waybill(['report', '--json'])).json();
    expect(report.usage.byModel.reduce((sum, { tokens }) => sum + tokens.output, 0)).toBe(api.requests.length * 20);
    expect(recorded()).toMatchObject([
      {
        ...{ source: 'hook', host: name, gated: true, class: 'unstated', verdict: 'unverified', modelNamed: false },
        attempts: [{ report: 'Nothing there.', slotUntil: null, hostPid: expect.any(Number) }],
      },
    ]);
  });

  it('reroutes on the wire, tells the controller, and records the model that ran', async () => {
    const { recorded, workerRequests, controllerRead } = await converse({
      policy: rule({ atMost: 'cheap' }),
      script: handOut(name, ['A SIMPLE task.'], (request) => answer('Done.', request)),
    });
    expect(workerRequests()).toMatchObject([
      { model: expect.stringContaining(models.cheap), text: expect.stringContaining('A SIMPLE task.') },
    ]);
    expect(controllerRead()).toContain('rule the-rule');
    expect(recorded()).toMatchObject([
      {
        modelAsked: expect.stringContaining(models.dear),
        modelChosen: models.cheap,
        modelRan: expect.stringContaining(models.cheap),
      },
    ]);
  });

  it.each([
    ['a denial', { deny: 'Do it yourself.' }, 'Do it yourself.'],
    ['a question that nobody can answer', { ask: 'Is this wise?' }, unanswered],
  ])('starts no worker after %s', async (_, action, reason) => {
    const { box, recorded, workerRequests, controllerRead } = await converse({
      policy: rule(action),
      script: handOut(name, ['SIMPLE']),
    });
    expect(workerRequests()).toEqual([]);
    expect(controllerRead()).toContain(reason);
    await box.waybill(['report']);
    expect(recorded()).toMatchObject([{ rule: 'the-rule', verdict: expect.stringMatching(/denied|abandoned/) }]);
  });

  it('passes no more than limits.parallel of identical dispatches', async () => {
    const { recorded, workerRequests } = await converse({
      policy: { limits: { parallel: 1 } },
      script: handOut(name, ['Same.', 'Same.', 'Same.'], (request) => ({ ...answer('Done.', request), delayMs: 3000 })),
    });
    expect(workerRequests()).toHaveLength(1);
    expect(
      recorded()
        .map(({ verdict }) => verdict)
        .sort(),
    ).toEqual(['denied', 'denied', 'unverified']);
  });

  it('names a false citation to the controller, with no send-back', async () => {
    const { recorded, workerRequests, controllerRead } = await converse({
      files: { 'src/cart.ts': 'export const total = 1;\n' },
      script: handOut(name, ['Review it.'], (request) => answer('The bug is at src/cart.ts:120.', request)),
    });
    expect(workerRequests()).toHaveLength(1);
    expect(controllerRead()).toMatch(/is refuted[\s\S]*cart\.ts:120/);
    expect(recorded()).toMatchObject([{ verdict: 'refuted', next: 'none' }]);
  });

  it.each([
    ['is cut off', { text: 'The first half', stop: 'length' }, 'incomplete'],
    ['meets a server error', { status: 401 }, 'blocked'],
  ])('settles a worker that %s, and frees its slot', async (_, reply, verdict) => {
    const { recorded } = await converse({ script: handOut(name, ['Look around.'], () => reply) });
    expect(recorded()).toMatchObject([{ verdict, attempts: [{ verdict, slotUntil: null }] }]);
  });

  it('changes nothing in observe mode', async () => {
    const { recorded, workerRequests, controllerRead } = await converse({
      policy: { mode: 'observe', ...rule({ atMost: 'cheap' }) },
      script: handOut(name, ['SIMPLE'], (request) => answer('Done.', request)),
    });
    expect(workerRequests()[0].model).toContain(models.dear);
    expect(controllerRead()).not.toContain('Waybill');
    expect(recorded()).toMatchObject([{ mode: 'observe', modelChosen: models.cheap, verdict: 'unverified' }]);
  });
});
