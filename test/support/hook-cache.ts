import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const compiled = new Map();

/**
 * Runs a host's session with the hook's compile cache as earlier sessions left it, which is how a user has it. Making
 * the cache is half of a first event's cost. The hook checks each file against its own source before it uses it.
 */
export function withWarmHook(box, host, start) {
  const folder = join(box.state, 'cache');
  if (existsSync(box.state) && !existsSync(folder)) {
    mkdirSync(folder);
    for (const [name, code] of compiled)
      if (name.startsWith(host)) writeFileSync(join(folder, name), code, { mode: 0o600 });
  }
  const running = start();
  running.child.once('close', () => {
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      // Any other name is a file that is still being written.
      if (/^[\w-]+\.\w+(\..*\.cjs)?$/.test(name) && !compiled.has(name))
        compiled.set(name, readFileSync(join(folder, name)));
    }
  });
  return running;
}
