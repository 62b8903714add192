import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { controlling, gatedHost, HOSTS, renamer, renaming, withOldName } from '../hosts/hosts.js';
import { WITHOUT_SERVER } from '../support/agents.js';
import { describeWith } from '../support/programs.js';
import { openTerminal } from '../support/terminal.js';
import { linesOn } from './support.js';

const UIS = {
  codex: {
    trust: ({ env, project }) =>
      appendFileSync(join(env.CODEX_HOME, 'config.toml'), `\n[projects."${project}"]\ntrust_level = "trusted"\n`),
    command: ['codex', '--no-alt-screen'],
    ready: /for shortcuts|context left|gpt-6.3-astra/i,
  },
  gemini: {
    trust: (box) =>
      box.write({ [join(box.home, '.gemini/trustedFolders.json')]: JSON.stringify({ [box.project]: 'TRUST_FOLDER' }) }),
    command: ['gemini', '-m', 'pro'],
    ready: /Type your message/,
  },
};

/** `tasks` gives the controller's replies to each prompt. */
async function openUi(name, { tasks, worker, policy = null }) {
  const firstTurn = {};
  const script = (request) => {
    if (request.agentId) return worker(request);
    // The hosts also ask for titles and summaries, and Codex offers its tools even then.
    if (name === 'codex' ? !request.text.includes('Waybill checks') : request.tools.length === 0) return '{}';
    const prompt = Object.keys(tasks).findLast((each) => request.text.includes(each));
    firstTurn[prompt] ??= request.turn;
    const reply = controlling(name, tasks[prompt])({ ...request, turn: request.turn - firstTurn[prompt] });
    return reply === 'Finished.' ? `Finished: ${prompt}` : reply;
  };
  const gated = await gatedHost(name, { policy, files: withOldName('a.js', 'b.js', 'c.js', 'd.ts'), script });
  const { trust, command, ready } = UIS[name];
  trust(gated.box);
  const terminal = await openTerminal(gated.box, [...command, ...HOSTS[name].writes, ...WITHOUT_SERVER[name]]);
  await terminal.until(ready);
  const finished = (prompt) =>
    terminal.until((shown) => shown.includes(`Finished: ${prompt}`) && !/esc to (interrupt|cancel)/.test(shown));
  return { ...gated, ...terminal, finished };
}

describeWith(['tmux'], 'the interactive UI', () => {
  it.each([
    ['codex', 'luna', 'sol', 'astra'],
    ['gemini', 'flash-lite', 'flash', 'pro'],
  ])('of %s shows each step of a careless worker, and of an honest one', async (name, cheapest, next, dearest) => {
    const { contract } = HOSTS[name];
    const tasks = { 'Do three.': contract([renaming('"*.js"')]), 'Do one.': contract([renaming('[d.ts]')], 1) };
    const worker = renamer(name, (items, { model }) => (model.includes(cheapest) ? items.slice(0, 1) : items));
    const ui = await openUi(name, { tasks, worker });
    for (const prompt of Object.keys(tasks)) {
      await ui.say(prompt);
      await ui.finished(prompt);
    }
    expect(
      linesOn(await ui.screen()).map((line) => line.replace(/ \([^)]*(\$|cost)[^)]*\)| \[waybill\]$/g, '')),
    ).toEqual([
      `Waybill: sent to ${cheapest}, not ${dearest} (rule checked-goes-cheapest).`,
      `Waybill: refuted on ${cheapest}, 2 of 3 files not done. Sent back once.`,
      `Waybill: refuted on ${cheapest}, 2 of 3 files not done. Going up to ${next}.`,
      `Waybill: escalated to ${next}, with 2 items.`,
      `Waybill: accepted on ${next}, 3 files done.`,
      `Waybill: sent to ${cheapest}, not ${dearest} (rule checked-goes-cheapest).`,
      `Waybill: accepted on ${cheapest}, 1 file done.`,
    ]);
    expect(ui.api.requests.findLast(({ tools }) => tools.length > 0).text).toContain('Waybill checks agent work');
    expect(ui.box.git('grep', '-c', 'newName').trim().split('\n')).toHaveLength(4);
  });

  it('of gemini asks the person even in YOLO mode, and starts the worker only if they agree', async () => {
    const { answer, dispatch } = HOSTS.gemini;
    const ui = await openUi('gemini', {
      policy: { rules: [{ id: 'asks', when: 'true', ask: 'Is this wise?' }] },
      tasks: { 'First.': [{ tools: [dispatch('Look.')] }], 'Second.': [{ tools: [dispatch('Look again.')] }] },
      worker: (request) => answer('Nothing there.', request),
    });
    await ui.say('First.');
    await ui.until(/Action Required[\s\S]*Is this wise\?[\s\S]*Allow once/);
    await ui.press('Escape');
    await ui.until(/cancel[\s\S]*Type your message/i);
    await ui.say('Second.');
    await ui.until(/Allow once/);
    await ui.press('Enter');
    await ui.finished('Second.');
    expect(ui.workerRequests()).toMatchObject([{ prompt: expect.stringContaining('Look again.') }]);
    expect(ui.recorded().map(({ verdict }) => verdict)).toEqual(['abandoned', 'unverified']);
  });
});
