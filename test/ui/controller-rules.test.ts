import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { bash, installedProject, sourceFiles, withOldName } from '../support/claude-project.js';
import { openUi } from '../support/claude-ui.js';
import { describeWith } from '../support/programs.js';
import { inTurn } from '../support/scripted-api.js';
import { linesOn, MODES } from './support.js';

const FILES = sourceFiles(5);
const POLICY = `controller:
  rules:
    - { id: by-hand, when: 'controller.repeats >= 4', deny: Hand it out. }
    - { id: third, when: 'controller.repeats == 3', ask: A third by hand? }
    - { id: hint, when: 'controller.repeats == 2', tell: Mind the cost. }`;

describeWith(['tmux'], "rules on the controller's own work, in the interactive UI", () => {
  it('tell, ask and deny, and the person sees each', async () => {
    const box = await installedProject({ files: withOldName(FILES), policy: POLICY });
    await box.waybill(['init']);
    const calls = FILES.slice(0, 4).map((file) => bash(`sed -i s/oldName/newName/ ${file}`));
    const controller = inTurn(...calls, 'Stopped here.');
    const ui = await openUi(box, { args: MODES['accept-edits'], approves: false, controller });
    const renamed = () => FILES.filter((file) => readFileSync(join(box.project, file), 'utf8').includes('newName'));

    await ui.say('Rename it.');
    await ui.until(/Waybill \(rule third\): A third by hand\?[\s\S]*❯ (\d\. )?Yes/);
    expect(renamed()).toEqual(FILES.slice(0, 2));
    // The host ignores a key that comes just as its question opens.
    await ui.until(async (shown) => !/❯ (\d\. )?Yes/.test(shown) || (await ui.press('Enter')));

    const screen = await ui.until(/Stopped here\./);
    expect(renamed()).toEqual(FILES.slice(0, 3));
    expect(linesOn(screen)).toEqual([
      'Waybill: rule hint told the controller: Mind the cost.',
      "Waybill: rule by-hand denied the controller's Bash call (sed -i s/oldName/newName/ src/f04.js).",
    ]);
    const { text } = ui.controller().at(-1);
    expect(text.match(/Mind the cost/g)).toHaveLength(1);
    expect(text).toContain("items: ['src/*.js', '!src/f01.js', '!src/f02.js', '!src/f03.js']");
  });
});
