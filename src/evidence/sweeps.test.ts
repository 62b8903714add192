import { expect, it } from 'vitest';
import { authorship } from './attribution.js';
import { discardedBy } from './sweeps.js';

const log = (...lines) => ({ commands: lines.map((command) => ({ command, failed: false })), edits: [] });

it.each([
  ['git reset --hard', true],
  ['git --no-pager stash -u', true],
  ['git checkout -- .', true],
  ['git clean -fd', true],
  ['cd docs && git restore ./notes.md', true],
  ['git checkout HEAD -- src/a.js', false],
  ['git stash; npm test; git stash pop', false],
  ['git reset HEAD~1 && git restore --staged . && git checkout -b mine && git stash list', false],
])('`%s` throws away docs/notes.md: %s', (line, expected) => {
  expect(discardedBy(log(line))('docs/notes.md')).toBe(expected);
});

it.each([
  ['python tools/build-index.py', 'worker'],
  ['npx prettier --write .', 'worker'],
  ['npm run lint:fix', 'worker'],
  ['grep -rl old src | xargs sed -i s/old/new/', 'worker'],
  ['for f in src/*; do sed -i s/a/b/ "$f"; done', 'worker'],
  ['git apply fix.patch', 'worker'],
  ['npm test && npx tsc --noEmit && node test/a.test.js', 'unknown'],
  ['node -e "console.log(1)"; find . -name "*.js" | xargs grep old', 'unknown'],
])('a file that no log names is, after `%s`, by: %s', (line, expected) => {
  const own = log(line);
  const authorWith = (other) => authorship(own, [own, other], ['/p'], () => false)('/p/lib/x.js');
  expect([authorWith(log('ls')), authorWith(log('sh other.sh'))]).toEqual([expected, 'unknown']);
});
