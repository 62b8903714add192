import { existsSync } from 'node:fs';
import { join } from 'node:path';
import measure from 'fast-string-truncated-width';
import Papa from 'papaparse';
import { describe, expect, it } from 'vitest';
import { writeCorpus } from '../../bench/corpus.mjs';
import { agentCall, agentResult, assistant, history, OPUS, START, user, workerLines } from '../support/claude-logs.js';

function withDispatches(...inputs) {
  const box = history();
  const calls = inputs.flatMap(({ ran = OPUS, ...input }, index) => {
    box.log(`s1/subagents/agent-a${index}.jsonl`, workerLines(`w${index}`, { model: ran }));
    return [agentCall(`t${index}`, input), agentResult(`t${index}`, `a${index}`)];
  });
  box.log('s1.jsonl', [user('Go'), ...calls]);
  return box;
}

describe('waybill report', () => {
  it('says where it looked when there are no logs', async () => {
    const box = history();
    const { code, stdout } = await box.waybill(['report']);
    expect(code).toBe(0);
    for (const folder of ['.claude/projects', '.codex/sessions', '.gemini/tmp'])
      expect(stdout).toContain(join(box.home, folder));
    expect((await box.waybill(['report', '--json'])).json()).toMatchObject({
      usage: { costUsd: null },
      dispatches: { total: 0 },
    });
  });

  it("fits one screen, leads with what to act on, and keeps the logs' text as text", async () => {
    const roles = ['=HYPERLINK("http://x")', '\u001b[2J審查員'.repeat(30), '<img src=x>|[a](b)', 'a', 'b', 'c'];
    const box = withDispatches(
      ...roles.map((subagent_type) => ({ subagent_type })),
      ...roles.map((_, index) => ({ ran: `mystery-${index}` })),
    );
    const [summary, full, markdown, csv] = await Promise.all(
      [[], ['--full'], ['--markdown'], ['--csv']].map(
        async (flags) => (await box.waybill(['report', ...flags])).stdout,
      ),
    );
    expect(summary.split('\n').length).toBeLessThanOrEqual(32);
    expect(summary).toMatch(/Act on\n {2}- 6 dispatches ran on Opus or Fable with no model in the call/);
    expect(summary).not.toContain('$0.00');
    for (const line of (summary + full).split('\n')) expect(measure(line).width).toBeLessThanOrEqual(80);
    const roleRows = full.split('\n').filter((line) => line.includes(' unstated '));
    expect(new Set(roleRows.map((line) => measure(line).width)).size).toBe(1);
    expect(summary + full + markdown + csv).not.toContain('\u001b');
    expect(markdown).toContain(String.raw`| \<img src=x\>\|\[a\](b) | unstated | 1 |`);
    const cells = Papa.parse(csv).data;
    expect(cells).toContainEqual(['dispatches.byRoleAndClass', `'${roles[0]} / unstated`, 'costUsd', '25']);
    expect(cells.flat().filter((cell) => /^[=+@]/.test(cell))).toEqual([]);
  });

  it('narrows by local day, by the minute and by project', async () => {
    const box = history();
    const hours = (count) => START + count * 3_600_000;
    box.log('s1.jsonl', [
      assistant('noon'),
      assistant('later', { at: START + 120_000 }),
      agentCall('t1', {}, { at: hours(5) }),
    ]);
    box.log('s2.jsonl', [agentCall('t2', {}, { cwd: '/code/shop-two' })]);
    const counts = async (options) => {
      const { usage, dispatches } = await box.report(options);
      return [usage.requests, dispatches.total];
    };
    expect(await counts({ since: '2026-09-23' })).toEqual([0, 0]);
    expect(await counts({ since: '2026-09-23', timezone: 'Asia/Taipei' })).toEqual([1, 1]);
    expect(await counts({ until: '2026-09-22 12:01' })).toEqual([2, 1]);
    expect(await counts({ project: '/code/shop/' })).toEqual([3, 1]);
    expect(await counts({ project: 'Shop-Two' })).toEqual([1, 1]);
    expect((await box.waybill(['report', '--project', 'other'])).stdout).toContain('Nothing matches');
    expect(await box.waybill(['report', '--since', '1/2/26'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('month'),
    });
  });

  it('gets exact totals on several threads, after a killed import and beside another', async () => {
    const box = history();
    const truth = writeCorpus(box.env.CLAUDE_CONFIG_DIR, 70);
    const killed = box.spawnWaybill(['report']);
    await expect.poll(() => box.ledger.get('SELECT 1 FROM logFiles'), { interval: 5, timeout: 60_000 }).toBeDefined();
    killed.child.kill('SIGKILL');
    await killed;
    box.ledger.run('DELETE FROM logFiles');
    for (const run of await Promise.all([1, 2].map(() => box.waybill(['report', '--json'])))) {
      const { usage, dispatches, logs } = run.json();
      expect(
        Object.fromEntries(usage.byModel.map(({ model, requests, tokens }) => [model, { requests, ...tokens }])),
      ).toEqual(truth.models);
      expect(dispatches).toMatchObject({ total: truth.dispatches, ran: { costed: truth.dispatches } });
      expect(logs.warnings).toEqual([]);
    }
  });

  it('reads a contract on those threads too', async () => {
    const box = history();
    writeCorpus(box.env.CLAUDE_CONFIG_DIR, 70);
    box.log('s1.jsonl', [
      agentCall('t1', { prompt: '```waybill\nstep: Fix it.\noutput: The fix.\ncheck: test -f x\n```' }),
    ]);
    const { byRoleAndClass } = (await box.waybill(['report', '--json'])).json().dispatches;
    expect(byRoleAndClass.filter((row) => row.class === 'mechanical')).toMatchObject([{ count: 1 }]);
  });
});

describe('waybill policy replay', () => {
  const contract = '```waybill\nstep: Fix it.\noutput: The fix.\ncheck: touch ran\n```';
  const past = () =>
    withDispatches(
      { subagent_type: 'Explore' },
      { subagent_type: 'Explore', ran: 'claude-haiku-4-5' },
      { prompt: contract },
      {},
    );

  it('judges by the model that ran, and runs no check', async () => {
    const box = past();
    expect((await box.waybill(['policy', 'replay', '--json'])).json()).toMatchObject({
      total: 4,
      denied: 0,
      rerouted: 2,
      unevaluated: [{ rule: 'checked-goes-cheapest', count: 1 }],
    });
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
  });

  it('shows each rule with examples, and claims no saving', async () => {
    const { stdout } = await past().waybill(['policy', 'replay', '--preset', 'strict']);
    expect(stdout).toMatch(
      /Rule needs-a-block: 1 denied\n.*\n {2}d\w+ +2026-09-22 +general-purpose +claude-opus-4-8 +Look/,
    );
    expect(stdout).toContain('Rule lookup-goes-cheap: 1 moved down to sonnet');
    expect(stdout).not.toContain('$');
  });

  it('stops a runaway rule once, and goes on with the others', async () => {
    const box = withDispatches(...Array(3).fill({ prompt: `${'a'.repeat(40)}!` }));
    box.write({
      'p.yaml': `version: 1\nrules:\n- { id: slow, when: 'dispatch.prompt.matches("^(a+)+$")', deny: x }\n- { id: all, when: 'true', deny: x }`,
    });
    expect((await box.waybill(['policy', 'replay', 'p.yaml', '--json'])).json()).toMatchObject({
      denied: 3,
      unevaluated: [{ rule: 'slow', count: 1 }],
    });
  });
});
