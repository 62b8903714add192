import { basename } from 'node:path';
import { build } from 'esbuild';
import { buildCodeCache } from './build-code-cache.mjs';
import { asCommonJs } from './build-hook.mjs';

/** For each command, the large modules that it loads late or seldom. None holds state that the rest shares. */
const PARTS = {
  report: ['src/ledger/prices/prices.ts', 'src/core/contract/read.ts'],
  run: ['src/workers/api.ts'],
};

/** Builds the command line once more for each of those commands, as one compiled file that holds no other command. */
export async function buildCommands(common) {
  const bundle = (source, name, ...plugins) =>
    build({
      ...asCommonJs(common),
      entryPoints: [source],
      outfile: `dist/${name}.cjs`,
      plugins: [...plugins, ...common.plugins],
    });
  for (const [command, sources] of Object.entries(PARTS)) {
    const parts = sources.map((source) => basename(source, '.ts'));
    const leaveOut = {
      name: 'leave-out',
      setup: (bundler) =>
        bundler.onResolve({ filter: /^\./ }, ({ kind, path }) => {
          const name = basename(path, '.js');
          if (kind !== 'dynamic-import') return null;
          if (parts.includes(name)) return { path: `./${command}.${name}.cjs`, external: true };
          return path.startsWith('./commands/') && name !== command ? { path, external: true } : null;
        }),
    };
    await bundle('src/cli/main.ts', command, leaveOut);
    for (const [index, source] of sources.entries()) await bundle(source, `${command}.${parts[index]}`);
  }
  for (const name of ['report', 'report.prices', 'run']) buildCodeCache(`dist/${name}.cjs`);
}
