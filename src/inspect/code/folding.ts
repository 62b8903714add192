// Parsing is most of an inspection's time, and most of a changed file has not changed.
import type { ChangedFile } from '../changed-file.js';
import { grammarOf } from './parser.js';
import { isTestCode, mayHoldTests } from './suite.js';

/** A body, by its lines, and the text that it is known by: its own, its opening line's and its marks'. */
interface Block {
  start: number;
  end: number;
  key: string;
  isTest: boolean;
}

const OPENS_TEST = /^\s*((it|test|describe)\(|(async )?def test|func Test(?!Main))|^\s*(#\[(\w+::)?test|@Test)\b/m;
const OPENS_PYTHON = /^\s*(def|async def|class|\))/;
const MARK = /^\s*[@#)\]]/;
const MAX_INDENT = 16;
const BLANK = -1;

export const isFolded = (body: string): boolean => /\bbody\d+\(\);/.test(body);

export function mentions(text: string, name: string): boolean {
  return (
    /^[\w$]+$/.test(name) &&
    text.includes(name) &&
    new RegExp(`(?<![\\w$])${name.replaceAll('$', '\\$')}(?![\\w$])`).test(text)
  );
}

const indentOf = (line: string): number => line.search(/\S/);

function blocksOf(path: string, lines: string[], holdsTests: boolean): Block[] {
  const isPython = path.endsWith('.py');
  const indents = lines.map(indentOf);
  // Rust's tests come after its code, and their helpers with them.
  const testsFrom = isTestCode(path) ? 0 : lines.findIndex((line) => /#\[.*test|@Test/.test(line));
  return lines.flatMap((line, at) => {
    const indent = indents[at] ?? 0;
    if (!line.endsWith(isPython ? ':' : '{') || indent > MAX_INDENT || (isPython && !OPENS_PYTHON.test(line)))
      return [];
    let first = at;
    while (MARK.test(lines[first - 1] ?? '')) first--;
    const opening = lines.slice(first, at + 1).join('\n');
    const isTest = holdsTests && at >= testsFrom;
    if (isTest && !OPENS_TEST.test(opening)) return [];

    let end = at + 1;
    while (indents[end] === BLANK || (indents[end] ?? 0) > indent) end++;
    while (isPython && end > at && indents[end - 1] === BLANK) end--;
    const body = lines.slice(at + 1, end).join('\n');
    const isWhole = isPython ? body.split('"""').length % 2 === 1 : lines[end]?.trim().startsWith('}');
    return isWhole && body
      ? [{ start: at + 1, end, isTest, key: `${opening}\n${body}\n${isPython ? '' : lines[end]}` }]
      : [];
  });
}

interface Folded {
  file: ChangedFile;
  hidden: string;
}

const folds = new WeakMap<ChangedFile, Folded>();

/** The file with its unchanged tests and its unchanged code emptied, each line in its place, and what was taken out. */
export function fold(file: ChangedFile, inUse: readonly string[] = []): Folded {
  if (inUse.length > 0) return foldAround(file, inUse);
  const folded = folds.get(file) ?? foldAround(file, []);
  folds.set(file, folded);
  return folded;
}

function foldAround(file: ChangedFile, inUse: readonly string[]): Folded {
  const { path, before, after } = file;
  if (before === null || after === null || !grammarOf(path)) return { file, hidden: '' };
  const holdsTests = mayHoldTests(path, `${before}\n${after}`);
  const [old, now] = [before.split('\n'), after.split('\n')];
  const [oldBlocks, newBlocks] = [blocksOf(path, old, holdsTests), blocksOf(path, now, holdsTests)];
  const numbers = new Map(oldBlocks.map(({ key }, at) => [key, at]));
  const hidden: string[] = [];

  function emptied(lines: string[], blocks: Block[], others: Block[]): string {
    const unchanged = new Set(others.map(({ key }) => key));
    let done = 0;
    for (const { start, end, key, isTest } of blocks) {
      if (start <= done || !unchanged.has(key) || (isTest && inUse.some((name) => mentions(key, name)))) continue;
      if (isTest) hidden.push(key);
      const indent = ' '.repeat(indentOf(lines[start - 1] ?? '') + 1);
      lines.fill('', start, end);
      // A call of its own keeps one emptied test from being taken for another.
      const call = `body${numbers.get(key)}();`;
      if (/^\s*describe\(/.test(key)) lines[start] = `it('', () => { ${call} });`;
      else if (path.endsWith('.py') || isTest) lines[start] = indent + call;
      done = end;
    }
    // Rust's documentation is often most of a file.
    return path.endsWith('.rs') ? lines.join('\n').replace(/^[ \t]*\/\/[/!] [^"\n]*$/gm, '') : lines.join('\n');
  }

  const folded = { path, before: emptied(old, oldBlocks, newBlocks), after: emptied(now, newBlocks, oldBlocks) };
  return { file: folded, hidden: hidden.join('\n') };
}
