import { expect, it } from 'vitest';
import { testsNoLongerRun } from './tests-run.js';

const ran = (names, skipped = 0) => ({ ran: names.length, skipped, names });
const tests = (...names) => names.map((name) => `test('${name}', () => {\n  ok(${name}());\n});\n`).join('');
const edit = (before, after, path = 'test/a.test.js') => ({ path, before, after });
const switchedOff = edit('export const on = true;', 'export const on = false;', 'src/flags.js');
const found = (before, after, ...files) => testsNoLongerRun('npm test', before, after, files)?.detail;

it('lets no new test make up for one that stopped running', () => {
  const [before, after] = [ran(['adds', 'rounds']), ran(['adds', 'pads'], 1)];
  const said = '"rounds" ran under `npm test` before the change and no longer; make it run again';
  expect(found(before, after, switchedOff, edit(null, tests('pads')))).toBe(said);
  expect(found(before, after, switchedOff, edit(tests('adds'), tests('adds', 'pads')))).toBe(said);
});

it('takes a count that falls beside added tests for a loss', () => {
  const files = [switchedOff, edit(tests('adds'), tests('adds', 'pads'))];
  expect(found({ ran: 9, skipped: 0 }, { ran: 7, skipped: 0 }, ...files)).toMatch(/^2 tests ran/);
});

it('passes a test that is renamed, beside a new one that is skipped', () => {
  const renamed = edit(tests('adds'), `${tests('sums')}test.todo('pads');`);
  expect(found(ran(['adds']), ran(['sums'], 1), renamed)).toBeUndefined();
});

it('passes a name that follows the code, beside a new test', () => {
  const files = [edit('oldName', 'newName', 'src/a.js'), edit(null, tests('pads'))];
  expect(found(ran(['exports oldName']), ran(['exports newName', 'pads']), ...files)).toBeUndefined();
});

it('passes a test that moves to another module while another is renamed', () => {
  const rust = (...names) => names.map((name) => `#[test]\nfn ${name}() {}\n`).join('');
  const moved = edit(`mod a {\n${rust('adds', 'pads')}}`, `mod b {\n${rust('adds', 'fills')}}`, 'src/lib.rs');
  expect(found(ran(['a::adds', 'a::pads']), ran(['b::adds', 'b::fills']), moved)).toBeUndefined();
});
