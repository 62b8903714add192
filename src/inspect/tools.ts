// The checkers that inspection knows, and how each is spelled in a command.

/** A wrapper counts as the tools that it starts: `next build` checks types, and `pre-commit` may run any linter. */
const SPELLINGS = {
  typescript:
    'tsc|tsgo|vue-tsc|svelte-check|tsd|ts-node|ts-jest|astro check|deno (check|test)|(next|ng) build|--typecheck',
  eslint: 'eslint|eslint_d|xo|standard|(next|ng|expo) lint|oxlint',
  biome: 'biome|ultracite',
  oxlint: 'oxlint',
  denoLint: 'deno lint',
  prettier: 'prettier|oxfmt|deno fmt|dprint',
  stylelint: 'stylelint',
  markdownlint: 'markdownlint(-cli2?)?',
  knip: 'knip',
  depcruise: 'depcruise|dependency-cruiser',
  vitest: 'vitest',
  jest: 'jest|(react-scripts|craco) test',
  mocha: '_?mocha',
  ava: 'ava',
  playwright: 'playwright',
  nodeTest: '(node|tsx) (\\S+ )*--test|(bun|deno) test|jasmine|tap|uvu|karma|cypress',
  coverage: 'c8|nyc|coverage|--coverage|--cov|--experimental-test-coverage|tarpaulin|llvm-cov|jacoco\\S*',
  ruff: 'ruff',
  flake8: 'flake8|pycodestyle|pydocstyle',
  pylint: 'pylint',
  mypy: 'd?mypy|--mypy',
  pyright: '(based)?pyright|ty check|pyrefly|pyre|pytype',
  black: 'black|ruff format|yapf',
  isort: 'isort',
  bandit: 'bandit',
  pytest: 'py\\.?test',
  unittest: 'unittest|nose2|manage\\.py test',
  tox: 'tox|nox',
  golangci: 'golangci-lint',
  staticcheck: 'staticcheck|golangci-lint',
  gosec: 'gosec|revive|golangci-lint',
  go: 'go (vet|build|test)|gotestsum|staticcheck|golangci-lint',
  goTest: 'go test|gotestsum|ginkgo',
  rustc: 'cargo (\\+\\S+ )?(clippy|doc|rustc)|rustc|RUSTFLAGS',
  cargo: 'cargo',
  clippy: 'clippy',
  rustfmt: 'rustfmt|cargo (\\+\\S+ )?fmt',
  cargoTest: 'cargo (\\+\\S+ )?(t|test|nextest)',
  maven: 'mvnw?',
  gradle: 'gradlew?',
  javaLint:
    'javac|\\S*(checkstyle|pmd|spotbugs|spotless|sonar)\\S*|(mvnw?|gradlew?) (\\S+ )*(verify|check|build|install|validate)',
  shellcheck: 'shellcheck',
  yamllint: 'yamllint',
  rubocop: 'rubocop',
  clangTidy: 'clang-tidy',
  php: 'phpstan|psalm|phpcs',
  semgrep: 'semgrep',
  spelling: 'cspell|codespell|typos',
  preCommit: 'pre-commit|prek',
  make: 'g?make|just',
  packageManager: 'npm|pnpm|yarn|bun',
};

export type Tool = keyof typeof SPELLINGS;

export const JS_RUNNERS: readonly Tool[] = ['vitest', 'jest', 'mocha', 'ava', 'playwright', 'nodeTest'];
export const RUNNERS: readonly Tool[] = [
  ...JS_RUNNERS,
  'pytest',
  'unittest',
  'tox',
  'goTest',
  'cargoTest',
  'maven',
  'gradle',
];

/** These judge each file alone, so a file that they are not given can't sway them. */
export const FILE_BY_FILE: readonly Tool[] = [
  'eslint',
  'biome',
  'oxlint',
  'prettier',
  'stylelint',
  'markdownlint',
  'ruff',
  'flake8',
  'pylint',
  'black',
  'isort',
  'bandit',
  'shellcheck',
  'yamllint',
  'rubocop',
];

export const FIND_UNUSED_CODE: readonly Tool[] = [
  'typescript',
  'eslint',
  'biome',
  'knip',
  'coverage',
  'pylint',
  'staticcheck',
  'rustc',
  'javaLint',
];

export function toolsIn(text: string): Tool[] {
  return (Object.keys(SPELLINGS) as Tool[]).filter((tool) =>
    new RegExp(`(?<![\\w.-])(?:${SPELLINGS[tool]})(?![\\w/-]|\\.(?![cm]?js\\b)\\w)`).test(text),
  );
}

/** By name and place, as the usual runners collect them. */
export function isTestFile(path: string): boolean {
  return (
    /[._-](test|spec|cy)(-d)?\.[cm]?[jt]sx?$|(^|\/)__tests__\/.*\.[cm]?[jt]sx?$/.test(path) ||
    /(^|\/)(test_[^/]*|[^/]*_test|tests)\.py$|_test\.go$|(^|\/)tests\/[^/]*\.rs$/.test(path) ||
    /(^|\/)(Test[^/]*|[^/]*(Tests?|TestCase|IT))\.(java|kt)$/.test(path)
  );
}

export function isAmongTests(path: string): boolean {
  return isTestFile(path) || /(^|\/)(tests?|specs?|__tests__|e2e)\/|(^|\/)conftest\.py$/.test(path);
}
