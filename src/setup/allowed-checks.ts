// What `init` writes into `checks.allow`. No entry takes a free option, since one such as `go test -exec` runs any program.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { briefPattern, openWords, patternWords } from '../core/contract/patterns.js';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import { manifestScripts } from '../evidence/check-scripts.js';
import { readIfPresent } from '../system/read-text.js';
import { fixerIn } from './fixers.js';
import { makeTargets } from './makefile.js';

/** These can only read, and their paths are held to the project. */
export const READ_ONLY_CHECKS: readonly string[] = ['grep *', 'test *'];

export const REFRESH_CHECKS = 'Run `waybill init --checks`.';

export interface Fixer {
  /** As a person would type it. */
  command: string;
  /** What it runs that rewrites files. */
  runs: string;
}

const CHECKING = /^(test|lint|build|check|typecheck|type-check|vet)([:-](unit|types|ci|check|all))?$/;
const LOCKS = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'] };

/** By the package that brings the program. */
const NODE_TOOLS: Record<string, string[]> = {
  vitest: ['vitest run [-t <name>] <paths>'],
  jest: ['jest [-t <name>] <paths>'],
  mocha: ['mocha [-g <name>] <paths>'],
  typescript: ['tsc --noEmit [--strict|-p] <paths>'],
  eslint: ['eslint [--quiet|--max-warnings <name>|--max-warnings=0] <paths>'],
  '@biomejs/biome': ['biome check <paths>', 'biome lint <paths>'],
  oxlint: ['oxlint <paths>'],
  prettier: ['prettier --check <paths>'],
};
/** A script takes paths only if they reach one of these. To `make` or `run-s`, a folder's name would be a task to run. */
const TAKES_PATHS = /^(vitest|jest|mocha|ava|tap|eslint|biome|oxlint|prettier|xo|standard|pytest|--test)$/;

const PYTEST = '[-q|-x|-v|-k <name>] <paths>';
const BY_FILE: Record<string, string[]> = {
  'go.mod': ['go test [-v|-race|-short|-count=1|-run <name>] <paths>', 'go vet <paths>', 'go build ./...'],
  'Cargo.toml': [
    'cargo test [-q|--workspace|--lib|--doc|-p <name>|--test <name>|<name>]',
    'cargo check [--workspace|--all-targets|-p <name>]',
    'cargo clippy [--workspace|--all-targets|-p <name>|-- -D warnings]',
    'cargo build',
    'cargo fmt --check',
  ],
  'pom.xml': ['mvn test'],
  gradlew: ['./gradlew test'],
  'mix.exs': ['mix test <paths>'],
  '.rspec': ['bundle exec rspec <paths>'],
};
const PYTHON_SETTINGS = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];
const RUFF_SETTINGS = ['pyproject.toml', 'ruff.toml', '.ruff.toml'];

/** The project's own test, lint and build commands, and those of them that were left out because they fix. */
export function projectChecks(root: string): { allow: string[]; leftOut: Fixer[] } {
  const byFile = Object.entries(BY_FILE).flatMap(([name, patterns]) => (existsSync(join(root, name)) ? patterns : []));
  const targets = makeTargets(root).flatMap((name) => (CHECKING.test(name) ? [`make ${name}`] : []));
  const all = [...new Set([...nodeChecks(root), ...byFile, ...pythonChecks(root), ...targets])];
  return {
    allow: all.filter((pattern) => !fixerOf(pattern, root)),
    leftOut: all.flatMap((pattern) => fixerOf(pattern, root) ?? []),
  };
}

function fixerOf(pattern: string, root: string): Fixer | null {
  const command = plainest(pattern);
  const fixesBySetting = /\bruff check\b(?!.* --no-fix)/.test(command) && ruffFixes(root);
  const runs = fixesBySetting ? 'ruff check --fix' : fixerIn(command, root);
  return runs ? { command, runs } : null;
}

/** A policy's list, brought up to date: the project's commands in, what they cover or what fixes out, and the rest kept. */
export function refreshedChecks(present: readonly string[], root: string): string[] {
  const { allow } = projectChecks(root);
  const isCovered = (entry: string): boolean =>
    allow.some(
      (pattern) => pattern === entry || openWords(pattern, patternWords(entry), (word) => /^\.(\/\.\.\.)?$/.test(word)),
    );
  const kept = present.filter((entry) => !isCovered(entry) && !fixerOf(entry, root));
  return [
    ...kept.filter((entry) => READ_ONLY_CHECKS.includes(entry)),
    ...allow,
    ...kept.filter((entry) => !READ_ONLY_CHECKS.includes(entry)),
  ];
}

/** What is amiss in a policy's list, in sentences that `init --checks` puts right. */
export function staleChecks(present: readonly string[], root: string): { fixers: string[]; narrow: string | null } {
  const fixers = present
    .flatMap((entry) => fixerOf(entry, root) ?? [])
    .map(({ command, runs }) => `checks.allow has \`${command}\`, which rewrites your files: it runs \`${runs}\`.`);
  const takesPaths = (pattern: string): boolean => pattern.includes('<paths>');
  const runsCode = present.some((entry) => !READ_ONLY_CHECKS.includes(entry));
  const isNarrow = runsCode && !present.some(takesPaths) && projectChecks(root).allow.some(takesPaths);
  return {
    fixers,
    narrow: isNarrow ? 'No runner in checks.allow takes a file, so no check can name one test or item.' : null,
  };
}

function plainest(pattern: string): string {
  return briefPattern(pattern).replace(/ (<paths>|\*)$/, '');
}

function nodeChecks(root: string): string[] {
  const file = join(root, 'package.json');
  const manifest = parse(readIfPresent(file) ?? '') ?? {};
  const scripts = manifestScripts(file);
  const locked = Object.entries(LOCKS).find(([, locks]) => locks.some((lock) => existsSync(join(root, lock))))?.[0];
  const manager = locked ?? /^(pnpm|yarn|bun)@/.exec(manifest.packageManager ?? '')?.[1] ?? 'npm';
  const own = Object.keys(scripts)
    .filter((name) => CHECKING.test(name) && !/no test specified/.test(scripts[name] ?? ''))
    .sort((left, right) => Number(right === 'test') - Number(left === 'test'))
    .map((name) => {
      // `bun test` and `yarn check` are their own commands, and not the scripts.
      const needsRun = manager === 'bun' || (manager === 'npm' ? name !== 'test' : name === 'check');
      return `${manager} ${needsRun ? 'run' : '[run]'} ${name}${takesPaths(scripts, name) ? ' [--] <paths>' : ''}`;
    });
  const packages = { ...manifest.dependencies, ...manifest.devDependencies };
  const tools = Object.entries(NODE_TOOLS).flatMap(([name, patterns]) => (name in packages ? patterns : []));
  const starters = { pnpm: ['npx', 'pnpm [exec]'], yarn: ['yarn', 'npx'] }[manager] ?? ['npx'];
  const usesNodeTest = Object.values(scripts).some((script) => /\bnode\b.* --test\b/.test(String(script)));
  return [
    ...own.slice(0, 1),
    ...(usesNodeTest ? ['node --test <paths>'] : []),
    ...tools.map((tool) => `${starters[0]} ${tool}`),
    ...own.slice(1),
    // In pnpm and yarn, a script of the tool's name would run in its place.
    ...starters
      .slice(1)
      .flatMap((starter) =>
        tools.filter((tool) => !scripts[tool.split(' ')[0] ?? '']).map((tool) => `${starter} ${tool}`),
      ),
  ];
}

/** A package manager adds arguments to a script's last command. */
function takesPaths(scripts: Record<string, string | undefined>, name: string, depth = 5): boolean {
  const words =
    simpleCommands(String(scripts[name] ?? ''))
      .map(wordsOf)
      .at(-1) ?? [];
  const inner = /^(?:npm|pnpm|yarn|bun) (?:run )?(\S+)(?: --)?$/.exec(words.join(' '))?.[1];
  if (inner && scripts[inner]) return depth > 0 && takesPaths(scripts, inner, depth - 1);
  const isTaskRunner = words.some((word) => /^(run-[sp]|npm-run-all2?|concurrently|turbo|nx|lerna|make)$/.test(word));
  return !isTaskRunner && words.some((word) => TAKES_PATHS.test(basename(word, '.js')));
}

function pythonChecks(root: string): string[] {
  const has = (name: string): boolean => existsSync(join(root, name));
  const settings = PYTHON_SETTINGS.map((name) => readIfPresent(join(root, name)) ?? '').join('\n');
  const uses = (tool: string, ...files: string[]): boolean =>
    new RegExp(`\\b${tool}\\b`).test(settings) || files.some(has);
  const usesPytest =
    uses('pytest', 'pytest.ini', 'conftest.py', 'tests/conftest.py') || (settings.trim() !== '' && has('tests'));
  const ruffCheck = `ruff check ${ruffFixes(root) ? '--no-fix ' : ''}[-q|--select <name>] <paths>`;
  const tools = [
    ...(usesPytest ? [`pytest ${PYTEST}`] : []),
    ...(uses('ruff', 'ruff.toml', '.ruff.toml') ? [ruffCheck] : []),
    ...(uses('mypy', 'mypy.ini') ? ['mypy [--strict] <paths>'] : []),
    ...(uses('pyright', 'pyrightconfig.json') ? ['pyright <paths>'] : []),
    ...(uses('flake8', '.flake8') && !uses('ruff') ? ['flake8 [--select <name>] <paths>'] : []),
    ...(uses('ruff', 'ruff.toml', '.ruff.toml') ? ['ruff format --check <paths>'] : []),
    ...(uses('black') ? ['black --check <paths>'] : []),
  ];
  const manager = Object.entries({ uv: 'uv.lock', poetry: 'poetry.lock' }).find(([, lock]) => has(lock))?.[0];
  return [
    ...(manager ? tools.map((tool) => `${manager} run ${tool}`) : []),
    ...tools,
    ...(usesPytest ? [`python -m pytest ${PYTEST}`, `python3 -m pytest ${PYTEST}`] : []),
  ];
}

function ruffFixes(root: string): boolean {
  return RUFF_SETTINGS.some((name) => /^\s*fix(-only)?\s*=\s*true/m.test(readIfPresent(join(root, name)) ?? ''));
}
