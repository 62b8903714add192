// What a check shows that its author wants, so that doing it is no finding.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { itemVariables, mentionsItem, simpleCommands, wordsOf } from './shell.js';

export interface AskedFor {
  /** The check tests that this path, or a folder above it, is gone or empty: `! test -e old.js`. */
  deletion(path: string): boolean;
  /** The check itself searches or tests this very file: `grep -q strict tsconfig.json`. */
  edit(path: string): boolean;
  /** Whether the check could pass because these lines go, or those come back. Any check that runs code could. */
  mayNeed(gone: readonly string[], back: readonly string[]): boolean;
  /** The check wants this passage's first line gone, or most of its lines. */
  wantsGone(lines: readonly string[]): boolean;
  /** What the check's `grep`s must find, and must not. */
  present: string[];
  absent: string[];
}

/** Every attempt of a run asks about all of its items. */
const answered = new WeakMap<readonly string[], { check: string; cwd: string; asked: AskedFor }>();

/** Paths are from the root, and `cwd` and `items` are as a contract has them. */
export function askedFor(check: string, cwd: string, items: readonly string[]): AskedFor {
  const known = answered.get(items);
  if (known?.check === check && known.cwd === cwd) return known.asked;
  const asked = readCheck(check, cwd, items);
  answered.set(items, { check, cwd, asked });
  return asked;
}

function readCheck(check: string, cwd: string, items: readonly string[]): AskedFor {
  const gone: string[] = [];
  const named = new Set<string>();
  const patterns = { present: [] as string[], absent: [] as string[] };
  let folder = cwd;
  let onlySearches = check !== '';
  const pathsOf = (word: string): string[] =>
    (mentionsItem(word) ? items.map((item) => expanded(word, item)) : [word]).map((path) =>
      posix.join(folder, path).replace(/\/$/, ''),
    );

  for (const command of simpleCommands(check)) {
    const [program = '', ...args] = wordsOf(command);
    const negated = /(^|[\s(;&|])!\s+$/.test(check.slice(0, command.pos));
    const operands = args.filter((word) => !word.startsWith('-'));
    onlySearches &&=
      /^(e?grep|rg|test|\[|cd)$/.test(program) &&
      !args.some((word) => /^-(\w*[cvLf]|e)$/.test(word) && program.includes('grep'));
    if (program === 'cd') folder = posix.join(folder, args[0] ?? '.');
    if (/^(test|\[)$/.test(program)) {
      for (const [index, word] of args.entries())
        if (/^-[efdsrL]$/.test(word) && negated !== (args[index - 1] === '!'))
          gone.push(...pathsOf(args[index + 1] ?? '\0'));
    } else if (/^(ls|stat)$/.test(program) && negated) {
      gone.push(...operands.flatMap(pathsOf));
    } else if (/^(e?grep|rg|jq)$/.test(program)) {
      patterns[negated ? 'absent' : 'present'].push(...operands.slice(0, 1));
      for (const path of operands.slice(1).flatMap(pathsOf)) named.add(path);
    }
  }
  for (const [, , word = ''] of check.matchAll(/\[\[ ! -[efds] (["']?)(\S+?)\1 \]\]/g)) gone.push(...pathsOf(word));

  const literal = new Set(gone);
  const matches = picomatch(
    gone.filter((path) => path.includes('*')),
    { dot: true },
  );
  const deletion = (path: string): boolean =>
    literal.has(path) || matches(path) || (path.lastIndexOf('/') > 0 && deletion(posix.dirname(path)));
  const mayNeed = (lines: readonly string[], back: readonly string[]): boolean =>
    !onlySearches || mayMatch(patterns.absent, lines) || mayMatch(patterns.present, back);
  const wantsGone = (lines: readonly string[]): boolean =>
    mayMatch(patterns.absent, lines.slice(0, 1)) ||
    lines.filter((line) => mayMatch(patterns.absent, [line])).length * 2 > lines.length;
  return { deletion, mayNeed, wantsGone, edit: (path) => named.has(path), ...patterns };
}

/** By a pattern's words, since its dialect is grep's. One with no word may match anything. */
function mayMatch(patterns: readonly string[], lines: readonly string[]): boolean {
  const text = lines.join('\n').toLowerCase();
  return patterns.some((pattern) => {
    const words = pattern
      .replace(/\\.|\[.*?\]/g, ' ')
      .toLowerCase()
      .match(/\w{3,}/g);
    return !words || words.some((word) => text.includes(word));
  });
}

function expanded(word: string, item: string): string {
  const variables: Record<string, string> = itemVariables(item);
  return word.replace(/\$(?:\{(ITEM\w*)(?:%([^}]*))?\}|(ITEM(?:_STEM|_DIR)?))/g, (_, braced, ending, bare) => {
    const value = variables[braced ?? bare] ?? '';
    if (ending === '.*') return value.replace(/\.[^.]*$/, '');
    return ending && value.endsWith(ending) ? value.slice(0, -ending.length) : value;
  });
}
