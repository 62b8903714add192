import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkout } from './scratch.js';

const manifest = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
let tarball = null;

/**
 * Puts what `npm pack` ships into `folder`/node_modules, beside its runtime dependencies and nothing else.
 * Returns the package's folder.
 */
export function installPacked(box, folder = box.project) {
  tarball ??= pack(box);
  const installed = join(folder, 'node_modules/waybill');
  mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', '-', '--strip-components=1', '-C', installed], { env: box.env, input: tarball });
  for (const name of Object.keys(manifest.dependencies)) linkModule(join(checkout, 'node_modules'), name, folder);
  return installed;
}

function pack(box) {
  // npm runs `prepare` whatever it is told, and that would rebuild dist under the other tests.
  const staged = join(box.root, 'staged');
  for (const entry of manifest.files) cpSync(join(checkout, entry), join(staged, entry), { recursive: true });
  box.write({ [join(staged, 'package.json')]: JSON.stringify({ ...manifest, scripts: {} }) });
  const options = { cwd: staged, env: { ...box.env, NO_UPDATE_NOTIFIER: '1' }, encoding: 'utf8' };
  return readFileSync(join(staged, execFileSync('npm', ['pack', '--offline', '--silent'], options).trim()));
}

export function linkModule(modules, name, folder) {
  const link = join(folder, 'node_modules', name);
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(join(modules, name), link);
}
