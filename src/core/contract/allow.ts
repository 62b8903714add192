import { shellQuote } from '../text.js';
import { isGrep, readGrep } from './grep-arguments.js';
import { fileOfTest, isPathLike, openWords, patternWords } from './patterns.js';
import { plainCommands, REPORT, Refusal, usesItem, withItem } from './plain-command.js';

export interface Vetting {
  allow: readonly string[];
  items: readonly string[];
  /** Whether a path, from the check's folder, lies inside the project. */
  isInside(path: string): boolean;
  /** Without it, any word that is no option passes for a path. */
  exists?(path: string): boolean;
}

const OPTION_LIKE = /^[-+@]/;
/** These tell whether a file is there, and nothing of what it holds. */
const TESTS = /^(test|\[)$/;

/** Why a command that a model wrote may not run, with the way forward. Null when it may. */
export function refusalOf(line: string, vetting: Vetting): string | null {
  try {
    pathsRead(line, vetting);
    return null;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
}

/** The paths whose content a model's command asks for, over all its items. Throws a `Refusal` if it may not run. */
export function pathsRead(line: string, vetting: Vetting): string[] {
  const paths = new Set<string>();
  for (const { words } of plainCommands(line)) {
    if (words[0]?.includes('\0')) throw new Refusal('its program is a variable');
    for (const item of words.some(usesItem) ? vetting.items : [''])
      for (const path of vet(words, item, vetting)) paths.add(path);
  }
  return [...paths].filter((path) => path !== '' && !path.includes('\0'));
}

/** Whether a program runs the project's own code, or may otherwise read more than its words name. */
export function isRunner(program: string): boolean {
  return !isGrep(program) && !TESTS.test(program);
}

export function runsCode(line: string): boolean {
  return plainCommands(line).some(({ words: [program = ''] }) => isRunner(program));
}

/** Whether a line is only plain greps and tests of files, which change neither the tree nor their shell. */
export function onlyLooks(line: string): boolean {
  try {
    return !runsCode(line);
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}

function vet(written: string[], item: string, { allow, isInside, exists = () => true }: Vetting): string[] {
  const words = written.map((word) => withItem(word, item));
  const [program = '', ...args] = words;
  if (written.some((word, index) => word.startsWith('\0') && OPTION_LIKE.test(words[index] ?? ''))) {
    const remedy = OPTION_LIKE.test(item) ? `write it as ./${item}` : 'put ./ before the variable';
    throw new Refusal(`the item \`${item}\` could be read as an option; ${remedy}`);
  }
  // Where /bin/sh is bash, these evaluate an array subscript, which can run a command.
  if ((TESTS.test(program) || program === 'printf') && args.some((word) => /^-[vR]/.test(word)))
    throw new Refusal(`${program} -v can run code`);

  const own = allow.filter((pattern) => patternWords(pattern)[0] === program || /^\S*\*/.test(pattern));
  const isPath = (word: string): boolean => isPathLike(word, exists);
  const open = own.reduce<string[] | null>((found, pattern) => found ?? openWords(pattern, words, isPath), null);
  if (!open) throw notAllowed(written, own);

  const grep = isGrep(program) ? readGrep(args) : null;
  const named = grep ? [...grep.operands, ...grep.lists] : args;
  const outside = named.find((word) => word !== REPORT && !pathsIn(word).every(isInside));
  if (outside !== undefined) throw new Refusal(`\`${outside.replaceAll(REPORT, '$REPORT')}\` lies outside the project`);
  if (grep) return named;
  return TESTS.test(program) ? [] : open.filter((word) => word !== program).flatMap(pathsIn);
}

function notAllowed(words: string[], own: string[]): Refusal {
  const variable = words.findIndex((word) => word.includes('\0'));
  const fixed = variable < 0 ? words.map(shellQuote) : [...words.slice(0, variable).map(shellQuote), '<paths>'];
  const near = own.filter((pattern) => patternWords(pattern).includes(words[1] ?? ''));
  const allowed = (near.length > 0 ? near : own).slice(0, 6).map((pattern) => `\`${pattern}\``);
  const has = allowed.length > 0 ? `, which has ${allowed.join(', ')}` : '';
  return new Refusal(
    `\`${words[0]}\` with these arguments is not in the policy's checks.allow${has}; the user can add ${JSON.stringify(fixed.join(' '))} there`,
  );
}

/** Every way that a program could read a path out of one argument: `path`, `path::test`, `--file=path`, `-fpath`, `@path`. */
function pathsIn(word: string): string[] {
  const text = word.replaceAll(REPORT, '/');
  const letters = /^-[a-zA-Z]+/.exec(text)?.[0].length ?? 0;
  const afterLetters = Array.from({ length: Math.max(0, letters - 1) }, (_, index) => text.slice(index + 2));
  return [...new Set([text, fileOfTest(text), text.slice(text.indexOf('=') + 1).replace(/^@/, ''), ...afterLetters])];
}
