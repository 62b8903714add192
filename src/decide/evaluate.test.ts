import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { describeError } from '../core/errors.js';
import { headline } from './describe.js';
import { evaluateDecision } from './evaluate.js';
import { loadDecision, readDecision } from './load.js';

const text = readFileSync('examples/decide/shots/postpone.yaml', 'utf8');
const planOf = (source) => readDecision(source, { file: 'd.yaml', folder: '.' });
const now = new Date('2026-03-02T09:00:00Z');
const HEADER = 'id,approved,priority,depends_on,deadline\n';
const ELIGIBLE = '1 2 5 8 10 11 13 16 17 20 22 23'.split(' ');

function shots(minutesApart) {
  const row = (_, i) => [
    i,
    i % 3 === 0,
    i % 7 === 0 ? 'director_flagged' : 'standard',
    i % 5 === 0 && i > 0 ? i - 1 : '',
    new Date(+now + (60 + i * minutesApart) * 60_000).toISOString(),
  ];
  return `${HEADER}${Array.from({ length: 25 }, row).join('\n')}\n`;
}

function run(tables, source = text) {
  const inputs = Object.entries(tables).map(([name, table]) => [name, { text: table }]);
  return evaluateDecision(planOf(source), Object.fromEntries(inputs), now);
}
const messages = ({ gaps }) => gaps.map(({ message }) => message).join('\n');

describe('the shots', () => {
  it('discloses a twelve-way tie', () => {
    const outcome = run({
      shots: shots(0),
      load: `id,queue\n${Array.from({ length: 25 }, (_, i) => `${i},4\n`).join('')}`,
    });
    expect(outcome).toMatchObject({ pick: '1', tie: ELIGIBLE, gaps: [] });
    expect(outcome.excluded).toContainEqual({ key: '9', rules: ['client-approved', 'has-dependents'], unknown: [] });
    expect(headline(outcome)).toMatch(/^Pick: 1 \(1 h 00 m of slack, queue 4\)\n12 candidates tie/);
  });

  it('picks with the ranking source down, and says so', () => {
    const outcome = run({ shots: shots(1) });
    expect(headline(outcome)).toBe('Pick: 23 (1 h 23 m of slack, queue unknown)');
    expect(outcome.gaps[0]).toMatchObject({ kind: 'source', source: 'load', rules: ['queue'] });
    expect(messages(outcome)).toContain('so it was skipped');
  });

  it('decides the same from a spreadsheet export', () => {
    const saved = shots(1)
      .replace(HEADER, '\ufeffShots this week\n\nID ,Approved,Priority, Depends On,DEADLINE\n,,,,\n')
      .replaceAll(',', ';')
      .replaceAll('true', 'YES')
      .replaceAll('false', '0')
      .replace(/2026-03-02T([\d:]+)\.000Z/g, '2 Mar 2026 $1')
      .replaceAll('\n', '\r\n');
    expect({ ...run({ shots: saved }), assumptions: [] }).toEqual(run({ shots: shots(1) }));
  });

  it('sorts an unknown rank value last, in either order', () => {
    const tables = { shots: shots(0), load: 'id,queue\n2,1\n5,"2,5"\n' };
    expect(
      run(tables)
        .ranking.slice(0, 3)
        .map(({ key }) => key),
    ).toEqual(['5', '2', '1']);
    expect(run(tables, text.replace('item.queue, order: desc', 'item.queue')).pick).toBe('2');
    expect(messages(run(tables))).toContain('`load` has no row for 23 candidates');
  });

  it('shows both spellings of keys that do not join', () => {
    const gapsWith = (load) => messages(run({ shots: shots(0), load }));
    expect(gapsWith('id,queue\n1.0,4\n2,4\n003,4\n')).toContain('match no candidate, as written: 1.0, 003.');
    expect(gapsWith('id,queue\n2,4\n')).not.toContain('match no candidate');
  });
});

describe('unknown protection', () => {
  it.each([
    ['a,,standard,,2026-03-09', 'client-approved', 'row 2 (key a): `approved` is empty'],
    ['a,maybe,standard,,2026-03-09', 'client-approved', 'row 2 (key a): `approved` "maybe" is not true or false'],
    ['a,no,rush,,2026-03-09', 'director-flagged', '"rush" is not one of standard, director_flagged'],
  ])('excludes %s', (row, rule, gap) => {
    const outcome = run({ shots: `${HEADER}${row}\nb,no,standard,,2026-03-03\n` });
    expect(outcome).toMatchObject({ pick: 'b', excluded: [{ key: 'a', rules: [rule], unknown: [rule] }] });
    expect(messages(outcome)).toContain(gap);
  });

  it('excludes all for a missing column, and for one unknown list', () => {
    expect(run({ shots: 'id,priority,depends_on\na,standard,\n' }).pick).toBeNull();
    const outcome = run({ shots: `${HEADER}a,no,standard,#REF!,2026-03-09\nb,no,standard,,2026-03-03\n` });
    expect(outcome.excluded.map(({ unknown }) => unknown)).toEqual([['has-dependents'], ['has-dependents']]);
  });

  it('counts dependents that are spelt loosely, or are no candidates themselves', () => {
    const list = 'id,approved,priority\n007,no,standard\nB,no,standard\nc,no,standard\nd,no,standard\n';
    const outcome = run({ shots: list, load: 'id,depends_on\n007,\nB,\nc,\nd,7.0 b\nother,c;gone\n' });
    expect(outcome.ranking.map(({ key }) => key)).toEqual(['d']);
    expect(messages(outcome)).toContain('names gone');
    expect(run({ shots: list, load: 'id,depends_on\n007,\nB,\nc,\n' }).pick).toBeNull();
  });

  it('trusts neither of two sources that disagree, nor one whose partner is down', () => {
    const list = `${HEADER}a,no,standard,,2026-03-09\n`;
    expect(run({ shots: list, load: 'id,approved\na,no\n' }).pick).toBe('a');
    expect(run({ shots: list, load: 'id,approved\na,yes\n' }).pick).toBeNull();
    expect(run({ shots: list }, text.replace('timeoutSeconds: 5', 'fields: [approved]')).pick).toBeNull();
  });

  it.each([-9, -30])('gives no pick from a list torn at %i', (end) => {
    const outcome = run({ shots: shots(1).slice(0, end).replace(/\d$/, '') });
    expect(outcome).toMatchObject({ pick: null, ranking: [], candidates: null });
    expect(messages(outcome)).toContain('cut off');
  });

  it('refuses repeated keys only when they disagree', () => {
    const row = 'a,no,standard,,2026-03-09\n';
    expect(run({ shots: HEADER + row + row.replace('no', 'FALSE') })).toMatchObject({ pick: 'a', tie: [] });
    expect(() => run({ shots: HEADER + row + row.replace('no', 'yes') })).toThrow(
      'rows 2 and 3 share the key `a` and disagree on `approved`',
    );
    expect(messages(run({ shots: HEADER + row, load: 'id,queue\na,1\na,2\n' }))).toContain(
      '`load` failed: rows 2 and 3',
    );
  });
});

describe('loading', () => {
  const problem = (source) => {
    try {
      return planOf(source) && 'loaded';
    } catch (error) {
      return describeError(error);
    }
  };

  it.each([
    ['when: item.approved', 'when: item.aproved', /^d.yaml:14:\d+: .*not in `fields`\n {2}Did you mean `approved`/],
    ['== "director_flagged"', '== "director-flagged"', /^d.yaml:15:53: .*never "director-flagged"/],
    ['== "director_flagged"', 'in ["standard", "rush"]', /never "rush"/],
    ['"depends_on") > 0', '"queue") > 0', /name of a `list` field/],
    ['when: item.approved', 'when: item.queue', /gives number, where bool is needed/],
    ['when: item.approved', 'when: item.queue * 2 == 4', /^loaded$/],
    ['by: item.queue', 'by: item.depends_on', /gives list/],
    ['id: queue,', 'id: slack,', /two rules have the id/],
    ['queue: number', 'queue: float', /not a type\n {2}A field is bool/],
    ['file: shots.csv', 'file: shots.csv, timezone: Mars', /not a time zone/],
    ['file: shots.csv', 'timeoutSeconds: 1', /exactly one of/],
  ])('%s as %s', (from, to, expected) => {
    expect(problem(text.replace(from, to))).toMatch(expected);
  });

  it('holds a confined caller to files under its root', () => {
    const only = (source) => `key: id\nsources: { a: ${source} }`;
    const files = { 'in.yaml': only('{ file: a.csv }'), 'out.yaml': only('{ file: ../a.csv }'), 'run.yaml': text };
    const { project } = scratch({ files });
    const load = (file) => () => loadDecision(file, { root: project, cwd: project });
    expect(load('in.yaml')).not.toThrow();
    expect(load('../in.yaml')).toThrow('outside the project');
    expect(load('out.yaml')).toThrow('outside the project');
    expect(load('run.yaml')).toThrow('only files are read here');
  });
});
