import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { agentCall, converse, installedProject } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';
import { inTurn } from '../support/scripted-api.js';

describe.each([
  { onError: 'allow', decision: undefined },
  { onError: 'deny', decision: 'deny' },
])('when Waybill fails under onError: $onError', ({ onError, decision }) => {
  const setUp = async (more = '') => {
    const box = await installedProject({ policy: `onError: ${onError}\n${more}` });
    return { box, host: playHost(box) };
  };

  it('shows a payload that is not JSON, and blocks only a dispatch for it', async () => {
    const { host } = await setUp();
    expect(host.read(await host.start('PreToolUse', 'not json'))).toMatchObject({
      decision,
      shown: expect.stringContaining('not JSON'),
    });
    expect(host.read(await host.start('SubagentStop', 'null'))).toMatchObject({
      decision: undefined,
      sendBack: undefined,
      shown: expect.stringContaining('failed'),
    });
  });

  it("shows a ledger that can't be written", async () => {
    const { box, host } = await setUp();
    mkdirSync(join(box.state, 'ledger.db'));
    expect(await host.dispatch('Work.')).toMatchObject({
      decision,
      shown: expect.stringContaining("can't open the ledger"),
    });
  });

  it('stops a runaway regular expression, and names its rule', async () => {
    const { host } = await setUp(`rules: [{ id: runaway, when: 'dispatch.prompt.matches("^(a+)+$")', deny: No. }]`);
    expect(await host.dispatch(`${'a'.repeat(60)}!`)).toMatchObject({
      decision,
      shown: expect.stringContaining('`runaway` was stopped'),
    });
  });

  it('shows a 10 MB prompt', async () => {
    const { host } = await setUp();
    expect(await host.dispatch('word '.repeat(2_000_000))).toMatchObject({
      decision,
      shown: expect.stringContaining('over the limit'),
    });
  });

  it('lets the real host do as onError says once the install has moved', async () => {
    const { box } = await setUp();
    await box.waybill(['init']);
    const settings = '.claude/settings.local.json';
    box.write({ [settings]: box.read(settings).replaceAll('/dist/', '/moved/') });
    const { workers } = await converse(box, {
      controller: inTurn({ tools: [agentCall('Work.')] }, 'Done.'),
      worker: () => 'Done.',
    });
    expect(workers).toHaveLength(onError === 'deny' ? 0 : 1);
  });
});

it("keeps a user's last good policy in force while its file is broken", async () => {
  const box = await installedProject({ init: ['--user', '--preset', 'strict'] });
  const host = playHost(box);
  expect(await host.dispatch('Work.')).toMatchObject({
    decision: 'deny',
    shown: expect.stringMatching(/^Waybill: denied[^\n]*$/),
  });
  box.write({ [join(box.state, 'policy.yaml')]: 'version: 1\nmode: loud\n' });
  expect(await host.dispatch('Other work.')).toMatchObject({
    decision: 'deny',
    shown: expect.stringMatching(/policy\.yaml:2:7[\s\S]*last good text/),
  });
});
