import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { withCachedBundle } from './cached-bundle.js';

it('reuses compiled code, but never that of another source or a damaged file', async () => {
  const box = scratch({ files: { 'b.cjs': 'module.exports = () => 1;' } });
  const run = () =>
    withCachedBundle(join(box.project, 'b.cjs'), { home: box.home, name: 'b' }, async (answer) => answer());
  const cache = join(box.home, 'cache/b');
  expect(await run()).toBe(1);
  const { ino } = statSync(cache);
  expect([await run(), statSync(cache).ino]).toEqual([1, ino]);

  box.write({ 'b.cjs': 'module.exports = () => 2;' });
  expect(await run()).toBe(2);
  const whole = readFileSync(cache);
  for (const damaged of [whole.subarray(0, 100), Buffer.from(whole).fill(7, 80, 120)]) {
    writeFileSync(cache, damaged);
    expect(await run()).toBe(2);
    expect(readFileSync(cache).equals(damaged)).toBe(false);
  }
});

it('loads a part once, and keeps its code too', async () => {
  const main = "module.exports = () => [require('./part.cjs').next(), require('./part.cjs').next()];";
  const partFrom = (start) => `let count = ${start}; module.exports = { next: () => ++count };`;
  const box = scratch({ files: { 'b.cjs': main, 'part.cjs': partFrom(0) } });
  const run = () => withCachedBundle(join(box.project, 'b.cjs'), { home: box.home, name: 'b' }, async (use) => use());
  const cache = join(box.home, 'cache/b.part.cjs');
  expect(await run()).toEqual([1, 2]);
  const { ino } = statSync(cache);
  expect([await run(), statSync(cache).ino]).toEqual([[1, 2], ino]);
  box.write({ 'part.cjs': partFrom(5) });
  expect(await run()).toEqual([6, 7]);
});
