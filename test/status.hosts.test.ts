import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { utimesSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { Ledger } from '../src/ledger/ledger.js';
import { runWorker } from '../src/workers/run-worker.js';
import { useClaudeCode, useCodex } from './support/agents.js';
import { installedProject, renameContract, reportOn, sourceFiles, withOldName } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';
import { ON_A_PLAN, quotaHeaders } from './support/quota.js';
import { cliFile, scratch } from './support/scratch.js';
import { scriptedApi } from './support/scripted-api.js';

const MINUTE = 60_000;
const inMinutes = (minutes) => Math.round((Date.now() + minutes * MINUTE) / 1000);
const line = async (box, input = '') => (await box.waybill(['status'], { input })).stdout;
const statusLineInput = (used, more = {}) =>
  JSON.stringify({
    rate_limits: {
      five_hour: { used_percentage: used, resets_at: inMinutes(90) },
      seven_day: { used_percentage: 12, resets_at: inMinutes(3000) },
    },
    ...more,
  });

it("shows the ledger's work: what runs, what waits, and what it cost", async () => {
  const files = sourceFiles(2);
  const box = await installedProject({
    files: withOldName(files),
    policy: 'rules: []\nladder: [opus]\nchecks: { allow: ["grep *"] }',
  });
  const host = playHost(box);
  const liar = await host.dispatch(renameContract(), { description: 'rename \u001b[31mit' });
  await liar.stop(reportOn(files), { usage: { input_tokens: 100_000 } });
  await liar.stop(reportOn(files));
  await (await host.dispatch('Look around.', { description: 'look' })).start();

  const [waiting, running] = await box.log();
  expect((await box.waybill(['status', '--json'])).json()).toEqual({
    running: 1,
    waiting: 1,
    todayUsd: expect.closeTo(waiting.costUsd, 8),
    pricedUsd: expect.closeTo(0.4012, 8),
    quota: [],
  });
  expect(await line(box)).toBe('1 waiting · 1 running · $0.40 today\n');
  expect((await box.waybill(['status', '--long'])).stdout).toMatch(
    new RegExp(
      `Running\n  ${running.id}  look \\(my project\\): on opus for \\d+s\n\nWaiting.*\n  ${waiting.id}  rename it \\(my project\\): refuted on opus`,
    ),
  );
});

it('never shows a worker that left no usage as free', async () => {
  const box = await installedProject();
  const worker = await playHost(box).dispatch('Look.');
  await worker.returned('Seen.');
  expect(await box.log()).toMatchObject([{ costUsd: null, attempts: [{ verdict: expect.any(String) }] }]);
  expect(await line(box)).toBe('an unknown sum today\n');
});

it('never shows spend with no price as $0', async () => {
  const box = await installedProject();
  await (await playHost(box).dispatch('Look.', { model: 'unheard-of' })).stop('Seen.');
  const ledger = new Ledger(box.state);
  ledger.run("UPDATE tariffs SET model = 'unheard-of'");
  ledger.close();
  expect(await line(box)).toBe('an unknown sum today\n');
  expect((await box.waybill(['status', '--json'])).json()).toMatchObject({ todayUsd: null, pricedUsd: 0 });
});

it("keeps the quota that a status line gives it, and takes an idle conversation's for the older", async () => {
  const box = scratch({ files: { 'idle.jsonl': '' } });
  expect(await line(box, statusLineInput(91.6))).toBe('$0.00 today · Claude 5h 91%, resets in 1h 30m\n');
  const before = new Date(Date.now() - 10 * MINUTE);
  const transcript_path = join(box.project, 'idle.jsonl');
  utimesSync(transcript_path, before, before);
  await line(box, statusLineInput(40, { transcript_path }));
  expect((await box.waybill(['status', '--json'])).json().quota).toMatchObject([
    { host: 'claude-code', window: 'five_hour', usedPercent: 91.6, resetsAt: expect.stringMatching(/^\d{4}-.*Z$/) },
    { host: 'claude-code', window: 'seven_day', usedPercent: 12, account: box.env.CLAUDE_CONFIG_DIR },
  ]);
});

it('prints its line whatever is on stdin, even a pipe that nobody closes', async () => {
  const box = scratch();
  for (const input of ['not JSON', '{"rate_limits":{"five_hour":null,"x":{"used_percentage":"9"}}}'])
    expect(await line(box, input)).toBe('$0.00 today\n');
  const child = spawn(process.execPath, [cliFile, 'status'], { env: box.env });
  expect(await Promise.all([text(child.stdout), once(child, 'exit')])).toEqual(['$0.00 today\n', [0, null]]);
});

it("reads the plan's own limit from Codex's newest logs, and their history on import", async () => {
  const box = scratch();
  const count = (minutesAgo, used_percent, limit_id = 'codex') => {
    const primary = { used_percent, window_minutes: 10_080, resets_at: inMinutes(600) };
    const payload = { type: 'token_count', info: null, rate_limits: { limit_id, primary, secondary: null } };
    return `${JSON.stringify({ timestamp: new Date(Date.now() - minutesAgo * MINUTE), type: 'event_msg', payload })}\n`;
  };
  const log = (name) => join(box.env.CODEX_HOME, `sessions/2026/01/${name}.jsonl`);
  box.write({
    [log('01/rollout-resumed')]: count(90, 20) + count(80, 20) + count(2, 44) + count(1, 0, 'codex_other'),
    [log('02/rollout-later')]: `${count(9, 41)}{"torn":"used_percent"`,
  });
  expect(await line(box)).toBe('$0.00 today · Codex 7d 44%\n');
  await box.waybill(['report', '--json']);
  const ledger = new Ledger(box.state);
  const history = ledger.all('SELECT usedPercent FROM quotaReadings ORDER BY readAt');
  ledger.close();
  expect(history.map(({ usedPercent }) => usedPercent)).toEqual([20, 41, 44]);
});

it.each([
  ['claude-code', useClaudeCode, { env: ['CLAUDE_CODE_OAUTH_TOKEN'] }, 'Claude'],
  ['codex', useCodex, { env: ['SCRIPTED_KEY'] }, 'Codex'],
])('keeps the quota that a real %s worker is told', async (kind, use, spec, name) => {
  const box = scratch({ git: true });
  use(box, await scriptedApi(() => ({ text: 'Seen.', headers: quotaHeaders[kind](37, 58) })));
  const order = { brief: 'Look.', cwd: box.project, stage: 'work', items: [], access: 'none', commands: [] };
  const worker = { name: 'w', folder: box.project, spec: { kind, ...spec } };
  const result = await runWorker(worker, { ...order, timeoutMs: 60_000 }, { ...box.env, ...ON_A_PLAN });
  expect(result.ending).toEqual({ kind: 'whole' });
  const ledger = new Ledger(box.state);
  expect(ledger.all('SELECT host, account, window, usedPercent FROM quotaReadings ORDER BY window')).toEqual([
    { host: kind, account: result.place.account, window: 'five_hour', usedPercent: 37 },
    { host: kind, account: result.place.account, window: 'seven_day', usedPercent: 58 },
  ]);
  ledger.close();
  expect(await line(box)).toBe(`$0.00 today · ${name} 7d 58%\n`);
});
