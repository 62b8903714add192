import { mkdirSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** Writes the JSON Schemas from the very definitions that read the files, so that the two can't drift apart. */
export async function buildSchemas() {
  const { outputFiles } = await build({
    entryPoints: ['src/library/schemas.ts'],
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(process.cwd() + '/');" },
  });
  const { jsonSchemas } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  mkdirSync('schemas', { recursive: true });
  for (const [name, schema] of Object.entries(jsonSchemas()))
    writeFileSync(`schemas/${name}.json`, `${JSON.stringify(schema, null, 2)}\n`);
}
