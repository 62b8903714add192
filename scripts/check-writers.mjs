// The part of the single writer that imports can't show: SQL, or a table of one's own, that writes a dispatch or an attempt.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { globSync } from 'tinyglobby';

const { forbidden } = createRequire(import.meta.url)('../.dependency-cruiser.cjs');
const writers = forbidden.find(({ name }) => name === 'one-writer-of-dispatches').from.pathNot;
const allowed = new RegExp([...writers, '^src/ledger/(writable\\.ts$|schema/)'].join('|'));

const TABLE = String.raw`(?:main\.)?["'\`[]?(?:dispatches|attempts)\b`;
const WRITES = new RegExp(
  [
    String.raw`\b(?:INSERT|REPLACE)(?:\s+OR\s+\w+)?\s+INTO\s+${TABLE}`,
    String.raw`\bUPDATE(?:\s+OR\s+\w+)?\s+${TABLE}\S*\s+(?:AS\s+\w+\s+)?SET\b`,
    String.raw`\bDELETE\s+FROM\s+${TABLE}`,
    String.raw`(?<!Rows<\w+> = )defineTable(?:<\w+>)?\(\s*${TABLE}`,
    String.raw`\bas Table<(?:Dispatch|Attempt)Row>`,
  ].join('|'),
  'gi',
);

for (const file of globSync('src/**/*.ts', { ignore: '**/*.test.ts' }).filter((path) => !allowed.test(path))) {
  const text = readFileSync(file, 'utf8');
  for (const { 0: write, index } of text.matchAll(WRITES)) {
    const line = text.slice(0, index).split('\n').length;
    console.error(`${file}:${line}: \`${write}\` writes a dispatch or an attempt. Use src/dispatch/lifecycle.ts.`);
    process.exitCode = 1;
  }
}
