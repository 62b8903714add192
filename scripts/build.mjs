import { readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { buildCodeCache } from './build-code-cache.mjs';
import { buildCommands } from './build-commands.mjs';
import { buildGrammars } from './build-grammars.mjs';
import { buildHook } from './build-hook.mjs';
import { buildScanner } from './build-scanner.mjs';
import { buildSchemas } from './build-schemas.mjs';
import { buildTypes } from './build-types.mjs';
import { noteBundledPackages, writeLicences } from './licences.mjs';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
rmSync('dist', { recursive: true, force: true });

// The AI SDK keeps all of zod alive. With a copy for libraries, commands load only the part that Waybill uses.
const zodForLibraries = {
  name: 'zod-for-libraries',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^zod(\/v4)?$/ }, ({ importer }) =>
      relative('.', importer).includes('node_modules') ? { path: createRequire(importer).resolve('zod/v4') } : null,
    ),
};

// To import `node:process` is to read every getter that it has, which opens all three standard streams.
const globalProcess = {
  name: 'global-process',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:process$/ }, ({ importer, path }) =>
      importer.includes('/env-paths/') ? { path, namespace: 'global' } : null,
    );
    bundler.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'export default process;' }));
  },
};

// Development dependencies are bundled, which is what makes start-up quick. Runtime dependencies stay outside.
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }),
  define: { WAYBILL_VERSION: JSON.stringify(manifest.version), WAYBILL_BUILD: JSON.stringify(String(Date.now())) },
  plugins: [zodForLibraries, globalProcess, noteBundledPackages],
  logLevel: 'warning',
};

await build({
  ...common,
  entryPoints: ['src/cli/commands/decide/bundle.ts'],
  outfile: 'dist/decide.cjs',
  format: 'cjs',
  minifyWhitespace: true,
});

// Every file lands directly in dist/, so `packageRoot` holds in each of them.
await build({
  ...common,
  entryPoints: {
    cli: 'src/cli/start.ts',
    index: 'src/index.ts',
    sandbox: 'src/workers/sandbox-launcher.ts',
    'tune-thread': 'src/web/tune-thread.ts',
  },
  outdir: 'dist',
  format: 'esm',
  splitting: true,
  banner: {
    js: "import { createRequire as bundledRequire } from 'node:module'; const require = bundledRequire(import.meta.url);",
  },
});

await build({
  entryPoints: ['src/web/client/dashboard.ts', 'src/web/client/dashboard.css'],
  outdir: 'dist',
  bundle: true,
  minify: true,
  target: 'es2022',
  plugins: [noteBundledPackages],
  logLevel: 'warning',
});

await buildHook(common);
await buildCommands(common);
await buildGrammars();
buildCodeCache('dist/verify.cjs');
buildCodeCache('dist/grammars/tree-sitter.cjs');
await buildScanner();
await buildSchemas();
buildTypes();
writeLicences();
