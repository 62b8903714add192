import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { inTurn } from '../support/scripted-api.js';
import { controlling, gatedHost, HOSTS, renamer, renaming, withOldName } from './hosts.js';

const invoke = (agent_name, prompt = 'Review it.') => ({ name: 'invoke_agent', input: { agent_name, prompt } });
const agent = (name, model) => `---\nname: ${name}\ndescription: An agent\nmodel: ${model}\n---\nYou are ${name}.\n`;

describe('Gemini CLI as a host', () => {
  it("moves a user's agent only to its own copy, and gives each of the same prompt its own result", async () => {
    const controller = inTurn({ tools: [invoke('auditor'), invoke('stylist'), invoke('no-such-agent')] }, 'Finished.');
    const script = (request) =>
      request.agentId
        ? HOSTS.gemini.answer(`From ${/You are ([\w-]+)\./.exec(request.system)[1]}`, request)
        : controller(request);
    const policy = { rules: [{ id: 'all-cheap', when: 'true', atMost: 'cheap' }] };
    const { box, session, recorded } = await gatedHost('gemini', { policy, script });
    for (const [name, model] of [
      ['auditor', 'inherit'],
      ['auditor-cheap', 'gemini-2.5-flash'],
      ['stylist', 'gemini-2.5-pro'],
    ]) {
      box.write({ [join(box.home, '.gemini/agents', `${name}.md`)]: agent(name, model) });
    }
    await session('Go.');

    const byRole = Object.fromEntries(recorded().map((row) => [row.role, row]));
    expect(byRole.auditor).toMatchObject({
      modelNamed: false,
      modelRan: 'gemini-2.5-flash',
      attempts: [{ report: 'From auditor-cheap' }],
    });
    expect(byRole.stylist).toMatchObject({
      modelNamed: true,
      modelRan: 'gemini-2.5-pro',
      attempts: [{ report: 'From stylist' }],
    });
    expect(byRole.stylist.gaps.join()).toContain("can't start cheap");
    expect(recorded().flatMap(({ attempts }) => attempts.filter(({ slotUntil }) => slotUntil !== null))).toEqual([]);
  });

  it('takes an answer from the grace turn after `max_turns` as incomplete, live and from the log', async () => {
    const controller = inTurn({ tools: [invoke('auditor')] }, 'Finished.');
    const worker = (request) =>
      request.latest.includes('one final chance')
        ? HOSTS.gemini.answer('All is well.', request)
        : { tools: [{ name: 'list_directory', input: { dir_path: '.' } }] };
    const script = (request) => (request.agentId ? worker(request) : controller(request));
    const { box, session, recorded, controllerRead } = await gatedHost('gemini', { script });
    box.write({ [join(box.home, '.gemini/agents/auditor.md')]: agent('auditor', 'inherit\nmax_turns: 2') });
    await session('Go.');
    expect(controllerRead()).toMatch(/is incomplete: .*turn limit/);
    expect(recorded()).toMatchObject([
      { source: 'hook', verdict: 'incomplete', attempts: [{ report: 'All is well.' }] },
    ]);

    rmSync(box.state, { recursive: true });
    await box.waybill(['report']);
    expect(recorded()).toMatchObject([{ source: 'log', attempts: [{ ending: { kind: 'cut-off' } }] }]);
  });

  it('follows a conversation that takes a new id as the host falls back to another model', async () => {
    const { contract, writes } = HOSTS.gemini;
    const controller = controlling('gemini', contract([renaming('"*.js"')]));
    const liar = renamer('gemini', (items, { model }) => (model.includes('lite') ? items.slice(0, 1) : items));
    let refusals = 0;
    const script = (request) => {
      if (!request.agentId) return controller(request);
      return request.turn === 1 && refusals++ === 0 ? { status: 404 } : liar(request);
    };
    const files = withOldName('a.js', 'b.js');
    const { box, api, session, recorded, controllerRead } = await gatedHost('gemini', { policy: null, files, script });
    await session('Go.', writes);
    expect(controllerRead()).toContain('is accepted');
    const report = (await box.waybill(['report', '--json'])).json();
    expect(recorded()).toMatchObject([
      { attempts: [{ reason: 'first' }, { reason: 'send-back' }, { verdict: 'accepted' }] },
    ]);
    expect(report.usage.byModel.reduce((sum, { tokens }) => sum + tokens.output, 0)).toBe(
      (api.requests.length - 1) * 20,
    );
  });

  it('starts no worker unasked in YOLO mode, with its rule for that or without', async () => {
    const policy = { rules: [{ id: 'asks', when: 'true', ask: 'Is this wise?' }] };
    const script = inTurn({ tools: [invoke('generalist'), invoke('codebase_investigator')] }, 'Finished.');
    const { box, session, workerRequests, controllerRead } = await gatedHost('gemini', { policy, script });
    await session('Go.', ['--yolo']);
    expect(controllerRead().match(/denied by policy|requires user confirmation/g)).toHaveLength(2);
    rmSync(join(box.home, '.gemini/policies'), { recursive: true });
    await session('Go.', ['--yolo']);
    expect(controllerRead()).toContain('`waybill init --host gemini` is run again');
    expect(workerRequests()).toEqual([]);
  });

  it('calls parallel subagents with one prompt and one answer unverified, and frees their slots', async () => {
    const script = (request) =>
      request.agentId
        ? HOSTS.gemini.answer('Nothing there.', request)
        : inTurn({ tools: [invoke('generalist'), invoke('generalist')] }, 'Finished.')(request);
    const { session, recorded } = await gatedHost('gemini', { policy: null, script });
    await session('Go.');
    const settled = { verdict: 'unverified', attempts: [{ report: 'Nothing there.', slotUntil: null }] };
    expect(recorded()).toMatchObject([settled, settled]);
  });
});
