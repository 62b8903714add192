// Finds the commands that rewrite a project's files, so that `init` never lets a model's check run one.
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { globSync } from 'tinyglobby';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import { manifestScripts } from '../evidence/check-scripts.js';
import { isFile } from '../system/is-file.js';
import { readIfPresent } from '../system/read-text.js';
import { recipeLines } from './makefile.js';

const FIXING_FLAG =
  /^--(fix|fix-only|write|apply|apply-unsafe|in-place|auto-?correct(-all)?|update-?snapshots?|snapshot-update|test-update-snapshots)(=(?!false).*)?$/i;
/** Tools, each with the argument that makes it write. */
const WRITES_WITH: [RegExp, RegExp][] = [
  [/^(prettier|gofmt|gofumpt|goimports|golines|shfmt|codespell|misspell|typos)$/, /^-[a-z]*w[a-z]*$/],
  [/^(sed|perl|autopep8|autoflake|yapf|clang-format)$/, /^-[a-zA-Z]?i/],
  [/^(jest|vitest|ava|playwright)$/, /^(-u|--update)$/],
  [/^(rubocop|standardrb)$/, /^-[aA]$/],
  [/^(markdownlint|ktlint)$/, /^-[fF]$/],
];
/** Tools and subcommands that write unless they are told only to look. */
const WRITES_BY_DEFAULT =
  /(?:^| )(black|isort|rustfmt|oxfmt|pyupgrade|phpcbf|pint|sort-package-json|automd|doctoc|lint-staged|pretty-quick|vue-cli-service lint|(?:ruff|mix|dart|dotnet) format|(?:cargo(?: \+\S+)?|go|deno|dprint|terraform|taplo|golangci-lint) fmt|(?:cargo|go|gts|php-cs-fixer) fix|go mod tidy|(?:pre-commit|prek) run)(?: |$)/;
const ONLY_LOOKS = /^(--check(-only)?|-check|--?diff|--dry-run|--no-fix|--test|--verify-no-changes|--version|-c)$/;
const ONLY_TALKS = /^(echo|printf|grep|test|\[|which|command|type)$/;

const MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const SCRIPT_RUNNERS = /^(run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna)$/;
const IN_EVERY_PACKAGE = /^(turbo|nx|lerna|workspaces?|-r|--recursive|-w|-ws|--workspaces?(=.*)?|--filter(=.*)?|-F)$/;
const SHELLS = /^(sh|bash|zsh|source|\.)$/;
const INTERPRETERS = /^(node|tsx|zx|python[\d.]*)$/;
const FIXER_IN_CODE = /\b(eslint|prettier|biome|ruff|stylelint)\b.{0,200}--(fix|write)\b/;

/** The command that rewrites files when `line` runs in `root`, through any scripts and recipes. Null if none is found. */
export function fixerIn(line: string, root: string): string | null {
  const seen = new Set<string>();
  const first = <Each>(all: Each[], find: (each: Each) => string | null): string | null =>
    all.reduce<string | null>((found, each) => found ?? find(each), null);

  const inLine = (text: string, start: string): string | null => {
    if (seen.has(`${start}\0${text}`) || seen.size > 5000) return null;
    seen.add(`${start}\0${text}`);
    let from = start;
    return first(simpleCommands(text).map(wordsOf), (words) => {
      if (words[0] === 'cd') from = resolve(from, words[1] ?? '');
      if (ONLY_TALKS.test(words[0] ?? '') || words.includes('install')) return null;
      if (fixes(words)) return words.join(' ');
      return first(linesRunBy(words, from, root), ([inner, folder]) => inLine(inner, folder));
    });
  };
  return inLine(line, root);
}

function fixes(words: string[]): boolean {
  const names = words.map((word) => basename(word).replace(/(?<=.)@.*/, ''));
  if (words.some((word) => FIXING_FLAG.test(word))) return true;
  if (WRITES_BY_DEFAULT.test(names.join(' '))) return !words.some((word) => ONLY_LOOKS.test(word));
  return WRITES_WITH.some(([tool, flag]) => {
    const at = names.findIndex((name) => tool.test(name));
    return at >= 0 && words.slice(at).some((word) => flag.test(word));
  });
}

/** The lines that a command may go on to run, each with its folder. One too many does no harm. */
function linesRunBy(words: string[], from: string, root: string): [string, string][] {
  const at = words.findIndex((word) => [MANAGERS, SCRIPT_RUNNERS, /^make$/].some((name) => name.test(word)));
  const args = at < 0 ? [] : words.slice(at + 1);
  const place = args.findIndex((word) => /^(-C|--directory|--prefix|--dir|--cwd)$/.test(word));
  const folder = resolve(from, place < 0 ? '' : (args[place + 1] ?? ''));
  const names = args.filter(
    (word, index) => !word.startsWith('-') && word !== '' && (place < 0 || index !== place + 1),
  );
  // A word with a space is a command line, as `sh -c` and `concurrently` take.
  const lines = words.filter((word) => /\S\s+\S/.test(word)).map((line): [string, string] => [line, from]);

  if (words[at] === 'make') lines.push(...recipeLines(folder, names).map((line): [string, string] => [line, folder]));
  else if (at >= 0) {
    const isWide = words.some((word) => IN_EVERY_PACKAGE.test(word));
    const manifests = isWide
      ? globSync('**/package.json', { cwd: root, absolute: true, deep: 4, ignore: ['**/node_modules/**'] })
      : [join(folder, 'package.json')];
    const isNamed = picomatch(names.map((name) => name.replace(/^(npm|pnpm|yarn|bun):/, '').replaceAll('**', '*')));
    for (const manifest of manifests)
      for (const [name, script = ''] of Object.entries(manifestScripts(manifest)))
        if (isNamed(name) || isNamed(name.replace(/^(pre|post)/, ''))) lines.push([String(script), dirname(manifest)]);
  }

  const [program = ''] = words;
  const takesScript = SHELLS.test(program) || INTERPRETERS.test(program);
  const file = (takesScript ? words.slice(1) : [program].filter((word) => word.includes('/')))
    .map((word) => resolve(from, word))
    .find(isFile);
  const text = (file && readIfPresent(file)) || '';
  const isShell = SHELLS.test(program) || /^#!.*sh\b/.test(text) || file?.endsWith('.sh');
  return [...lines, [isShell ? text : (FIXER_IN_CODE.exec(text)?.[0].replace(/[^\w./-]+/g, ' ') ?? ''), from]];
}
