import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { once, rename, withBoth, workflow } from '../mod/support.js';
import { useClaudeCode } from '../support/agents.js';
import { sourceFiles, withOldName } from '../support/claude-project.js';
import { openUi } from '../support/claude-ui.js';
import { describeWith } from '../support/programs.js';
import { ON_A_PLAN, quotaHeaders } from '../support/quota.js';
import { cliFile, scratch } from '../support/scratch.js';
import { scriptedApi } from '../support/scripted-api.js';
import { openTerminal } from '../support/terminal.js';
import { liar, linesOn, MODES, obedient, pluginFlags, signal, verdictsIn } from './support.js';

const files = withOldName(sourceFiles(3));
const onAPlan = (script) => async (request) => {
  const reply = await script(request);
  return { ...(typeof reply === 'string' ? { text: reply } : reply), headers: quotaHeaders['claude-code'](37, 12) };
};

/** A dialog takes no key in its first moments. */
async function choose(ui, keys) {
  for (const key of keys) {
    await sleep(1000);
    await ui.press(key);
  }
}

describeWith(['tmux'], 'the mod beside the hooks, in the interactive UI', () => {
  it("shows the ledger's figures under the prompt and in /waybill, with no model turn", async () => {
    const box = await withBoth({ files });
    const looked = signal();
    const ui = await openUi(box, {
      controller: onAPlan(obedient()),
      worker: onAPlan(liar(() => looked.given)),
      args: [...MODES['accept-edits'], ...pluginFlags(box)],
      env: ON_A_PLAN,
    });
    await ui.say('Go.');
    await ui.until(/waybill: 1 running · \$0\.00 today · Claude 5h 37%/);
    await ui.say('/waybill');
    await ui.until(/Running\s+∷ waybill: +d\w+ +rename \(my project\): on haiku for/);
    looked.give();
    await ui.until(
      (screen) => /The rename is done/.test(screen) && /waybill: \$0\.22 today · Claude 5h 37%/.test(screen),
    );
    await ui.say('/waybill');
    const screen = await ui.until(/Last verdicts/);
    const [{ id, costUsd }] = await box.log();
    expect(screen).toContain(`Dispatches have cost $${costUsd.toFixed(2)} today`);
    expect(screen).toMatch(new RegExp(`${id} +rename .*accepted on sonnet[\\s\\S]*Claude 7d 12%, resets in 3d`));
    expect(linesOn(screen).filter((line) => /^Waybill: (sent|refuted|escalated|accepted)/.test(line))).toHaveLength(5);
    expect(ui.controller()).toHaveLength(3);
    expect(ui.controller().at(-1).text).not.toContain('Dispatches have cost');
  });

  it.each([
    { answer: 'Yes', keys: ['Enter'], verdict: 'accepted' },
    { answer: 'No', keys: ['Down', 'Enter'], verdict: 'refuted' },
  ])("puts an escalation to the person's own ask rule, and takes $answer", async ({ keys, verdict }) => {
    const box = await withBoth({ files, permissions: { ask: ['Agent(model:sonnet)'] } });
    const args = [...MODES['accept-edits'], ...pluginFlags(box)];
    const ui = await openUi(box, { controller: once(rename()), worker: liar(), args, approves: false });
    await ui.say('Go.');
    await ui.until(/Going up to sonnet[\s\S]*Do you want to proceed/);
    expect(ui.workers().some(({ model }) => model.includes('sonnet'))).toBe(false);
    await choose(ui, keys);
    const screen = await ui.until(
      (shown) => verdictsIn(ui.controller().at(-1)).length > 0 && /not sent up|accepted on/.test(shown),
    );
    expect(screen.includes('escalated to sonnet')).toBe(verdict === 'accepted');
    expect(verdictsIn(ui.controller().at(-1))).toEqual([verdict]);
    expect(await box.log()).toMatchObject([{ verdict }]);
  });

  it('gives one report from a worker in the foreground in auto mode', async () => {
    const box = await withBoth({ files });
    const env = { CLAUDE_CODE_FORK_SUBAGENT: '0' };
    const ui = await openUi(box, { controller: once(rename()), worker: liar(), args: pluginFlags(box), env });
    await ui.say('Go.');
    await ui.until(/Noted\./);
    expect(ui.controller()).toHaveLength(2);
    const { latest } = ui.controller()[1];
    expect(latest.match(/(?<=<agent-message from=")\w+/g)).toEqual([ui.workers().at(-1).agentId]);
    expect(verdictsIn({ text: latest })).toEqual(['accepted']);
  });

  it('offers the plugin to a person who runs `init`', async () => {
    const box = scratch({ git: true });
    useClaudeCode(box, await scriptedApi(() => 'Unused.'));
    const terminal = await openTerminal(box, ['sh', '-c', `node '${cliFile}' init; read stay`]);
    await terminal.until(/Add it\? \[y\/N\]/);
    await terminal.press('y', 'Enter');
    await terminal.until(/Wrote the plugin: \.claude\/settings\.local\.json/);
    expect(box.git('status', '--short')).toBe('?? waybill.yaml\n');
  });

  it("asks once for a workflow's agents, where a rule of the policy asks", async () => {
    const box = await withBoth({ policy: "rules: [{ id: unsure, when: 'true', ask: It may be dear. }]" });
    const ui = await openUi(box, {
      controller: once(workflow("return [await agent('One.'), await agent('Two.')]")),
      worker: () => 'Seen.',
      args: [...MODES['accept-edits'], ...pluginFlags(box), '--allowedTools', 'Workflow'],
      approves: false,
    });
    await ui.say('Go.');
    await ui.until(/Waybill \(rule unsure\): It may be dear\. Start "One\."\?/);
    await choose(ui, ['Down', 'Enter']);
    await ui.until(() => ui.controller().length === 3);
    expect(await box.log()).toMatchObject(Array(2).fill({ action: 'ask', verdict: 'unverified' }));
  });

  it("gives a status line of the user's own the same figures, with no mod", async () => {
    const box = await withBoth();
    const statusLine = { type: 'command', command: `node '${cliFile}' status` };
    box.write({ [join(box.env.CLAUDE_CONFIG_DIR, 'settings.json')]: JSON.stringify({ statusLine }) });
    const ui = await openUi(box, { controller: onAPlan(() => 'Hello.'), args: MODES['accept-edits'], env: ON_A_PLAN });
    await ui.say('Go.');
    await ui.until(/\$0\.00 today · Claude 5h 37%/);
    expect((await box.waybill(['status', '--json'])).json().quota).toMatchObject([
      { usedPercent: 37 },
      { usedPercent: 12 },
    ]);
  });
});
