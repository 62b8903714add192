import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkout, cliFile, scratch } from './support/scratch.js';

const AS_WINDOWS = `Object.defineProperty(process, 'platform', { value: 'win32' })`;
const onWindows = (...args) => ['--import', `data:text/javascript,${AS_WINDOWS}`, ...args];
// SQLite's driver picks its binary by the platform, so it loads first.
const GATE = `import(${JSON.stringify(join(checkout, 'dist/index.js'))}).then(({ gate }) => { ${AS_WINDOWS}; return gate({}) })`;

it.each([
  ['a command', onWindows(cliFile, 'init'), 3],
  ['the library', ['--eval', GATE], 1],
  ['an install from source', onWindows(join(checkout, 'scripts/prepare.mjs')), 1],
])('names WSL on native Windows, and sets nothing up, for %s', async (_door, args, code) => {
  const box = scratch();
  expect(await box.exec([process.execPath, ...args])).toMatchObject({
    code,
    stderr: expect.stringContaining('does not run on native Windows, and needs WSL'),
  });
  expect([join(box.state, 'ledger.db'), join(box.project, '.claude')].filter(existsSync)).toEqual([]);
});
