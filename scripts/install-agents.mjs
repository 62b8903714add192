// Installs the agent CLIs that the tests drive, unless the locked versions are there already.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';

const lock = readFileSync('test/agents/package-lock.json', 'utf8');
const stamp = 'test/agents/node_modules/.installed-from';

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lock) {
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: 'test/agents', stdio: 'inherit' });
  writeFileSync(stamp, lock);
}
