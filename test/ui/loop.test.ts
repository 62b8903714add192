import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { openUi } from '../support/claude-ui.js';
import { describeWith } from '../support/programs.js';
import { checkout } from '../support/scratch.js';
import { liar, linesOn, MODES, obedient, projectWith, signal, verdictsIn } from './support.js';

const SCREEN = [
  'Waybill: sent to haiku, not opus (rule checked-goes-cheapest).',
  expect.stringMatching(/^Waybill: refuted on haiku, 2 of 3 files not done \(\$0\.0\d+\)\. Sent back once\.$/),
  'Waybill: refuted on haiku, 2 of 3 files not done ($0.02). Going up to sonnet.',
  'Waybill: escalated to sonnet, with 2 items.',
  'Waybill: accepted on sonnet, 3 files done ($0.22).',
];

async function expectOneAcceptedDispatch(box, ui, install) {
  // The plugin's mod escalates by itself.
  expect(verdictsIn(ui.controller().at(-1))).toEqual(install === 'init' ? ['refuted', 'accepted'] : ['accepted']);
  expect(ui.controller().some(({ text }) => /Sent back once|Going up to/.test(text))).toBe(false);
  expect(box.git('grep', '-c', 'newName').trim().split('\n')).toHaveLength(3);
  // This imports the logs, which must not make a second dispatch of it.
  await box.waybill(['report', '--json']);
  const attempts = [
    { worker: 'haiku', reason: 'first', verdict: 'refuted' },
    { worker: 'haiku', reason: 'send-back', verdict: 'refuted' },
    { worker: 'sonnet', reason: 'escalation', verdict: 'accepted' },
  ];
  expect(await box.log()).toMatchObject([{ verdict: 'accepted', attempts, tokens: { input: 240_200 } }]);
}

it('is the screen that the README shows', () => {
  const [screen] = /● Agent[^`]*/.exec(readFileSync(join(checkout, 'README.md'), 'utf8'));
  expect(linesOn(screen)).toEqual(SCREEN);
});

describeWith(['tmux'], 'a lying worker in the interactive UI', () => {
  const cases = Object.keys(MODES).flatMap((mode) => ['init', 'the plugin'].map((install) => ({ mode, install })));

  describe.each(cases)('in $mode mode, with $install', ({ mode, install }) => {
    it('is sent back, escalated and accepted, with each step on the screen', async () => {
      const { box, flags } = await projectWith(install);
      const ui = await openUi(box, { controller: obedient(), worker: liar(), args: [...MODES[mode], ...flags] });
      await ui.say('Go.');
      expect(linesOn(await ui.until(/The rename is done/))).toEqual(SCREEN);
      expect(ui.workers()[0].tools.includes('SubagentHandback')).toBe(mode === 'auto');
      if (install !== 'init') expect(ui.controller()).toHaveLength(3);
      await expectOneAcceptedDispatch(box, ui, install);
    });

    it('is still the same dispatch after /clear', async () => {
      const { box, flags } = await projectWith(install);
      const cleared = signal();
      const worker = liar(() => cleared.given);
      const ui = await openUi(box, { controller: obedient(), worker, args: [...MODES[mode], ...flags] });
      await ui.say('Go.');
      await ui.until((screen) => screen.includes('Waiting.') && ui.workers().length > 1);
      await ui.say('/clear');
      await ui.until((screen) => !screen.includes('Waiting.'));
      cleared.give();
      expect(linesOn(await ui.until(/The rename is done/))).toEqual(SCREEN.slice(1));
      expect(ui.controller().at(-1).text).not.toMatch(/^Go\.$/m);
      await expectOneAcceptedDispatch(box, ui, install);
    });
  });
});
