import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { expect, it } from 'vitest';
import { seededRandom } from '../../src/core/statistics/random.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { installedProject, renameContract, reportOn, sourceFiles, withOldName } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';

it('passes exactly limits.parallel of 200 racing hooks, and loses no acknowledged row when some are killed', async () => {
  const box = await installedProject({ policy: 'limits: { parallel: 7 }' });
  const host = playHost(box);
  const random = seededRandom(4);
  // A slot that no worker takes is freed after a minute, which a slow machine can outlast.
  const ledger = new Ledger(box.state);
  ledger.exec(
    'CREATE TRIGGER keepSlots AFTER INSERT ON attempts BEGIN UPDATE attempts SET slotUntil = slotUntil + 3600000 WHERE id = new.id; END',
  );

  const answers = await pMap(
    Array.from({ length: 200 }, (_, index) => `toolu_${index}`),
    async (callId, index) => {
      const running = host.start('PreToolUse', host.payload('PreToolUse', host.call('Look around.', { callId })));
      let over = false;
      running.then(() => {
        over = true;
      });
      // Its first write shows that it is between its two transactions, or inside the second.
      while (
        index % 5 === 0 &&
        !over &&
        !ledger.get("SELECT 1 FROM dispatches WHERE session = 'session-1' AND callId = ?", callId)
      )
        await sleep(random.below(3));
      if (index % 5 === 0) running.child.kill('SIGKILL');
      const result = await running;
      return { callId, killed: result.code === null, ...(result.code === null ? {} : host.read(result)) };
    },
    { concurrency: 50 },
  );

  const acknowledged = answers.filter(({ killed }) => !killed);
  expect(answers.length - acknowledged.length).toBeGreaterThan(0);
  expect(acknowledged.filter(({ shown }) => shown?.includes('failed'))).toEqual([]);
  const rows = new Map(ledger.all('SELECT callId, verdict, gated FROM dispatches').map((row) => [row.callId, row]));
  for (const { callId, denial } of acknowledged)
    expect(rows.get(callId)).toMatchObject({ gated: 1, verdict: denial ? 'denied' : 'running' });
  expect(acknowledged.filter(({ denial }) => !denial).length).toBeLessThanOrEqual(7);
  expect(ledger.get('SELECT count(*) AS passed FROM attempts').passed).toBe(7);
  expect(ledger.get('PRAGMA integrity_check').integrity_check).toBe('ok');
});

it('lets hooks that start together create the ledger', async () => {
  const host = playHost(await installedProject());
  const answers = await Promise.all(Array.from({ length: 12 }, () => host.dispatch('Look around.')));
  expect(answers.map(({ stdout }) => stdout).join('')).toBe('');
});

it('frees a slot when its worker stops, and when none starts within a minute', async () => {
  const box = await installedProject({ policy: 'limits: { parallel: 2 }' });
  const host = playHost(box);
  await host.dispatch('Refused by the host.');
  const started = await host.dispatch('Really runs.');
  await started.start();
  expect((await host.dispatch('Third.')).denial).toContain('limits.parallel');

  new Ledger(box.state).run('UPDATE attempts SET slotUntil = slotUntil - 61000');
  expect((await host.dispatch('Third.')).denial).toBeUndefined();
  expect((await host.dispatch('Fourth.')).denial).toContain('limits.parallel');
  await started.stop('Done.');
  expect((await host.dispatch('Fourth.')).denial).toBeUndefined();
});

it("denies dispatches and workflows once the day's budget is spent", async () => {
  const host = playHost(await installedProject({ policy: 'limits: { dayUsd: 1 }' }));
  await (await host.dispatch('Cheap.')).stop('Done.');
  await (await host.dispatch('Dear.')).stop('Done.', { usage: { output_tokens: 50_000 } });
  expect((await host.dispatch('More.')).denial).toContain('limits.dayUsd');
  expect((await host.fire('PreToolUse', { tool_name: 'Workflow', tool_input: { script: '' } })).denial).toContain(
    'limits.dayUsd',
  );
});

it('sends nothing back past the budget of a dispatch', async () => {
  const box = await installedProject({
    files: withOldName(sourceFiles(1)),
    policy: 'checks: { allow: ["grep *"] }\nlimits: { dispatchUsd: 0.01 }',
  });
  const worker = await playHost(box).dispatch(renameContract());
  expect((await worker.stop(reportOn(sourceFiles(1)), { usage: { output_tokens: 50_000 } })).sendBack).toBeUndefined();
  expect((await worker.returned()).told).toContain('limits.dispatchUsd');
  expect(await box.log()).toMatchObject([{ verdict: 'refuted', next: 'person' }]);
});
