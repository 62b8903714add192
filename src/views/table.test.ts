import { expect, it } from 'vitest';
import { formatTable } from './table.js';

it('aligns wide characters, and clips text but never figures', () => {
  const rows = [
    ['觸及檔案觸及', '1'],
    ['👩‍🔬 ok', '22'],
    ['a long plain name', '333'],
  ];
  expect(formatTable([{ title: 'name' }, { title: 'n', align: 'right' }], rows, 13).split('\n')).toEqual([
    'name        n',
    '觸及檔…     1',
    '👩‍🔬 ok      22',
    'a long …  333',
  ]);
});
