import { readFileSync, writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

/**
 * Compiles a bundle for `withCachedBundle`, which has nowhere to keep code in a CI job. V8 takes the result only in
 * the same release of Node and under the same flags, so this comes before any step that leaves a flag set.
 */
export function buildCodeCache(file) {
  setFlagsFromString('--no-lazy');
  const script = new Script(`(function (module, require, __filename) {${readFileSync(file)}\n})`);
  setFlagsFromString('--lazy');
  writeFileSync(`${file}.code`, script.createCachedData());
}
