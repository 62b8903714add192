import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkout } from '../support/scratch.js';

// Every event loads the first file, every dispatch the second, and with controller rules every tool call the third.
// A YAML parser or `node:crypto` in one of them costs each time.
it.each([
  ['waybill-hook.cjs', 4000, ['fs', 'module', 'os', 'path', 'process', 'vm']],
  ['hook.main.cjs', 141_000, ['fs', 'module', 'os', 'path', 'process', 'util', 'vm']],
  ['hook.controller.cjs', 120_000, ['fs', 'os', 'path', 'process', 'util', 'vm']],
])('%s stays under %i bytes, and loads only what is listed', (name, bytes, allowed) => {
  const source = readFileSync(join(checkout, 'dist', name), 'utf8');
  const loaded = [...source.matchAll(/require\("(?:node:)?([^."][^"]*)"\)/g)].map(([, module]) => module);
  expect([...new Set(loaded)].sort()).toEqual(allowed);
  expect(source.length).toBeLessThan(bytes);
});

it.each(['claude-code', 'codex', 'gemini'])(
  'judges a %s worker with no contract without the code of checks',
  (host) => {
    const source = (name) => readFileSync(join(checkout, 'dist', name), 'utf8');
    expect(source('hook.subagent.verify.cjs')).toContain('the changes could not be read');
    expect(source(`hook.${host}.hook-endings.cjs`)).not.toContain('the changes could not be read');
    expect(source(`hook.${host}.hook-endings.cjs`).length).toBeLessThan(80_000);
  },
);
