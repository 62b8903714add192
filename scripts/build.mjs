import { readFileSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
rmSync('dist', { recursive: true, force: true });

// Development dependencies are bundled, which is what makes start-up quick. Runtime dependencies stay outside.
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies }),
  define: { WAYBILL_VERSION: JSON.stringify(manifest.version), WAYBILL_BUILD: JSON.stringify(String(Date.now())) },
  // The AI SDK keeps all of zod alive. With a copy of its own, other commands load only the part that they use.
  alias: { 'zod/v4': './node_modules/zod/v4/index.cjs' },
  logLevel: 'warning',
};

// Every file lands directly in dist/, so `packageRoot` holds in each of them.
await build({
  ...common,
  entryPoints: {
    cli: 'src/cli/main.ts',
    'import-thread': 'src/insight/import/import-thread.ts',
    sandbox: 'src/workers/sandbox-launcher.ts',
  },
  outdir: 'dist',
  format: 'esm',
  splitting: true,
  banner: {
    js: "import { createRequire as bundledRequire } from 'node:module'; const require = bundledRequire(import.meta.url);",
  },
});
