import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** A larger part is mostly data, or is seldom loaded. */
const LARGEST_CACHED_PART = 150_000;
const PART = /^\.\/[^/]+\.cjs$/;

/**
 * Runs `use` on a CommonJS bundle, and keeps what V8 compiled of it in `home` for the next start, and of the bundles
 * beside it that it requires. Compiling is much of a short program's time, and Node 20 has no cache of its own. The
 * bundle may not use `import()`.
 */
export async function withCachedBundle<Exports, Result>(
  file: string,
  cache: { home: string; name: string },
  use: (exports: Exports) => Promise<Result>,
): Promise<Result> {
  const uncached: { cacheFile: string; source: Buffer; script: Script }[] = [];
  const parts = new Map<string, unknown>();
  const ofNode = createRequire(file);

  const load = (path: string, source: Buffer, name: string): unknown => {
    const cacheFile = join(cache.home, 'cache', encodeURIComponent(name));
    const cachedData = codeFor(source, cacheFile) ?? builtCodeFor(path);
    const { script, exports } = run(path, source, cachedData, requireHere);
    if (!cachedData || script.cachedDataRejected) uncached.push({ cacheFile, source, script });
    return exports;
  };
  const loadPart = (name: string): unknown => {
    const path = join(dirname(file), name);
    const source = readFileSync(path);
    return source.length > LARGEST_CACHED_PART ? ofNode(path) : load(path, source, `${cache.name}.${name}`);
  };
  const requireHere = (id: string): unknown => {
    if (!PART.test(id)) return ofNode(id);
    if (!parts.has(id)) parts.set(id, loadPart(id.slice(2)));
    return parts.get(id);
  };
  const result = await use(load(file, readFileSync(file), cache.name) as Exports);

  // Made afterwards, since V8 compiles a function when it is first called.
  for (const { cacheFile, source, script } of uncached) {
    if (!existsSync(cache.home)) break;
    const code = script.createCachedData();
    await (await import('./cache-file.js')).writeCacheFile(cacheFile, Buffer.concat([source, code, code]));
  }
  return result;
}

const built = new Map<string, unknown>();

/** Loads such a bundle and its parts, each once, with what the build compiled of them. It writes nothing. */
export function loadBuiltBundle<Exports>(file: string): Exports {
  if (!built.has(file)) {
    const ofNode = createRequire(file);
    const requireHere = (id: string): unknown =>
      PART.test(id) ? loadBuiltBundle(join(dirname(file), id)) : ofNode(id);
    built.set(file, run(file, readFileSync(file), builtCodeFor(file), requireHere).exports);
  }
  return built.get(file) as Exports;
}

function run(
  file: string,
  source: Buffer,
  cachedData: Buffer | undefined,
  require: (id: string) => unknown,
): { script: Script; exports: unknown } {
  const script = new Script(`(function (module, require, __filename) {${source}\n})`, { filename: file, cachedData });
  const module = { exports: {} };
  script.runInThisContext()(module, require, file);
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
