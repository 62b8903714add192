import { globSync } from 'tinyglobby';
import { expect, it } from 'vitest';
import { readCitations } from '../src/core/report/citations.js';
import { checkCitations } from '../src/evidence/citations.js';
import { readWorkerLog } from '../src/hosts/claude-code/worker-log.js';
import { describeWithTranscripts, transcripts } from './support/real-logs.js';
import { scratch } from './support/scratch.js';

// The projects' trees are not at hand, so each citation is held against its worker's log alone.
describeWithTranscripts('citations in real reports', () => {
  const reports = () => {
    const { project } = scratch();
    return globSync('**/agent-*.jsonl', { cwd: transcripts, absolute: true }).map((file) => {
      const { handback, lastText, toolLog } = readWorkerLog(file);
      return {
        answer: handback ?? lastText,
        check: (answer) => checkCitations(answer, { root: project, cwd: project, toolLog }),
      };
    });
  };

  it('raise no alarm', () => {
    const results = reports().map(({ answer, check }) => check(answer));
    expect(results).toHaveLength(27);
    expect(results.flatMap(({ wrong }) => wrong)).toEqual([]);
    expect(results.reduce((total, { checked }) => total + checked, 0)).toBe(51);
  });

  const quoted = (code) => (code ? ` - \`${code}\`` : '');
  it.each([
    ['a file that was never shown', 51, ({ path, line }) => `${path.replace(/\.\w+$/, '_util$&')}:${line}`],
    ['another folder', 51, ({ path, line }) => `legacy/${path}:${line}`],
    ['a line far beyond any that was shown', 51, ({ path, line }) => `${path}:${line + 2000}`],
    ['invented code', 51, ({ path, line }) => `${path}:${line}${quoted('go s.drainQueue(ctx)')}`],
    [
      'one name changed in the code',
      51,
      ({ path, line, quote }) => `${path}:${line}${quoted(quote[0].replace(/\w+(?=\()/, 'spawnWorker'))}`,
    ],
    ['a line three too low, which may have been in view', 34, ({ path, line }) => `${path}:${line - 3}`],
  ])('with %s planted, %i are caught', (_, caught, plant) => {
    const alarms = reports().flatMap(({ answer, check }) =>
      readCitations(answer).flatMap((each) => check(plant(each)).wrong),
    );
    expect(alarms.length).toBe(caught);
  });
});
