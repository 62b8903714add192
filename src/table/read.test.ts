import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { parseTable, readKeyedTable } from './read.js';
import { findColumn, recordOf } from './table.js';
import { formatCsv } from './write.js';

const parse = (text, file = 'rows', maxRows = 100) => parseTable(text, { file, key: 'id', maxRows });
const pairs = (table) => table.rows.map(({ key, cells }) => [key, cells[findColumn(table, 'due_date')]]);

describe('a table as people save it', () => {
  it.each(
    Object.entries({
      plain: 'id,due_date\n1,"a, b"\n2,c\n',
      semicolons: 'id;due_date\n1;a, b\n2;c',
      tabs: 'id\tdue_date\n1\ta, b\n2\tc\n',
      'a BOM and CRLF': '\ufeffid,due_date\r\n1,"a, b"\r\n2,c\r\n',
      'mixed line ends': 'id,due_date\r\r\n1,"a, b"\r2,c\n',
      'a sep line': 'sep=;\nid;due_date\n1;a, b\n2;c\n',
      'empty rows': '\n,\nid,due_date\n\n1,"a, b"\n , \n2,c\n,\n\n',
      'a title': 'Shots, by id, week 4\n\nid;due_date\n1;a, b\n2;c\n',
      'a title that is the key': 'ID,\nid,due_date\n1,"a, b"\n2,c\n',
      'header case and spaces': ' ID , Due Date \n 1 ,"a, b"\n2, c\n',
      'empty columns': ',id,due_date,,\n,1,"a, b",,\n,2,c\n',
      Markdown: '| id | due_date |\n|---|:--:|\n| 1 | a, b |\n| 2 | c |\n',
      'a code fence': '```csv\nid,due_date\n1,"a, b"\n2,c\n```\n',
      JSON: '[{"id":1,"due_date":"a, b"},{"due_date":"c","id":"2"}]',
      'edited JSON': '// Week 4\n[{"id":1,"due_date":"a, b",},{"id":2,"due_date":"c"},]',
      'edited JSON Lines': '// Week 4\n{"id":1,"due_date":"a, b"}\n{"id":2,"due_date":"c",}\n',
      'a dash for units': 'id,due_date\n,-\n1,"a, b"\n2,c\n',
      'wrapped JSON': '{"errors":[],"rows":[{"id":1,"dueDate":"a, b"},{"id":2,"dueDate":"c"}]}',
      'JSON Lines': '{"id":1,"due_date":"a, b"}\r\n\r\n{"id":2,"due_date":"c"}\r\n',
    }),
  )('reads %s', (_name, text) => {
    expect(pairs(parse(text))).toEqual([
      ['1', 'a, b'],
      ['2', 'c'],
    ]);
  });

  it('refuses a last row of totals, and keeps a row of that name elsewhere', () => {
    expect(() => parse('id,n\na,1\nb,2\nTotal,3\n')).toThrow(/row 4, the last, looks like a total/);
    expect(parse('id,n\ntotal,3\nb,2\n').rows).toHaveLength(2);
  });

  it.each([
    ['id,n\nTOTAL,3\na,1\nb,2\n', 'row 2 looks like a total'],
    ['id,n\na,1\nb,2\nSubtotal,3\nc,4\n', 'row 4 looks like a total'],
    ['id,n\na,1\nb,2\nAverage,1.5\n', 'row 4, the last, looks like a total'],
    ['id,who,n\na,x,1\nb,y,2\nTotal (open only),,1\n', 'row 4, the last, looks like a total'],
    ['id\n1\n2\n(2 rows)\n', 'row 4, the last, looks like a total'],
    ['[{"id":"a","n":1},{"id":"b","n":2},{"id":"All","n":3}]', 'row 3, the last, looks like a total'],
    ['id,size\nname,GB\na,1\nb,2\n', 'row 2 looks like units'],
    ['id,due\n-,(UTC)\na,2026-01-02\n', 'row 2 looks like units'],
  ])('refuses %j', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it.each([
    'id,n\n18,4\n20,9\nall,2\n',
    'id,n\na,n/a\nb,2\nc,3\n',
    'id,n\nmain,never\nb,2\nc,3\n',
    'id,size\na,M\nb,L\nc,S\n',
    'id,n\na,1\nb,1\nall hands,1\n',
    'id,n\na,1\nb,2\ntotal.js,3\n',
    '["price", "tax", "total"]',
  ])('keeps all three rows of %j', (text) => {
    expect(parse(text).rows).toHaveLength(3);
  });

  it.each([
    '1,"a, b"\n2,c\n',
    '1\ta, b\n2\tc\n',
    '   1  a, b\n   2  c\n',
    'ID DUE_DATE\n1  a, b\n2  c',
    '[[1, "a, b"], [2, "c"]]',
    '[1, "a, b"]\n[2, "c"]\n',
  ])('reads %j by `columns`', (text) => {
    expect(pairs(parseTable(text, { file: 'rows', key: 'id', columns: ['id', 'due_date'], maxRows: 9 }))).toEqual([
      ['1', 'a, b'],
      ['2', 'c'],
    ]);
  });

  it.each([
    ['a,1,x\nb,2,y\n', ['id', 'n'], 'row 1 has 3 cells, and `columns` has 2'],
    ['name,size\na,1\nb,2\n', ['id', 'n'], 'row 1 looks like units or a second header'],
    ['["a", 1, 2]\n', ['id', 'n'], 'row 1 is an array of 3 cells'],
    ['a,1\n', ['name', 'n'], '`columns` does not name the key `id`'],
  ])('refuses %j as %j', (text, columns, message) => {
    expect(() => parseTable(text, { file: 'rows', key: 'id', columns, maxRows: 9 })).toThrow(message);
  });

  it('reads one column, commas and all', () => {
    expect(parse('id\nSmith, J\n"b"\n').rows.map(({ key }) => key)).toEqual(['Smith, J', 'b']);
    expect(parse('["a", 2]').rows.map(({ key }) => key)).toEqual(['a', '2']);
  });

  it('numbers rows as a spreadsheet does', () => {
    expect(parse('Title\n\nid,x\n1,"a\nb"\n\n2,c\n').rows.map(({ number }) => number)).toEqual([4, 6]);
  });

  it('keeps every cell in a record, whatever its column is called', () => {
    const table = parse('id,x,x,,__proto__\n1,a,b,c,d\n');
    expect(JSON.stringify(recordOf(table, table.rows[0]))).toBe(
      '{"id":"1","x":"a","x 3":"b","column 4":"c","__proto__":"d"}',
    );
    expect(() => findColumn(table, 'x')).toThrow('columns 2 and 3 are each named `x`');
  });
});

describe('a table that is refused', () => {
  it.each([
    ['id,a,b\n1,x,y\n2,x', 'cut off: row 3, the last, has 2 of 3 cells'],
    ['id,a\n1,"x\n', 'cut off: a quote in row 2 never closes'],
    ['[{"id":1},\n{"id":', 'cut off: the JSON stops in line 2'],
    ['{"id":1}\n{"id":2,"a":"x', 'cut off: the JSON stops in line 2'],
    ['{"id":1}\n{"id":\n{"id":3}', 'not valid JSON'],
    ['[{"id":1} {"id":2}]', 'not valid JSON'],
    ['id,a\n1,2,5\n', 'row 2 has 3 cells, and the header has 2'],
    ['id,a\n1,"x"y\n2,"z"\n', 'row 2 has a stray double quote'],
    ['id,a\n1,x\n,y\n', 'row 3 has no `id`'],
    ['[{"id":12345678901234567890}]', 'more digits'],
    ['name,a\n1,x\n', 'no column is named `id`'],
    [' \n', 'the table is empty'],
    [`id\n${'a\n'.repeat(101)}`, 'over the limit of 100 rows'],
  ])('%j', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it('names both rows of a repeated key', () => {
    const { project } = scratch({ files: { 'rows.csv': 'id\na\nb\n\na\n' } });
    expect(() => readKeyedTable(join(project, 'rows.csv'), 'id')).toThrow('row 5 repeats the key `a` of row 2');
  });
});

describe('formatCsv', () => {
  it('defuses formulas and leaves numbers alone', () => {
    expect(formatCsv(['a'], [['=1+1\nx', ' @x', 'b;=1', -2, null]])).toBe(`a\n"'=1+1\nx","' @x","b;=1",-2,`);
  });

  it('writes what the reader reads back', () => {
    const cell = fc.string({ unit: fc.constantFrom(...'a,;"\n\t |é') }).map((text) => `x${text}x`);
    fc.assert(
      fc.property(fc.array(fc.tuple(cell, cell)), (rows) => {
        expect(parse(formatCsv(['id', 'due_date'], rows)).rows.map(({ cells }) => cells)).toEqual(rows);
      }),
      { seed: 1 },
    );
  });
});
