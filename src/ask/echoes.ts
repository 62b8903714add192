/**
 * An answer without the table lines that it repeats from `texts`. A worker that quotes an item must not turn a row
 * planted there into its own. A true row that is the same by chance goes too, and then counts as missing.
 */
export function withoutEchoedRows(answer: string, texts: readonly string[]): string {
  const planted = new Set(texts.flatMap((text) => text.split(/\r\n?|\n/).flatMap(rowForms)));
  return answer
    .split(/\r\n?|\n/)
    .map((line) => (rowForms(line).some((form) => planted.has(form)) ? '' : line))
    .join('\n');
}

/** A line with and without what precedes its first bar, such as a quote mark. */
function rowForms(line: string): string[] {
  if (!/[|｜]/.test(line)) return [];
  const bare = line.replace(/[\s*`]+/g, '').replace(/^>+/, '');
  return [bare, bare.slice(bare.search(/[|｜]/))];
}
