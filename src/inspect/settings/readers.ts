// Which tools read which settings.
import { posix } from 'node:path';
import { JS_RUNNERS, type Tool } from '../tools.js';
import type { Setting } from './read.js';

/** A file's name, the tools that read it, and for a file that has other uses, the keys that they read. */
const READERS: [name: RegExp, tools: readonly Tool[], keys?: RegExp][] = [
  [/^[tj]sconfig(\..+)?\.json$/, ['typescript']],
  [/^(eslint\.config\..+|\.eslintrc(\..+)?|\.eslintignore|eslint-suppressions\.json|xo\.config\..+)$/, ['eslint']],
  [/^\.?biome\.jsonc?$/, ['biome']],
  [/^(\.oxlintrc\.jsonc?|oxlint\.config\..+)$/, ['oxlint']],
  [/^deno\.jsonc?$/, ['denoLint', 'typescript', 'nodeTest'], /^(lint|fmt|test|exclude|compilerOptions)\b/],
  [/^(\.prettierrc(\..+)?|prettier\.config\..+|\.prettierignore|\.editorconfig|\.?dprint\.jsonc?)$/, ['prettier']],
  [/^(\.stylelintrc(\..+)?|stylelint\.config\..+|\.stylelintignore)$/, ['stylelint']],
  [/^\.markdownlint/, ['markdownlint']],
  [/^\.?knip(\.config)?\.(jsonc?|[jt]s)$/, ['knip']],
  [/^\.dependency-cruiser/, ['depcruise']],
  [/^vitest\.(.+\.)?(config|workspace|projects)\.(.+\.)?([cm]?[jt]s|json)$/, ['vitest']],
  [/^vite\.config\.[cm]?[jt]s$/, ['vitest'], /(^|\.)test\./],
  [/^jest\.(.+\.)?config\.(.+\.)?([cm]?[jt]s|json)$/, ['jest']],
  [/^(\.mocharc\..+|mocha\.opts)$/, ['mocha']],
  [/^ava\.config\./, ['ava']],
  [/^playwright\.config\./, ['playwright']],
  [/^(karma\.conf\..+|cypress\.config\..+|jasmine\.json|\.taprc|bunfig\.toml|node\.config\.json)$/, ['nodeTest']],
  [/^(\.nycrc(\..+)?|nyc\.config\..+|\.c8rc(\..+)?|\.coveragerc|\.?tarpaulin\.toml)$/, ['coverage']],
  [/^package\.json$/, ['jest'], /^jest\./],
  [/^package\.json$/, ['mocha'], /^mocha\./],
  [/^package\.json$/, ['ava'], /^ava\./],
  [/^package\.json$/, ['nodeTest'], /^tap\./],
  [/^package\.json$/, ['eslint'], /^(eslintConfig|eslintIgnore|xo|standard)\b/],
  [/^package\.json$/, ['prettier'], /^prettier\b/],
  [/^package\.json$/, ['stylelint'], /^stylelint\b/],
  [/^package\.json$/, ['knip'], /^knip\b/],
  [/^package\.json$/, ['coverage'], /^(nyc|c8)\./],
  [/^package\.json$/, ['packageManager'], /^scripts\.(pre|post)?(test|lint|check|type-?check|tsc|verify|ci)\b/],
  [/^\.npmrc$/, ['packageManager'], /^(script-shell|node-options|if-present|ignore-scripts)$/],

  [/^\.?ruff\.toml$/, ['ruff']],
  [/^\.flake8$/, ['flake8']],
  [/^\.?pylintrc(\.toml)?$/, ['pylint']],
  [/^\.?mypy\.ini$/, ['mypy']],
  [/^(pyrightconfig\.json|ty\.toml|pyrefly\.toml)$/, ['pyright']],
  [/^\.isort\.cfg$/, ['isort']],
  [/^(\.bandit|bandit\.ya?ml)$/, ['bandit']],
  [/^\.?pytest\.(ini|toml)$/, ['pytest']],
  [/^(tox\.toml|noxfile\.py)$/, ['tox']],
  [/^tox\.ini$/, ['tox'], /^testenv.*\.(commands|ignore_\w+)/],
  ...(
    [
      ['ruff', 'ruff'],
      ['flake8', 'flake8|pycodestyle|pydocstyle'],
      ['pylint', 'pylint'],
      ['mypy', 'mypy'],
      ['pyright', '(based)?pyright|ty|pyrefly'],
      ['black', 'black|yapf'],
      ['isort', 'isort'],
      ['bandit', 'bandit'],
      ['pytest', 'pytest'],
      ['coverage', 'coverage'],
      ['spelling', 'codespell|typos'],
    ] as const
  ).map(([tool, sections]): [RegExp, Tool[], RegExp] => [
    /^(pyproject\.toml|setup\.cfg|tox\.ini)$/,
    [tool],
    new RegExp(`^(tool[.:])?(${sections})[.:-]`),
  ]),

  [/^\.golangci\.(ya?ml|toml|json)$/, ['golangci']],
  [/^(staticcheck\.conf|\.?revive\.toml)$/, ['staticcheck', 'gosec']],
  [/^\.?clippy\.toml$/, ['clippy']],
  [/^\.?rustfmt\.toml$/, ['rustfmt']],
  [/^nextest\.toml$/, ['cargoTest']],
  [/^Cargo\.toml$/, ['rustc'], /^(workspace\.)?lints\./],
  [
    /^Cargo\.toml$/,
    ['cargoTest'],
    /^(package\.autotests|(lib|bin)\.(test|doctest|harness)|test\.(test|harness|required-features)|workspace\.(exclude|default-members)|profile\.(test|dev)\.(debug-assertions|overflow-checks))$/,
  ],
  [/^\.cargo\/config(\.toml)?$/, ['cargo'], /rustflags|rustdocflags|runner|^alias\.|^env\./],

  [
    /^pom\.xml$/,
    ['maven'],
    /(surefire|failsafe)-plugin\.(.*\.)?(configuration|phase)|properties\.(skip\w*|maven\.test\..*|test|groups|excludedGroups|surefire\.(?!version).*|testFailureIgnore)$|\.testSourceDirectory$|\.testExcludes\./,
  ],
  [
    /^pom\.xml$/,
    ['javaLint'],
    /(checkstyle|pmd|spotbugs|spotless|jacoco|enforcer)[\w-]*\.(.*\.)?(configuration|phase|skip|fail\w+)|\.(failOnWarning|compilerArgs)/,
  ],
  [/^(\.mvn\/maven\.config|junit-platform\.properties|testng\.xml)$/, ['maven', 'gradle']],
  [/^build\.gradle(\.kts)?$/, ['gradle'], /^(?!.*dependencies)(.*[.("'<])?[tT]est\b|^ ?(tasks\.)?test\./],
  [
    /^build\.gradle(\.kts)?$/,
    ['javaLint'],
    /^(?!.*(dependencies|plugins|[vV]ersion)).*(checkstyle|pmd|spotbugs|spotless|jacoco)/,
  ],
  [/^(.*(checkstyle|pmd|spotbugs|findbugs).*|suppressions|ruleset)\.xml$/, ['javaLint']],

  [/^\.shellcheckrc$/, ['shellcheck']],
  [/^\.yamllint(\.ya?ml)?$/, ['yamllint']],
  [/^\.rubocop(_todo)?\.yml$/, ['rubocop']],
  [/^\.clang-tidy$/, ['clangTidy']],
  [/^(phpstan|psalm|phpcs).*\.(neon|xml)(\.dist)?$/, ['php']],
  [/^\.semgrep(ignore|\.ya?ml)$/, ['semgrep']],
  [/^(\.?cspell\..+|\.codespellrc|[._]?typos\.toml)$/, ['spelling']],
  [/^\.pre-commit-config\.ya?ml$/, ['preCommit'], /^(?!.*\.(rev|additional_dependencies)$|ci\.)/],
  [/^\.(ignore|rgignore)$/, ['ruff', 'biome', 'oxlint']],
  [/^(vitest|jest)\.setup\.[cm]?[jt]s$/, JS_RUNNERS, /^expect\b|process\.exit/],
];

/** Paths where a settings file is a test's input, or someone else's, or a fuzzer's list of targets. */
const NOT_THE_PROJECTS =
  /(^|\/)(node_modules|vendor|third_party|_*fixtures?_*|testdata|templates?)\/|(^|\/)fuzz\/Cargo\.toml$/;

export interface Reader {
  tools: readonly Tool[];
  reads(setting: Setting): boolean;
}

export function readersOf(path: string): Reader[] {
  if (NOT_THE_PROJECTS.test(path)) return [];
  const names = [posix.basename(path), path.split('/').slice(-2).join('/')];
  return READERS.filter(([name]) => name.test(names[Number(name.source.includes('\\/'))] ?? '')).map(
    ([, tools, keys]) => ({
      tools,
      reads: ({ key, value }) => {
        if (key === '$schema') return false;
        // A statement of a build script is its own key.
        return !keys || keys.test(/\.gradle|\.setup\./.test(path) ? `${key} ${value}` : key);
      },
    }),
  );
}
