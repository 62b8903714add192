// The entries of `checks.allow`. docs/policy.md describes their form.
import picomatch from 'picomatch';

const PATHS = '<paths>';
const NAME = '<name>';
const CHOICE = /^\[(\S.*)\]$/;

/** The words of an entry, with quotes removed. A choice in brackets is one word. */
export function patternWords(pattern: string): string[] {
  const words = pattern.match(/'[^']*'|"[^"]*"|\[[^\s\]][^\]]*\](?!\S)|\S+/g) ?? [];
  return words.map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
}

/** An entry without its optional words, for where room is short. */
export function briefPattern(pattern: string): string {
  return pattern.replace(/ \[[^\s\]][^\]]*\](?!\S)/g, '');
}

/**
 * The words of a command that the pattern left open, and that may so name a file. Null if it does not match.
 * `isPath` says what `<paths>` takes.
 */
export function openWords(
  pattern: string,
  words: readonly string[],
  isPath: (word: string) => boolean,
): string[] | null {
  const wanted = patternWords(pattern);
  const open: string[] = [];
  let at = 0;
  let options: string[][] = [];
  const takeOption = (): boolean => {
    const option = options.find((each) => each.every((word, index) => fits(word, words[at + index])));
    options = options.filter((each) => each !== option);
    at += option?.length ?? 0;
    return option !== undefined;
  };
  const takePath = (): boolean => at < words.length && isPath(words[at] ?? '') && open.push(words[at++] ?? '') > 0;

  for (const [index, each] of wanted.entries()) {
    if (each === '*' && index === wanted.length - 1) return [...open, ...words.slice(at)];
    const choice = each === words[at] ? undefined : CHOICE.exec(each)?.[1];
    if (choice) {
      options = choice.split('|').map((option) => option.trim().split(/\s+/));
      while (takeOption());
    } else if (each === PATHS) {
      // Options that are listed just before the paths may also stand among them.
      while (takeOption() || takePath());
    } else if (fits(each, words[at])) {
      if (each.includes('*')) open.push(words[at] ?? '');
      [at, options] = [at + 1, []];
    } else {
      return null;
    }
  }
  return at === words.length ? open : null;
}

function fits(wanted: string, word: string | undefined): boolean {
  if (word === undefined) return false;
  if (wanted === NAME) return /^[^-+@\0/][^\0]*$/.test(word);
  return wanted === word || (wanted.includes('*') && picomatch.isMatch(word, wanted, { bash: true, dot: true }));
}

/** The file of a test's id: `tests/a.py::test_b` or `a.test.ts:12`. */
export function fileOfTest(word: string): string {
  return word.replace(/::.*$|(:\d+)+$/s, '');
}

/**
 * Whether a word is a path or a test's id, and no option, setting, address or subcommand. A file that the work will add
 * is known by its folder or its extension.
 */
export function isPathLike(word: string, exists: (path: string) => boolean): boolean {
  const path = fileOfTest(word);
  if (!/^[^-+@~\0][^\0]*$/.test(word) || /[=:{}\\\n]|(^|[(|,])\.\.[)|,]|[(|,]\.\./.test(path)) return false;
  const [top = ''] = path.split('/');
  // `example.com/x.go` is a module to download.
  return exists(top || path) || (/\.\w+$/.test(path) && (top === path || !top.includes('.')));
}
