import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { agentCall, bash, itemsGiven, reportOn } from '../support/claude-project.js';
import { openUi } from '../support/claude-ui.js';
import { blocksOf, expectShown, replaySession, textOf } from '../support/manual.js';
import { installPacked } from '../support/packed.js';
import { describeWith } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { inTurn } from '../support/scripted-api.js';

const PAGE = 'docs/tutorial.md';

/** What `npm install --global` leaves. test/install.test.ts runs that command itself. */
function installGlobally(box) {
  box.env.npm_config_prefix = box.root;
  symlinkSync(join(installPacked(box, join(box.root, 'lib')), 'dist/cli.js'), join(box.root, 'bin/waybill'));
}

/** Hands out the page's contract, and makes the call that a verdict offers. */
function controller({ latest, turn }) {
  if (turn === 0) return { tools: [agentCall(/```waybill\n.*?```/s.exec(textOf(PAGE))[0])] };
  const offered = /```waybill\ncontinue: \w+\n```/.exec(latest)?.[0];
  if (offered) return { tools: [agentCall(offered)] };
  return /is accepted/.test(latest) ? 'The rename is done.' : 'Waiting.';
}

/** On Haiku it edits one file and claims them all. On Sonnet it is honest. */
function worker(request) {
  const items = itemsGiven(request.prompt);
  const edited = request.model.includes('haiku') ? items.slice(0, 1) : items;
  const report = { name: 'SubagentHandback', input: { message: reportOn(items) } };
  return inTurn(bash(`sed -i s/fmt/formatMoney/ ${edited.join(' ')}`), {
    tools: [report],
    usage: { input: 80_000, output: 4000 },
  })(request);
}

describeWith(['tmux'], 'the tutorial', () => {
  it('prints what it shows, from a packed install', { timeout: 600_000 }, async () => {
    const outside = scratch();
    installGlobally(outside);
    const [_install, report, practice] = blocksOf(PAGE, /^sh$/);
    expect(await outside.exec(['sh', '-ec', practice])).toMatchObject({ code: 0 });
    const project = join(outside.project, 'shop');
    const box = { ...outside, project, exec: (words, more) => outside.exec(words, { cwd: project, ...more }) };

    for (const block of blocksOf(PAGE, /^(console|text)$/)) {
      const typed = /^❯ (.*)/.exec(block)?.[1];
      if (typed) {
        const ui = await openUi(box, { controller, worker });
        await ui.say(typed);
        expectShown(await ui.until(/The rename is done/), block);
      } else if (block.startsWith('$ ')) {
        await replaySession(box, block);
      }
    }
    expect(box.git('-C', project, 'status', '--porcelain', 'src').trim().split('\n')).toHaveLength(3);

    // The page's report is of other people's logs. Here it reads those that the session above left.
    const printed = await box.exec(['sh', '-ec', report]);
    expect(printed).toMatchObject({ code: 0, stdout: expect.stringContaining('claude-haiku') });
  });
});
