import assert from 'node:assert';
import { readdirSync } from 'node:fs';

for (const file of readdirSync('src')) {
  const { line } = await import(`../src/${file}`);
  assert.match(line(1250), /: \$12\.50$/, file);
}
