import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { deniedBy, readRules } from './read-rules.js';

const PROJECT = '.claude/settings.json';
const USER = '../home/.claude/settings.json';

it.each([
  [PROJECT, ['Read(./.env)', 'Edit(a)', 'Bash(cat a)'], ['.env', 'web/.env'], ['.env.example', 'a']],
  ['.claude/settings.local.json', ['Read(./secrets/**)'], ['secrets/a/b', 'web/secrets/a'], ['secrets.ts']],
  [
    PROJECT,
    ['Read(/config/*.json)', 'Read(web/keys)'],
    ['config/a.json', 'web/keys/a'],
    ['lib/config/a.json', 'config/a/b.json'],
  ],
  [PROJECT, ['Read(.env*)', 'Read(!.env.example)'], ['.env.local'], ['.env.example']],
  [PROJECT, ['Read(//ROOT/alias/a.txt)', 'Read(//**/*.pem)'], ['a.txt', 'web/b.pem'], ['web/a.txt']],
  [PROJECT, ['Read'], ['a'], []],
  [
    USER,
    ['Read(**/*.key)', 'Read(~/.aws/**)', 'Read(/notes)'],
    ['web/a.key', '../home/.aws/a', '../home/.claude/notes'],
    ['notes'],
  ],
  ['../managed/managed-settings.json', ['Read(.env)'], ['.env'], ['a']],
  ['../managed/managed-settings.d/10-team.json', ['Read(.env)'], ['.env'], ['a']],
  ['web/.claude/settings.json', ['Read(/a)'], ['web/a'], ['a']],
])('%s with %j', (file, rules, denied, readable) => {
  const box = scratch();
  const deny = rules.map((rule) => rule.replace('/ROOT', box.root));
  box.write({ [file]: `\ufeff${JSON.stringify({ permissions: { deny } })}` });
  symlinkSync(box.project, join(box.root, 'alias'));
  const denies = deniedBy(readRules(box.project, [join(box.project, 'web')], box.env, join(box.root, 'managed')));
  expect([...denied, ...readable].filter((path) => denies(resolve(box.project, path)))).toEqual(denied);
});

it("holds a worktree to the main checkout's local settings", () => {
  const box = scratch({ git: true });
  const deny = ['Read(/a)', `Read(/${box.project}/b)`];
  box.write({ '.claude/settings.local.json': JSON.stringify({ permissions: { deny } }) });
  const worktree = join(box.root, 'topic');
  box.git('worktree', 'add', '--quiet', worktree);
  const denies = deniedBy(readRules(worktree, [], box.env, box.root));
  expect(['a', 'b', 'c'].filter((path) => denies(join(worktree, path)))).toEqual(['a', 'b']);
});
