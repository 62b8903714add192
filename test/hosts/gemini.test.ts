import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { inTurn } from '../support/scripted-api.js';
import { gatedHost, HOSTS } from './hosts.js';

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
});
