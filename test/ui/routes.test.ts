import { expect, it } from 'vitest';
import { agentCall, renameContract } from '../support/claude-project.js';
import { openUi } from '../support/claude-ui.js';
import { describeWith } from '../support/programs.js';
import { inTurn } from '../support/scripted-api.js';
import { liar, linesOn, MODES, obedient, projectWith, signal, verdictsIn } from './support.js';

const args = MODES['accept-edits'];

describeWith(['tmux'], 'the interactive UI', () => {
  it("tells the controller of a teammate's verdict, which no prompt carries", async () => {
    const { box } = await projectWith('init');
    const ui = await openUi(box, {
      controller: obedient({ name: 'renamer' }),
      worker: liar(),
      args: [...args, '--teammate-mode', 'in-process'],
      env: { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' },
    });
    await ui.say('Go.');
    const screen = await ui.until(/The rename is done/);
    expect(ui.controller()[1].latest).toContain('Spawned successfully');
    expect(screen).toMatch(/Going up to sonnet[\s\S]*Waybill: accepted on sonnet/);
    expect(verdictsIn(ui.controller().at(-1))).toEqual(['refuted', 'accepted']);
    expect(await box.log()).toMatchObject([{ verdict: 'accepted' }]);
  });

  it.each(['/compact', '/resume'])('tells each verdict once after %s', async (command) => {
    const { box } = await projectWith('init');
    const session = '11111111-1111-4111-8111-111111111111';
    const moved = signal();
    const controller = (request) => {
      if (request.latest.includes('<summary> block')) return '<summary>A worker is renaming.</summary>';
      return /^Hello\.$/m.test(request.latest) ? 'An earlier talk.' : obedient()(request);
    };
    const ui = await openUi(box, {
      controller,
      worker: liar(() => moved.given),
      args: [...args, '--session-id', session],
    });
    if (command === '/resume') {
      await ui.say('Hello.');
      await ui.until(/An earlier talk/);
      await ui.say('/clear');
      await ui.until((screen) => !screen.includes('An earlier talk'));
    }
    await ui.say('Go.');
    await ui.until((screen) => screen.includes('Waiting.') && ui.workers().length > 1);
    await ui.say(command === '/resume' ? `/resume ${session}` : command);
    await ui.until(/Compacted|An earlier talk/);
    moved.give();
    await ui.until(/The rename is done/);
    expect(verdictsIn(ui.controller().at(-1))).toEqual(['refuted', 'accepted']);
    expect(await box.log()).toMatchObject([{ verdict: 'accepted' }]);
  });

  it('shows a denial, and closes a call that the person cancels', async () => {
    const { box } = await projectWith('init');
    box.write({ '.claude/settings.json': JSON.stringify({ permissions: { ask: ['Agent'] } }) });
    const calls = [renameContract('lib/*.js'), renameContract()].map((prompt) => ({ tools: [agentCall(prompt)] }));
    const ui = await openUi(box, { controller: inTurn(...calls, 'Understood.'), args, approves: false });
    await ui.say('Go.');
    await ui.until(/Do you want to proceed/);
    await ui.press('Escape');
    await ui.until(/Interrupted/);
    await ui.say('Never mind.');
    expect(linesOn(await ui.until(/Understood/))).toEqual([
      'Waybill: denied (rule broken-contract): no items match "lib/*.js".',
    ]);
    expect(await box.log()).toMatchObject([
      { verdict: 'denied' },
      { verdict: 'abandoned', why: 'it was cancelled before it started' },
    ]);
  });

  it("moves no fork, and says nothing of a model that it won't get", async () => {
    const { box } = await projectWith('init');
    const worker = (request) => liar()({ ...request, turn: request.turn - 1, prompt: request.text });
    const ui = await openUi(box, { controller: obedient({ subagent_type: 'fork' }), worker, args });
    await ui.say('Go.');
    const screen = await ui.until(/The rename is done/);
    expect(ui.workers().map(({ model }) => model)).toEqual(Array(2).fill(expect.stringContaining('opus')));
    expect(linesOn(screen)).toEqual([expect.stringContaining('accepted on opus')]);
    expect(ui.controller().at(-1).text).toContain("haiku can't be chosen for a fork");
    expect(ui.controller().at(-1).text).not.toContain('runs on haiku');
  });
});
