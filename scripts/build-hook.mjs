import { createRequire } from 'node:module';
import { basename, relative, resolve } from 'node:path';
import { build } from 'esbuild';
import { noteBundledPackages } from './licences.mjs';

/** Settings for a bundle that `src/system/cached-bundle.ts` can load. */
export const asCommonJs = (common) => ({
  ...common,
  format: 'cjs',
  minify: true,
  define: { ...common.define, 'import.meta.url': 'bundleUrl' },
  inject: ['scripts/bundle-url.mjs'],
  alias: { '@photostructure/sqlite': './scripts/sqlite-addon.cjs' },
  supported: { 'dynamic-import': false },
});

/**
 * Builds the hook, `status`, `verify` and the import's threads as CommonJS, which starts faster than ES modules. Each `import()`
 * becomes a bundle of its own, so an event loads only what it needs.
 */
export async function buildHook(common) {
  const names = new Map([
    ['src/hook/launcher.ts', 'waybill-hook.cjs'],
    ['src/hook/plugin.ts', 'plugin-hook.cjs'],
    ['src/hook/main.ts', 'hook.main.cjs'],
    ['src/hook/controller.ts', 'hook.controller.cjs'],
    ['src/insight/import/import-thread.ts', 'import-thread.cjs'],
    ['src/cli/commands/status/bundle.ts', 'status.cjs'],
    ['src/cli/shortcuts.ts', 'shortcuts.cjs'],
    ['src/cli/verify/plain.ts', 'verify.cjs'],
  ]);
  const splitAtDynamicImports = {
    name: 'split-at-dynamic-imports',
    setup(bundler) {
      // Without this, a module of Node's own is loaded though the code that used it was left out.
      bundler.onResolve({ filter: /^node:/ }, ({ path }) => ({ path, external: true, sideEffects: false }));
      bundler.onResolve({ filter: /^\./ }, async ({ kind, path, resolveDir }) => {
        if (kind !== 'dynamic-import') return null;
        const source = relative('.', (await bundler.resolve(path, { kind: 'import-statement', resolveDir })).path);
        const folder = source.split('/').at(-2);
        if (!names.has(source)) names.set(source, `hook.${folder}.${basename(source, '.ts')}.cjs`);
        return { path: `./${names.get(source)}`, external: true };
      });
    },
  };

  const migrationsApart = await buildMigrations(common);

  // The map grows while it is walked, until no bundle names a new one.
  for (const [source, name] of names) {
    await build({
      ...asCommonJs(common),
      entryPoints: [source],
      outfile: `dist/${name}`,
      plugins: [splitAtDynamicImports, migrationsApart, noteBundledPackages],
    });
  }
}

/** Opening a ledger needs only the number of migrations. Their SQL becomes a bundle that loads when one is due. */
async function buildMigrations(common) {
  const outfile = 'dist/hook.migrations.cjs';
  await build({ ...common, entryPoints: ['src/ledger/schema/migrations.ts'], outfile, format: 'cjs', minify: true });
  const { length } = createRequire(import.meta.url)(resolve(outfile)).MIGRATIONS;
  const contents = `export const MIGRATIONS = {
    length: ${length},
    slice: (from) => require('./hook.migrations.cjs').MIGRATIONS.slice(from),
  };`;
  return {
    name: 'migrations-apart',
    setup(bundler) {
      bundler.onResolve({ filter: /hook\.migrations\.cjs$/ }, ({ path }) => ({ path, external: true }));
      bundler.onLoad({ filter: /schema\/migrations\.ts$/ }, () => ({ contents }));
    },
  };
}
