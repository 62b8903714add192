import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { Script } from 'node:vm';

const SEAL_BYTES = 32;

/**
 * Runs `use` on a CommonJS bundle, and keeps what V8 compiled of it in `home` for the next start. Compiling is half of
 * a short command's time, and Node 20 has no cache of its own. The bundle may not use `import()`.
 */
export async function withCachedBundle<Exports, Result>(
  file: string,
  home: string,
  use: (exports: Exports) => Promise<Result>,
): Promise<Result> {
  const source = readFileSync(file);
  const cacheFile = join(home, `${basename(file)}.cache`);
  // V8 checks its own version, but takes damaged code, and code for any other source of the same length.
  const sealOf = (code: Buffer): Buffer => createHash('sha256').update(source).update(code).digest();
  let cachedData: Buffer | undefined;
  try {
    const stored = readFileSync(cacheFile);
    const code = stored.subarray(SEAL_BYTES);
    if (sealOf(code).equals(stored.subarray(0, SEAL_BYTES))) cachedData = code;
  } catch {
    // There is none yet.
  }

  const script = new Script(`(function (module, require) {${source}\n})`, { filename: file, cachedData });
  const module = { exports: {} as Exports };
  script.runInThisContext()(module, createRequire(file));
  const result = await use(module.exports);

  // Made afterwards, since V8 compiles a function when it is first called.
  if ((!cachedData || script.cachedDataRejected) && existsSync(home)) {
    const code = script.createCachedData();
    const { writeFile } = await import('atomically');
    // A cache that can't be written costs only time.
    await writeFile(cacheFile, Buffer.concat([sealOf(code), code]), { mode: 0o600, fsync: false, timeout: 0 }).catch(
      () => {},
    );
  }
  return result;
}
