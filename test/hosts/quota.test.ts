import { describe, expect, it } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import { project, story } from '../run/support.js';
import { useClaudeCode, useCodex } from '../support/agents.js';
import { itemsGiven, reportOn } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';
import { ON_A_PLAN, quotaHeaders } from '../support/quota.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { KINDS } from '../workers/kinds.js';
import { controlling, fenced, gatedHost, HOSTS } from './hosts.js';

const inSeconds = (seconds) => Math.round(Date.now() / 1000 + seconds);
/** As a status line brings Claude Code's figures. */
const tellQuota = (box, used_percentage, seconds = 7200) =>
  box.waybill(['status'], {
    input: JSON.stringify({ rate_limits: { five_hour: { used_percentage, resets_at: inSeconds(seconds) } } }),
  });

const STEP_DOWN = {
  rules: [{ id: 'tight', when: 'quota.usedPercent >= 90 && quota.resetsInMinutes > 30', atMost: 'cheap' }],
};
const RESERVE = { limits: { quotaPercent: 85 } };

describe.each(['claude-code', 'codex'])('at 90%% of its plan, the real %s', (name) => {
  async function dispatchUnder(policy, env = ON_A_PLAN) {
    // Codex logs its quota with each response, so its controller takes a turn first.
    const first = name === 'codex' ? [{ tools: [HOSTS.codex.shell('true')] }] : [];
    const controller = controlling(name, [...first, { tools: [HOSTS[name].dispatch('Look.')] }]);
    const script = (request) => {
      const reply = request.agentId ? { text: 'Seen.', delayMs: 500 } : controller(request);
      return { ...(typeof reply === 'string' ? { text: reply } : reply), headers: quotaHeaders[name](90, 40) };
    };
    const gated = await gatedHost(name, { policy, script });
    if (name === 'claude-code') await tellQuota(gated.box, 90);
    await gated.session('Go.', HOSTS[name].writes, { env });
    return gated;
  }

  it('is stepped down by a rule', async () => {
    const { workerRequests, recorded } = await dispatchUnder(STEP_DOWN);
    expect(workerRequests().map(({ model }) => model)).toEqual([expect.stringContaining(HOSTS[name].models.cheap)]);
    expect(recorded()).toMatchObject([{ rule: 'tight', gaps: [] }]);
  });

  it('is denied by the reserve', async () => {
    const { workerRequests, recorded, controllerRead } = await dispatchUnder(RESERVE);
    expect([workerRequests(), recorded()]).toMatchObject([[], [{ verdict: 'denied', rule: 'limits.quotaPercent' }]]);
    expect(controllerRead()).toMatch(/five-hour window is at 90%, and limits.quotaPercent is 85. It resets in 2 h/);
  });
});

describe("Claude Code's hook", () => {
  async function reserved(policy = {}) {
    const box = project({ policy: { ladder: ['haiku', 'opus'], ...RESERVE, ...policy } });
    await tellQuota(box, 90);
    return box;
  }

  it('holds a workflow and a wake-up to the reserve too', async () => {
    const box = await reserved({ limits: {} });
    const host = playHost(box);
    const worker = await host.dispatch('Look.');
    await worker.stop('Seen.');
    box.setPolicy(RESERVE);
    for (const [tool_name, tool_input] of [
      ['Workflow', {}],
      ['SendMessage', { to: worker.agentId }],
    ])
      expect((await host.fire('PreToolUse', { tool_name, tool_input })).denial).toContain('limits.quotaPercent');
  });

  it('has doctor warn until something has brought a reading', async () => {
    const { box } = await gatedHost('claude-code', { policy: RESERVE });
    const warned = async () =>
      (await box.waybill(['doctor', '--json'], { env: ON_A_PLAN }))
        .json()
        .findings.some(({ check }) => check === 'quota');
    expect(await warned()).toBe(true);
    await tellQuota(box, 10);
    expect(await warned()).toBe(false);
  });

  it('lets work go that a key pays for, or whose reading is stale, and records what it could not test', async () => {
    const box = await reserved();
    expect((await playHost(box, { env: { ANTHROPIC_API_KEY: 'key' } }).dispatch('Look.')).denial).toBeUndefined();
    const ledger = new Ledger(box.state);
    ledger.run('UPDATE quotaReadings SET readAt = readAt - 31 * 60000');
    ledger.close();
    expect((await playHost(box, { session: 'other' }).dispatch('Look.')).denial).toBeUndefined();
    const [stale, onKey] = (await box.waybill(['log', '--json'])).json();
    expect([onKey.gaps, stale.gaps]).toEqual([[], [expect.stringContaining('quota was unknown')]]);
  });

  it("hands work that has a fallback to a run, which starts on the hook's rung", async () => {
    const workers = { opus: { kind: 'claude-code', model: 'opus', fallback: 'cheap' } };
    const box = await reserved({ workers, checks: { allow: ['grep *'] } });
    const { denial } = await playHost(box).dispatch(fenced(box.read('work.yaml')));
    const [, id] = /kept for the user, so it should go to cheap\. .*--dispatch (\w+)/.exec(denial);
    const result = (await box.waybill(['run', '--dispatch', id, '--json'])).json();
    expect([story(result), box.done()]).toEqual([['cheap first accepted'], box.items]);
  });
});

describe('a run on the real Claude Code, with the real Codex to fall back on', () => {
  const honest = (kind) =>
    inTurn(
      ({ prompt }) => ({ tools: [KINDS[kind].shell(`sed -i s/old/new/ ${itemsGiven(prompt).join(' ')}`)] }),
      ({ prompt }) => ({ text: reportOn(itemsGiven(prompt)) }),
    );
  const refusal = (resetsAt) => ({
    status: 429,
    headers: {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': resetsAt,
      'anthropic-ratelimit-unified-5h-utilization': '1.0',
      'anthropic-ratelimit-unified-5h-reset': resetsAt,
    },
  });

  async function onPlan({ fallback, policy, claude = honest('claude-code'), codex = honest('codex') }) {
    const workers = {
      haiku: { kind: 'claude-code', model: 'haiku', env: ['CLAUDE_CODE_OAUTH_TOKEN'], fallback },
      codex: { kind: 'codex', model: 'gpt-6-luna', env: ['SCRIPTED_KEY'] },
    };
    const box = project({ policy: { ladder: ['haiku', 'sonnet'], workers, ...policy } });
    const apis = { claude: await scriptedApi(claude), codex: await scriptedApi(codex) };
    useClaudeCode(box, apis.claude);
    useCodex(box, apis.codex);
    Object.assign(box.env, ON_A_PLAN);
    return Object.assign(box, apis);
  }
  const IN_TWO = ['--chunk-size', '2', '--parallel', '1', '--json'];

  it('falls back once its own worker has seen 90%, and calls that no escalation', async () => {
    const claude = (request) => ({ ...honest('claude-code')(request), headers: quotaHeaders['claude-code'](90, 40) });
    const box = await onPlan({ fallback: 'codex', policy: RESERVE, claude });
    const { json, stderr, code } = await box.run(...IN_TWO);
    expect([code, story(json()), box.done()]).toEqual([0, ['haiku first accepted', 'codex first accepted'], box.items]);
    expect(stderr).toMatch(/haiku is short of quota \(the five-hour window is at 90%.*, so codex takes its place/);
    expect(json().model.ran).toContain('haiku');
    const { quota } = (await box.waybill(['report', '--json'])).json();
    expect(quota[0]).toMatchObject({ usedPercent: 90, workersUsd: json().attempts[0].costUsd, controllersUsd: 0 });
  });

  it('falls back when the server turns its worker away, and tries that one no more', async () => {
    const box = await onPlan({ fallback: 'codex', claude: () => refusal(inSeconds(3600)) });
    const result = (await box.run(...IN_TWO)).json();
    expect(story(result)).toEqual(['haiku first blocked', 'codex fallback accepted', 'codex first accepted']);
  });

  it('stops, ready to resume, when the fallback is spent too', async () => {
    const codex = () => ({ status: 429, message: 'usage_limit_reached', headers: quotaHeaders.codex(100, 40) });
    const box = await onPlan({ fallback: 'codex', policy: RESERVE, codex });
    await tellQuota(box, 90);
    const { code, stdout } = await box.run();
    expect(stdout).toMatch(
      /blocked\. Haiku is short .*, and codex is short of quota \(.*100%; it resets in 2 h.*--wait/,
    );
    expect([code, stdout]).toEqual([3, expect.stringContaining('waybill run --resume')]);
  });

  it('is denied by the reserve, or with --wait sleeps until the reset and finishes', async () => {
    const box = await onPlan({ policy: RESERVE });
    await tellQuota(box, 90);
    const denied = await box.run('--json');
    expect([denied.code, denied.json().rule, box.claude.requests]).toEqual([3, 'limits.quotaPercent', []]);

    const resetsAt = inSeconds(6) * 1000;
    await tellQuota(box, 91, 6);
    const { json } = await box.run('--wait', '--json');
    expect([story(json()), box.done()]).toEqual([['haiku first accepted'], box.items]);
    expect(Date.parse(json().attempts[0].startedAt)).toBeGreaterThan(resetsAt);
  });

  it('waits out a refusal, and goes on with the same worker', async () => {
    let resetsAt = 0;
    const claude = (request) => {
      resetsAt ||= inSeconds(5);
      return Date.now() < resetsAt * 1000 ? refusal(resetsAt) : honest('claude-code')(request);
    };
    const box = await onPlan({ claude });
    expect(story((await box.run('--wait', '--json')).json())).toEqual(['haiku first blocked', 'haiku resume accepted']);
  });
});
