import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkout, scratch } from './support/scratch.js';

it('fails the layer check on each way to write a dispatch or an attempt outside the lifecycle', async () => {
  const stray = [
    "ledger.run('UPDATE dispatches SET verdict = ?')",
    'ledger.run(`insert or replace into\n  "attempts" VALUES (?)`)',
    "ledger.run('DELETE FROM attempts WHERE id = ?')",
    "const own = defineTable<Row>('dispatches', { key: 'id' })",
    '(attempts as Table<AttemptRow>).update(ledger, 1, {})',
  ];
  const files = {
    ...Object.fromEntries(stray.map((code, index) => [`src/run/${index}.ts`, code])),
    'src/run/reads.ts': "ledger.all('SELECT * FROM attempts'); ledger.run('UPDATE runs SET pid = NULL')",
    'src/dispatch/lifecycle.ts': stray.join('\n'),
  };
  const { code, stderr } = await scratch({ files }).exec([
    process.execPath,
    join(checkout, 'scripts/check-writers.mjs'),
  ]);
  expect(code).toBe(1);
  expect(stderr.match(/^src\S+?\.ts/gm).sort()).toEqual(stray.map((_, index) => `src/run/${index}.ts`));
});
