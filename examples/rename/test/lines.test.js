import assert from 'node:assert';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';

const lines = await Promise.all(readdirSync('src').map(async (file) => (await import(`../src/${file}`)).line(1250)));

test('each line has a label', () => {
  for (const line of lines) assert.match(line, /^[A-Z].*: /);
});

test('each line shows dollars', () => {
  for (const line of lines) assert.match(line, /: \$12\.50$/);
});
