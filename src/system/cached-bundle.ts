import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Script } from 'node:vm';

/**
 * Runs `use` on a CommonJS bundle, and keeps what V8 compiled of it in `home` for the next start. Compiling is
 * much of a short program's time, and Node 20 has no cache of its own. The bundle may not use `import()`.
 */
export async function withCachedBundle<Exports, Result>(
  file: string,
  cache: { home: string; name: string },
  use: (exports: Exports) => Promise<Result>,
): Promise<Result> {
  const cacheFile = join(cache.home, 'cache', encodeURIComponent(cache.name));
  const source = readFileSync(file);
  const cachedData = codeFor(source, cacheFile) ?? builtCodeFor(file);
  const { script, exports } = run<Exports>(file, source, cachedData);
  const result = await use(exports);

  // Made afterwards, since V8 compiles a function when it is first called.
  if ((!cachedData || script.cachedDataRejected) && existsSync(cache.home)) {
    const code = script.createCachedData();
    await (await import('./cache-file.js')).writeCacheFile(cacheFile, Buffer.concat([source, code, code]));
  }
  return result;
}

/** Loads such a bundle with what the build compiled of it, and keeps nothing. */
export function loadBuiltBundle<Exports>(file: string): Exports {
  return run<Exports>(file, readFileSync(file), builtCodeFor(file)).exports;
}

function run<Exports>(file: string, source: Buffer, cachedData?: Buffer): { script: Script; exports: Exports } {
  const script = new Script(`(function (module, require, __filename) {${source}\n})`, { filename: file, cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(file), file);
  return { script, exports: module.exports };
}

/** What the build compiled of the bundle, if anything. Another release of Node rejects it. */
function builtCodeFor(file: string): Buffer | undefined {
  return existsSync(`${file}.code`) ? readFileSync(`${file}.code`) : undefined;
}

/**
 * V8 checks its own version, but takes damaged code, and code for any other source of the same length. So the file
 * holds the source, and the code twice: loading `node:crypto` for a hash would cost most of what the cache saves.
 */
function codeFor(source: Buffer, cacheFile: string): Buffer | undefined {
  try {
    const stored = readFileSync(cacheFile);
    const middle = (stored.length + source.length) / 2;
    const code = stored.subarray(source.length, middle);
    return stored.subarray(0, source.length).equals(source) && code.equals(stored.subarray(middle)) ? code : undefined;
  } catch {
    return undefined; // There is none yet.
  }
}
