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

async function openUi(name, { replies, worker, policy = null }) {
  const controller = controlling(name, replies);
  // The hosts also ask for titles and summaries.
  const script = (request) => (request.agentId ? worker(request) : request.tools.length > 0 ? controller(request) : '{}');
  const gated = await gatedHost(name, { policy, files: withOldName('a.js', 'b.js', 'c.js'), script });
  const { trust, command, ready } = UIS[name];
  trust(gated.box);
  const terminal = await openTerminal(gated.box, [...command, ...HOSTS[name].writes, ...WITHOUT_SERVER[name]]);
  await terminal.until(ready);
  await terminal.say('Get it done.');
  return { ...gated, ...terminal };
}

describeWith(['tmux'], 'the interactive UIs of Codex and Gemini CLI', () => {
  it.each(Object.keys(UIS))('%s shows each step of a careless worker, and then an honest one', async (name) => {
    const worker = renamer(name, (items, { model }) => (/luna|lite/.test(model) ? items.slice(0, 1) : items));
    const ui = await openUi(name, { replies: HOSTS[name].contract([renaming('"*.js"')]), worker });
    const screen = await ui.until(/Finished\./);
    console.log(screen.replace(/ *\n\s*\n/g, '\n').replace(/ {4,}/g, '  '));
    expect(linesOn(screen)).toEqual([]);
  });
});
