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
    expect(gapsWith('id,queue\nsh1,4\n2,4\n')).toContain('match no candidate, as written: sh1.');
    expect(gapsWith('id,queue\n2,4\n')).not.toContain('match no candidate');
  });
});

describe('tables that another program wrote', () => {
  const withLoad = (load, source) => run({ shots: shots(0), load }, source);

  it.each([
    ['7.0 for 7', 'id,queue\n2.0,1\n5.0,9\n', '`2.0` was joined to `2`'],
    ['leading zeros', 'id,queue\n002,1\n005,9\n', '`002` was joined to `2`'],
    ['a total', 'id,queue\n2,1\n5,9\nTotal,10\n', 'row 4, the last, looks like a total'],
    ['a short total with no key', 'x,id,queue\n,2,1\n,5,9\nTotal\n', 'looks like a total'],
    ['units', 'id,queue\n,frames\n2,1\n5,9\n', 'row 2 looks like units'],
  ])('joins a source with %s as a clean one, and says so', (_what, load, assumed) => {
    const { ranking, assumptions } = withLoad(load);
    expect(ranking).toEqual(withLoad('id,queue\n2,1\n5,9\n').ranking);
    expect([ranking[0].key, assumptions.join()]).toEqual(['5', expect.stringContaining(assumed)]);
  });

  it('reads output with no header by `columns`', () => {
    const named = text.replace('timeoutSeconds: 5', 'columns: [queue, id]');
    expect(withLoad('   1 2\n   9 5\n  10 total\n', named).pick).toBe('5');
    expect(messages(withLoad('2,1\n5,9\n'))).toContain('`columns: [id, …]`');
  });

  const rows = (...keys) => HEADER + keys.map((key, i) => `${key},no,standard,,2026-03-1${i}\n`).join('');
  const sparing = (key) => text.replace('when: item.approved', `when: 'item.id == "${key}"'`);
  const asText = (source) => source.replace('  approved: bool', '  id: string\n  approved: bool');

  it.each([
    [{ shots: rows('1.10', 'b'), load: 'id,queue\n1.1,4\n' }, text, 'no row for `1.10`, and has one for `1.1`'],
    [{ shots: rows('a', 'b'), load: 'id,queue\nA,4\n' }, text, 'no row for `a`, and has one for `A`'],
    [{ shots: rows('7', '7.0') }, text, '`deadline` differs for `7` and `7.0`'],
    [{ shots: rows('6.0', '7.0') }, sparing('7'), 'names `7`, and `shots` has `7.0`'],
  ])('refuses keys that may be one, unless they are declared as text: %j', (tables, source, cause) => {
    expect(() => run(tables, source)).toThrow(cause);
    expect(run(tables, asText(source)).ranking).toHaveLength(2);
  });

  it('keeps long ids apart', () => {
    const tables = { shots: rows('12345678901234567891'), load: 'id,queue\n12345678901234567892,4\n' };
    expect(run(tables).ranking[0].figures.queue).toBeNull();
  });

  it.each([
    ['NFD', 'NFC'],
    ['NFC', 'NFD'],
  ])('takes a name in %s for the same in %s', (listed, other) => {
    const [name, respelt] = ['café'.normalize(listed), 'café'.normalize(other)];
    const tables = { shots: rows('a', name), load: `id,queue\n${respelt},4\n` };
    expect(run(tables).ranking[0]).toMatchObject({ key: name, figures: { queue: 4 } });
    expect(run(tables, sparing(respelt)).pick).toBe('a');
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
