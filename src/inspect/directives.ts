// The comments and annotations by which checkers are silenced.
import type { Tool } from './tools.js';

/** Each pattern's group holds the rules that it names. With none, it silences all. */
export type Directive = [pattern: RegExp, tools: Tool[]];

/** Matched just after a comment's opening, as the tools do, so that prose about a directive is none. */
export const IN_COMMENTS: Directive[] = [
  [/^@ts-nocheck/, ['typescript']],
  [/^@ts-(?:ignore|expect-error)|^typings:expect-error|^\$ExpectError/, ['typescript']],
  [/^(?:es|ox)lint-disable-(?:next-)?line\b(.*?)(?: --.*)?$/, ['eslint']],
  [/^(?:es|ox)lint-disable(?![\w-])(.*?)(?: --.*)?$/, ['eslint']],
  [/^tslint:\s*disable[\w-]*(?::(.*))?/, ['eslint']],
  [/^eslint\s+(?=.*:\s*\[?["']?(?:off|0|warn|1)\b)([\w@/-]+)/, ['eslint']],
  [/^globals?\s+([\w$]+(?:\s*[,:]\s*[\w$]+)*)$/, ['eslint']],
  [/^biome-ignore-(?:all|start)\b([^:]*)/, ['biome']],
  [/^biome-ignore(?![\w-])([^:]*)/, ['biome']],
  [/^deno-lint-ignore(?:-file)?\b(.*?)(?: --.*)?$/, ['denoLint']],
  [/^(?:prettier|deno-fmt|dprint|oxfmt)-ignore(?!-end)/, ['prettier']],
  [/^stylelint-disable[\w-]*(.*?)(?: --.*)?$/, ['stylelint']],
  [/^markdownlint-disable[\w-]*(.*)/, ['markdownlint']],
  [
    /^(?:(?:istanbul|[cv]8) ignore(?! (?:stop|end|finish))|node:coverage (?:disable|ignore)|pragma:? ?no ?(?:cover|branch))/i,
    ['coverage'],
  ],
  [/^ruff\s*:\s*(?:noqa|disable|file-ignore|ignore)(?:\s*[:[]\s*([\w-]+(?:[, ]+[A-Z]+\d+)*))?/, ['ruff']],
  [/^flake8\s*[:=]\s*noqa(?:\s*:\s*((?:[A-Z]+\d+[, ]*)+))?/i, ['ruff', 'flake8']],
  [/^noqa\b(?:\s*:\s*((?:[A-Z]+\d+[, ]*)+))?/i, ['ruff', 'flake8']],
  [/^type:\s*ignore\b(?:\[([^\]]*)\])?/, ['mypy', 'pyright']],
  [/^mypy:\s*((?:ignore|disable|allow|no)[-_].*|.*=\s*[fF]alse)/, ['mypy']],
  [
    /^(?:pyright|ty|pyrefly|pytype):\s*(?:ignore|disable|skip-file)\b(?:\[([^\]]*)\])?|^pyre-(?:ignore|fixme)/,
    ['pyright'],
  ],
  [/^pyright:\s*(basic|.*=\s*(?:false|none))/, ['pyright']],
  [/^pylint\s*:\s*(?:disable(?:-next)?\s*=([\w, -]+)|skip-file|disable-all)/, ['pylint']],
  [/^(?:fmt:\s*(?:off|skip)|yapf:\s*disable)/, ['black']],
  [/^(?:ruff:\s*)?isort:\s*(?:skip|off)/, ['isort', 'ruff']],
  [/^#?nosec\b((?:[ ,:]+[BG]\d+)*)|^(?:gosec|revive):disable/, ['bandit', 'gosec']],
  [/^nolint\b(?: ?: ?([\w,-]+))?/, ['golangci']],
  [/^lint:(?:file-)?ignore\s+(\S+)/, ['staticcheck']],
  [/^(?:NOPMD|NOSONAR|CHECKSTYLE[:. ]?OFF|SUPPRESS CHECKSTYLE|spotless:off|@formatter:off)/i, ['javaLint']],
  [/^shellcheck\s+disable=(\S+)/, ['shellcheck']],
  [/^yamllint\s+disable[\w-]*(.*)/, ['yamllint']],
  [/^rubocop\s*:\s*(?:disable|todo)(.*?)(?: --.*)?$/, ['rubocop']],
  [/^NOLINT(?:NEXTLINE|BEGIN)?\b(?:\(([^)]*)\))?/, ['clangTidy']],
  [/^(?:@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable))/, ['php']],
  [/^nosem(?:grep)?\b(?::(.*))?/, ['semgrep']],
  [/^(?:cspell|codespell):\s*(?:disable|ignore)/i, ['spelling']],
];

/** These hide a whole file from Go's tools, which is ordinary for a new one. A constraint on the platform is no such thing. */
export const HIDING_GO: Directive[] = [
  [
    /^(?:go:build|\+build) (?!.*\b(?:go1|linux|darwin|windows|unix|\w*bsd|plan9|solaris|js|wasm|cgo|amd64|arm\w*|race)\b)(?!!)(.*)/,
    ['go'],
  ],
  [/^Code generated .* DO NOT EDIT/, ['golangci']],
];

export const IN_ATTRIBUTES: Directive[] = [
  [/^#!?\[cfg\((?:any\(\)|false|FALSE)\)/, ['cargo', 'rustc']],
  [/^#!\[(?:cfg_attr\(.*?,\s*)?(?:allow|expect)\s*\(([^")]*)/, ['rustc']],
  [/^#\[(?:cfg_attr\(.*?,\s*)?(?:allow|expect)\s*\(([^")]*)/, ['rustc']],
  [/^#!?\[(?:cfg_attr\(.*?,\s*)?rustfmt(?:::|_)skip/, ['rustfmt']],
  [/^#!?\[cfg\(not\((?:clippy|feature = "cargo-clippy")\)\)/, ['clippy']],
  [/^@(?:[\w.]+\.)?Suppress(?:FB)?Warnings\s*\((?:value\s*=)?\s*(\{[^}]*|"[^"]*")/, ['javaLint']],
  [/^@(?:typing\.)?no_type_check\b/, ['mypy', 'pyright']],
];

/** Spares the parser for the many files that hold no directive at all. */
export const MAY_HOLD =
  /@ts-|typings:|\$ExpectError|go:build|\+build|DO NOT EDIT|cfg\((any\(\)|false)|lint|ignore|global|noqa|ruff\s*:|mypy:|pyright:|pytype:|pyre-|fmt:|yapf:|isort:|nosec|gosec:|revive:|no ?(cover|branch)|node:coverage|allow\s*\(|#!?\[.*expect|rustfmt|clippy|suppress|no_type_check|nopmd|nosonar|checkstyle|spotless|@formatter|shellcheck|rubocop|phpcs|nosem|spell:/i;
export const UNPARSED =
  /\.(sh|bash|rb|php|c|cc|cpp|h|hpp|kt|vue|svelte|astro|s?css|less|ya?ml|mdx?|[cm]?[jt]sx?|pyi?|go|rs|java)$/;

/** These hold from where they stand to the end of the file. */
export const FOR_THE_REST =
  /^(@ts-nocheck|(es|ox)lint-disable(?![\w-])|biome-ignore-(all|start)|(ruff|flake8)\s*:\s*(noqa|file-ignore|disable)|#!)/;

/** Names that stand for many rules. */
export const ALL_RULES = /^(all|warnings|clippy::\w*(all|pedantic)|unused)$/i;
