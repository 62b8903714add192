import { expect, it } from 'vitest';
import { project } from './run/support.js';

it('works on a file that a table with no header names in NFD, and hands the worker its row', async () => {
  const file = 'src/café.txt'.normalize('NFC');
  const box = project({
    size: 0,
    files: { [file]: 'old\n', 'rows.tsv': `${file.normalize('NFD')}\tAda\n` },
    contract: { items: { file: 'rows.tsv', key: 'path', columns: ['path', 'owner'] }, check: '! grep -q old "$ITEM"' },
  });
  expect([(await box.run()).code, box.read(file)]).toEqual([0, 'new\n']);
  expect(box.calls()).toMatchObject([{ items: [file], brief: expect.stringContaining('owner: Ada') }]);
});
