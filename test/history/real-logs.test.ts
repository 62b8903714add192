import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { claudeCodeHistory } from '../../src/hosts/claude-code/history.js';
import { TranscriptSkimmer } from '../../src/hosts/claude-code/skim.js';
import { folderLister } from '../../src/hosts/history.js';
import { readLog } from '../support/claude-logs.js';
import { describeWithTranscripts, transcripts } from '../support/real-logs.js';
import { scratch } from '../support/scratch.js';

describeWithTranscripts('real transcripts', () => {
  const folders = ['claude-1.0', 'claude-2.1-early', 'claude-2.1-progress', 'claude-2.1-recent', 'codex', 'gemini'];
  it.each(folders)('%s gives its true totals, twice in a row', async (name) => {
    const box = scratch();
    const folder = join(transcripts, name);
    if (name === 'gemini') symlinkSync(folder, join(box.home, '.gemini'));
    else box.env[name === 'codex' ? 'CODEX_HOME' : 'CLAUDE_CONFIG_DIR'] = folder;
    const expected = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));

    for (const time of ['first', 'second']) {
      const { usage, dispatches, logs } = (await box.waybill(['report', '--json'])).json();
      const models = Object.fromEntries(
        usage.byModel.map(({ model, requests, tokens }) => [model, { requests, ...tokens }]),
      );
      expect({ models, dispatches: dispatches.total }, time).toEqual(expected);
      expect(usage.costUsd).toBeGreaterThan(0);
      expect(logs).toMatchObject({ warnings: [], filesRead: time === 'first' ? logs.files : 0 });
    }
  });

  it.each(folders.filter((name) => name.startsWith('claude')))('%s reads the same skimmed as parsed whole', (name) => {
    const read = () =>
      claudeCodeHistory
        .find(join(transcripts, name, 'projects'), folderLister())
        .flat()
        .map(readLog);
    const skimmed = read();
    const skim = vi.spyOn(TranscriptSkimmer.prototype, 'skim').mockReturnValue(false);
    onTestFinished(() => skim.mockRestore());
    expect(skimmed).toEqual(read());
    expect(skim).toHaveBeenCalled();
  });
});
