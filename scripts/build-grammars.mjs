import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { noteCopiedPackage } from './licences.mjs';

const PACKAGE = 'node_modules/@vscode/tree-sitter-wasm';
const GRAMMARS = ['javascript', 'typescript', 'tsx', 'python', 'go', 'rust', 'java'];

/** The parser stays a file of its own, so that every bundle shares it and none pays for it before it parses. */
export async function buildGrammars() {
  mkdirSync('dist/grammars');
  await build({
    // A script that starts from compiled code may not use `import()`, and these are all of Node's own modules.
    stdin: {
      contents: readFileSync(`${PACKAGE}/wasm/tree-sitter.js`, 'utf8').replaceAll(
        'await import(',
        'process.getBuiltinModule(',
      ),
    },
    outfile: 'dist/grammars/tree-sitter.cjs',
    minify: true,
    define: { exports: 'module.exports' },
    logLevel: 'error',
  });
  for (const file of ['tree-sitter.wasm', ...GRAMMARS.map((name) => `tree-sitter-${name}.wasm`)]) {
    copyFileSync(`${PACKAGE}/wasm/${file}`, `dist/grammars/${file}`);
  }
  copyFileSync('scripts/grammar-licences.txt', 'dist/grammars/LICENCES.txt');
  noteCopiedPackage(PACKAGE);
}
