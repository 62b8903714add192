import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { listItems, pathOutside } from './items.js';
import { globMatcher } from './protection.js';

const FILES = ['src/a.ts', 'src/b.tsx', 'src/a.test.ts', 'src/gen/c.ts', 'app/[id].ts', 'x, y.md'];

it.each([
  ['src/a.ts, src/b.tsx', ['src/a.ts', 'src/b.tsx']],
  ['alpha,beta', ['alpha', 'beta']],
  ['src/*.{ts,tsx}, !**/*.test.ts', ['src/a.ts', 'src/b.tsx']],
  ['src/**/*.ts !src/gen !src/a.ts', ['src/a.test.ts']],
  ['!src/gen/**, src', ['src/a.test.ts', 'src/a.ts', 'src/b.tsx']],
  [['**/*.ts', '!src/', '!gone.ts'], ['app/[id].ts']],
  [['**/*.ts', '!app/[id].ts', '!./src/a*'], ['src/gen/c.ts']],
  [['src/a.ts', 'src/b.tsx', '!**/*.tsx'], ['src/a.ts']],
  [
    ['!important', 'a, b'],
    ['!important', 'a, b'],
  ],
  ['x, y.md', ['x, y.md']],
  ['x, *.md', ['x, y.md']],
])('lists %j', async (source, names) => {
  const box = scratch({ files: Object.fromEntries(FILES.map((path) => [path, ''])) });
  expect((await listItems(source, box.project, box)).names).toEqual(names);
});

it.each([
  ['NFC', 'NFD'],
  ['NFD', 'NFC'],
])('finds a file saved in %s by its name in %s', async (saved, typed) => {
  const file = 'résumés/café.txt'.normalize(saved);
  const as = (text) => text.normalize(typed);
  const box = scratch({ files: { [file]: '', 'b.txt': '', 'rows.csv': as('résumés/café.txt,4\n') } });
  const filesOf = async (source) => (await listItems(source, box.project, box)).files;
  const table = { file: 'rows.csv', key: 'path', columns: ['path', 'size'] };
  for (const source of [table, [as(file)], [as('résumés\\café.txt')], as(file), as('résumés/*')])
    expect(await filesOf(source)).toEqual([file]);
  expect(await filesOf(['**/*.txt', as('!résumés/**')])).toEqual(['b.txt']);
  expect(globMatcher([as('résumés')], box.project, '')(file)).toBe(true);
});

it('finds the entry of a comma list that leaves the project', () => {
  const { project } = scratch();
  expect(pathOutside('src/*.ts, /etc/*', project, project)).toBeDefined();
  expect(pathOutside('a.ts, /etc/hosts', project, project)).toBe('/etc/hosts');
});
