import { statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { withCachedBundle } from './cached-bundle.js';

it('reuses compiled code, but never that of another source or a damaged file', async () => {
  const box = scratch({ files: { 'b.cjs': 'module.exports = () => 1;' } });
  const run = () => withCachedBundle(join(box.project, 'b.cjs'), box.home, async (answer) => answer());
  const cache = join(box.home, 'b.cjs.cache');
  expect(await run()).toBe(1);
  const { ino } = statSync(cache);
  expect([await run(), statSync(cache).ino]).toEqual([1, ino]);

  box.write({ 'b.cjs': 'module.exports = () => 2;' });
  expect(await run()).toBe(2);
  truncateSync(cache, 100);
  expect(await run()).toBe(2);
  expect(statSync(cache).size).toBeGreaterThan(100);
});
