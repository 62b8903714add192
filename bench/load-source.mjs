import { mkdirSync, rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { buildSync } from 'esbuild';

/** The exports of some files under src/, bundled where they can find the native SQLite driver and the grammars. */
export async function loadSource(...files) {
  mkdirSync('dist', { recursive: true });
  const outfile = resolve(`dist/waybill-bench-${process.pid}-${files.length}.mjs`);
  buildSync({
    stdin: { contents: files.map((file) => `export * from './src/${file}.ts';`).join('\n'), resolveDir: '.' },
    bundle: true,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
    external: ['@photostructure/sqlite'],
    banner: { js: "import { createRequire as req } from 'node:module'; const require = req(import.meta.url);" },
    outfile,
  });
  return import(outfile).finally(() => rmSync(outfile));
}
