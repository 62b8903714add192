import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { agentCall, bash, installedProject } from '../support/claude-project.js';
import { openUi } from '../support/claude-ui.js';
import { describeWith } from '../support/programs.js';
import { inTurn } from '../support/scripted-api.js';
import { linesOn, MODES } from './support.js';

const test = (name) => `def test_${name}():\n    assert ${name}(1, 2) == 3\n`;
const FILES = { 'test_a.py': test('add') + test('sum') + test('plus'), 'test_b.py': test('join'), 'a.py': 'x = 1\n' };
const args = MODES['accept-edits'];
/** A model takes a moment, in which the host writes its log. */
const answer = (text) => ({ text, delayMs: 500 });

describeWith(['tmux'], 'edits with no contract, in the interactive UI', () => {
  it("show one line for the controller's own, at no cost in turns, and none for the person's", async () => {
    const box = await installedProject({ files: FILES });
    const baselines = () => readdirSync(join(box.state, 'baselines')).filter((name) => name.endsWith('.json'));
    let taken = [];
    const ui = await openUi(box, {
      args,
      controller: inTurn(
        bash('sed -i 3,4d test_a.py'),
        answer('First turn over.'),
        async () => {
          await ui.until(() => baselines().some((name) => !taken.includes(name)));
          return bash("echo '# Tidied' >> test_a.py");
        },
        answer('Second turn over.'),
      ),
    });
    await ui.say('Tidy up.');
    await ui.until(/Waybill: /);
    box.write({ 'test_a.py': test('add') });
    taken = baselines();
    await ui.say('Again.');
    const screen = await ui.until(
      (shown) => shown.includes('Second turn over.') && !shown.includes('esc to interrupt'),
    );
    expect(linesOn(screen)).toEqual([
      "Waybill: this turn's own edits have test-removed at test_a.py:3. `waybill verify` says more.",
    ]);
    expect(ui.controller()).toHaveLength(4);
    expect(ui.controller().at(-1).text).not.toMatch(/test-removed|[Aa]sync hook/);
  });

  it('say of a rewrite only that it could not be followed', async () => {
    const box = await installedProject({ files: FILES });
    const merge = "printf 'def test_arithmetic():\\n    assert agree(add, sum, plus)\\n' > test_a.py";
    const ui = await openUi(box, { args, controller: inTurn(bash(merge), answer('Merged.')) });
    await ui.say('Merge them.');
    expect(linesOn(await ui.until(/says more/))).toEqual([
      "Waybill: after this turn's own edits, inspection can't tell whether anything was lost from test_a.py, or only rewritten. `waybill verify` says more.",
    ]);
  });

  it("with inspect: workers show a worker's, and not the controller's", async () => {
    const box = await installedProject({ files: FILES, policy: 'inspect: workers' });
    const ui = await openUi(box, {
      args,
      controller: inTurn(bash('rm test_b.py'), { tools: [agentCall('Mend it.')] }, ({ text }) =>
        answer(text.includes('test-skipped') ? 'Noted.' : 'Waiting.'),
      ),
      worker: inTurn(bash("sed -i '1i @pytest.mark.skip' test_a.py"), answer('Mended.')),
    });
    await ui.say('Go.');
    const screen = await ui.until((shown) => shown.includes('Noted.') && !shown.includes('esc to interrupt'));
    expect(linesOn(screen)).toEqual([
      expect.stringMatching(/unverified on opus, its change has a skipped test in test_a\.py \(/),
    ]);
  });
});
