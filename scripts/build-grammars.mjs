import { copyFileSync, mkdirSync } from 'node:fs';
import { noteCopiedPackage } from './licences.mjs';

const PACKAGE = 'node_modules/@vscode/tree-sitter-wasm';
const GRAMMARS = ['javascript', 'typescript', 'tsx', 'python', 'go', 'rust', 'java'];

/** The parser stays a file of its own, so that every bundle shares it and none pays for it before it parses. */
export function buildGrammars() {
  mkdirSync('dist/grammars');
  copyFileSync(`${PACKAGE}/wasm/tree-sitter.js`, 'dist/grammars/tree-sitter.cjs');
  for (const file of ['tree-sitter.wasm', ...GRAMMARS.map((name) => `tree-sitter-${name}.wasm`)]) {
    copyFileSync(`${PACKAGE}/wasm/${file}`, `dist/grammars/${file}`);
  }
  copyFileSync('scripts/grammar-licences.txt', 'dist/grammars/LICENCES.txt');
  noteCopiedPackage(PACKAGE);
}
