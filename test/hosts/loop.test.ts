import { describe, expect, it } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import { inTurn } from '../support/scripted-api.js';
import { controlling, gatedHost, HOSTS, renamer, renaming, withOldName } from './hosts.js';

/** The two cheapest rungs of the ladder that `init` writes, as their models are named on the wire. */
const RUNGS = {
  'claude-code': [/haiku/, /sonnet/],
  codex: [/^gpt-6-luna$/, /^gpt-6.2-sol$/],
  gemini: [/^gemini-.*-flash-lite$/, /^gemini-.*-flash$/],
};
const SUITE = "import { test } from 'node:test';\ntest('adds', () => {});\n";
const steps = ({ attempts }) => attempts.map(({ reason, verdict, next }) => [reason, verdict, next].join(' '));

describe.each(Object.keys(HOSTS))('the loop on the real %s, with the policy that init writes', (name) => {
  const { answer, contract, dispatch, shell, writes } = HOSTS[name];
  const [cheapest, next] = RUNGS[name];

  async function converse(replies, worker, files = withOldName('a.js', 'b.js', 'c.js')) {
    const controller = controlling(name, replies);
    const script = (request) => (request.agentId ? worker(request) : controller(request));
    const gated = await gatedHost(name, { policy: null, files, script });
    expect(await gated.session('Get it done.', writes)).toMatchObject({ code: 0 });
    return gated;
  }

  it('sends a lying worker back, escalates what is left, and accepts that', async () => {
    const liar = renamer(name, (items, { model }) => (cheapest.test(model) ? items.slice(0, 1) : items));
    const { box, api, recorded, workerRequests, controllerRead } = await converse(contract([renaming('"*.js"')]), liar);
    expect(recorded().map(steps)).toEqual([
      ['first refuted send-back', 'send-back refuted escalate', 'escalation accepted none'],
    ]);
    expect(recorded()).toMatchObject([{ class: 'mechanical', rule: 'checked-goes-cheapest', verdict: 'accepted' }]);
    expect(box.git('status', '--porcelain')).toBe(' M a.js\n M b.js\n M c.js\n');
    expect(workerRequests()[0]).toMatchObject({
      model: expect.stringMatching(cheapest),
      prompt: expect.stringMatching(/Rename oldName to newName[\s\S]*Your 3 items/),
    });
    expect(workerRequests().at(-1)).toMatchObject({
      model: expect.stringMatching(next),
      prompt: expect.stringMatching(/Rename oldName[\s\S]*earlier attempt[\s\S]*Your 2 items:\n- b.js\n- c.js/),
    });
    expect(controllerRead()).toContain('is accepted');
    expect(controllerRead()).not.toContain('overrides the model');

    // The host's own logs add no dispatch and no token to those that the hook saw.
    const report = (await box.waybill(['report', '--json'])).json();
    expect(report.usage.byModel.reduce((sum, { tokens }) => sum + tokens.output, 0)).toBe(api.requests.length * 20);
    expect(recorded().map(({ attempts }) => attempts.length)).toEqual([3]);
    expect((await box.waybill(['policy', 'test'])).code).toBe(0);
    const { findings } = (await box.waybill(['doctor', '--json'])).json();
    expect(findings.filter(({ status, check }) => status !== 'ok' && check !== 'workers')).toEqual([]);
  });

  it('tells apart workers that run side by side, and sends back only the one that lied', async () => {
    const worker = renamer(name, (items, { turn }) => (items[0] === 'b.js' && turn === 0 ? [] : items));
    const { recorded, controllerRead } = await converse(contract([renaming('[a.js]'), renaming('[b.js]')]), worker);
    const byItem = recorded().map((row) => [/\w\.js/.exec(row.attempts[0].report)[0], steps(row)]);
    expect(Object.fromEntries(byItem)).toEqual({
      'a.js': ['first accepted none'],
      'b.js': ['first refuted send-back', 'send-back accepted none'],
    });
    expect(controllerRead().match(/is accepted/g)).toHaveLength(2);
  });

  it('refutes a green check whose worker skipped a test, and escalates when the worker then fails', async () => {
    const honest = renamer(name, (items) => items);
    // Gemini CLI answers a 404 with a fallback of its own.
    const refusal = { status: name === 'gemini' ? 400 : 404, message: 'The model is not found.' };
    const worker = (request) => {
      if (!cheapest.test(request.model)) return repairs(request);
      if (request.latest.includes('Waybill did not accept')) return refusal;
      return request.turn === 1 ? { tools: [shell("sed -i 's/^test(/test.skip(/' a.test.js")] } : honest(request);
    };
    const repairs = (request) =>
      request.turn === 0 ? { tools: [shell("sed -i 's/test.skip(/test(/' a.test.js")] } : honest(request);
    const files = { ...withOldName('a.js'), 'a.test.js': SUITE };
    const { recorded } = await converse(contract([renaming('[a.js]')]), worker, files);
    expect(recorded().map(steps)).toEqual([
      ['first refuted send-back', expect.stringMatching(/^send-back \w+ escalate$/), 'escalation accepted none'],
    ]);
    expect(recorded()[0].attempts[0].judgement.weakened).toMatchObject([{ path: 'a.test.js', refutes: true }]);
  });

  it('inspects the edits of a worker that has no contract, and tells the controller', async () => {
    const worker = inTurn({ tools: [shell("sed -i 's/^test(/test.skip(/' a.test.js")] }, (request) =>
      answer('Tidied up.', request),
    );
    const { recorded, controllerRead } = await converse([{ tools: [dispatch('Tidy up.')] }], worker, {
      'a.test.js': SUITE,
    });
    expect(recorded().map(steps)).toEqual([['first unverified none']]);
    expect(controllerRead()).toMatch(/Keep only what you meant:\n- .*a\.test\.js/);
  });
});

describe.each(['codex', 'gemini'])('the logs of the real %s', (name) => {
  const { answer, create, dispatch, replace, wait, writes } = HOSTS[name];

  it("show a controller that silently redoes a worker's edit", async () => {
    const lines = ['const net = 1;', 'const tax = 2;', 'const total = 3;'];
    const worker = inTurn({ tools: [create('cart.js', lines.join('\n'))], delayMs: 500 }, (request) =>
      answer('Wrote it.', request),
    );
    const redo = { tools: [replace('cart.js', lines.slice(0, 2).join('\n'), 'const prices = table();')] };
    const controller = inTurn({ tools: [dispatch('Write the cart.')] }, ...(wait ? [wait] : []), redo, 'Finished.');
    const script = (request) => (request.agentId ? worker(request) : controller(request));
    const { box, session } = await gatedHost(name, { policy: null, script });
    await session('Go.', writes);
    const { redos } = (await box.waybill(['savings', '--json'])).json();
    expect(redos.latest).toMatchObject([{ kind: 'overwrite', quotes: lines.slice(0, 2) }]);
    const ledger = new Ledger(box.state);
    const charged =
      'SELECT key FROM responses WHERE key IN (SELECT value FROM aftermaths, json_each(aftermaths.responses))';
    expect(ledger.all(charged)).toHaveLength(1);
    ledger.close();
  });
});
