import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

/** Declares the library's entry, and the files that its types name. Bundled libraries are not there for a consumer, so none may be named. */
export function buildTypes() {
  const sources = new Set(['src/index.ts']);
  for (const fileName of sources) {
    const { outputText, diagnostics } = ts.transpileDeclaration(readFileSync(fileName, 'utf8'), { fileName });
    if (diagnostics.length > 0) throw new Error(`${fileName}: ${diagnostics[0].messageText}`);
    for (const { fileName: named } of ts.preProcessFile(outputText).importedFiles) {
      if (!named.startsWith('.')) throw new Error(`the library's types name \`${named}\`, through ${fileName}`);
      sources.add(join(dirname(fileName), named.replace(/\.js$/, '.ts')));
    }
    const file = fileName.replace(/^src/, 'dist/types').replace(/\.ts$/, '.d.ts');
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, outputText);
  }
}
