import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, it } from 'vitest';
import { checkout, scratch } from './support/scratch.js';

// npm keeps the developer's environment, which says where its registry and cache are. Waybill itself gets none of it.
const npm = (cwd, ...args) => promisify(execFile)('npm', [...args, '--prefer-offline', '--no-audit'], { cwd });

/** A repository of the checkout's sources, since building in the checkout would pull dist/ from under the other tests. */
function copyOfSources(box) {
  const source = join(box.root, 'source');
  for (const name of readdirSync(checkout)) {
    if (!['.git', 'node_modules', 'dist', 'test'].includes(name))
      cpSync(join(checkout, name), join(source, name), { recursive: true });
  }
  box.git('-C', source, 'init', '--quiet');
  box.git('-C', source, 'add', '--all');
  box.git('-C', source, 'commit', '--quiet', '--message', 'Sources');
  return source;
}

async function tarball(source) {
  symlinkSync(join(checkout, 'node_modules'), join(source, 'node_modules'));
  await npm(source, 'pack');
  return [
    join(
      source,
      readdirSync(source).find((name) => name.endsWith('.tgz')),
    ),
  ];
}

const gitUrl = (source) => ['--install-links', `git+${pathToFileURL(source)}`];

it.each([
  ['a tarball', tarball],
  ['a git URL', gitUrl],
])('works when installed from %s, into a path with a space', { timeout: 900_000 }, async (_from, packageOf) => {
  const box = scratch({ git: true });
  const prefix = join(box.root, 'my tools');
  mkdirSync(prefix);
  await npm(box.root, 'install', '--global', '--prefix', prefix, ...(await packageOf(copyOfSources(box))));
  const waybill = (...args) => box.exec([join(prefix, 'bin/waybill'), ...args]);

  const demo = await waybill('demo');
  expect([demo.code, demo.stdout]).toEqual([0, expect.stringMatching(/REFUTED[\s\S]*ACCEPTED/)]);
  expect((await waybill('init', '--preset', 'strict')).code).toBe(0);
  expect(box.read('.claude/settings.local.json')).toContain(join(prefix, 'lib/node_modules/waybill/dist'));
  const { findings } = (await waybill('doctor', '--json')).json();
  expect(findings).toContainEqual(expect.objectContaining({ host: 'claude-code', check: 'sample', status: 'ok' }));
  expect(existsSync(join(prefix, 'lib/node_modules/waybill/node_modules/@anthropic-ai/claude-code'))).toBe(false);

  // The command that the message gives must be all that it takes. No server listens on this port.
  const serve = () => waybill('queue', 'serve', 'redis://127.0.0.1:1');
  const [, packages] = /`npm install --global ([^`]+)`/.exec((await serve()).stderr);
  await npm(box.root, 'install', '--global', '--prefix', prefix, ...packages.split(' '));
  expect((await serve()).stderr).toContain("can't reach the queue");
});
