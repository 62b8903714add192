// What a check and a guard really run, followed through package scripts, recipes and scripts of the project's own.
import { readdirSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import picomatch from 'picomatch';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import { manifestScripts } from '../evidence/check-scripts.js';
import { readIfPresent } from '../system/read-text.js';
import { readersOf } from './settings/readers.js';
import { FILE_BY_FILE, type Tool, toolsIn } from './tools.js';

export interface Commands {
  check?: string;
  guard?: string;
  /** Where they start, from the root. */
  cwd?: string;
  /** What `$ITEM` stands for, from `cwd`. */
  items?: readonly string[];
}

interface Use {
  tool: Tool;
  args: string[];
  /** The files and folders that it is given, from the root. */
  targets: string[];
  /** Where it starts. Unknown for a tool that a script only mentions. */
  folder?: string;
}

const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|sh|bash|zsh|source|\.)$/;
const ONLY_READS = /^(e?grep|rg|test|\[\[?|echo|printf|cat|ls|wc|diff|cmp|jq|head|tail|find)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|npm-run-all2?|run-[sp]|concurrently|turbo|nx|lerna)$/;
const TAKES_A_FILE = /^(-c|--config|--rcfile|--ignore-path|--exclude|--extend-exclude|--ignore-pattern)$/;
/** A tool that starts others, and the files that say which. */
const STARTS_OTHERS: Partial<Record<Tool, string[]>> = {
  preCommit: ['.pre-commit-config.yaml'],
  tox: ['tox.ini', 'tox.toml', 'noxfile.py'],
};
const EXTENDS = /\b(extends?|preset|from|require)["']?\s*[:=(]?\s*(\[[^\]]*\]|\S+)/g;
const MOST_SCRIPTS = 50;

export class InPlay {
  /** The texts of the project's own scripts that are run, by path from the root. */
  readonly scripts = new Map<string, string>();
  /** Files that a program other than `grep` or `test` is handed, such as `--config lint/rules.toml`. */
  readonly handed = new Map<string, string>();
  /** The package scripts that are run, as `folder:name`. */
  readonly entries = new Set<string>();
  private readonly uses: Use[] = [];
  private readonly followed = new Set<string>();
  private readonly items: string[];
  private extended?: string[];

  constructor(
    private readonly root: string,
    { check = '', guard = '', cwd = '', items = [] }: Commands,
  ) {
    this.items = items.map((item) => posix.join(cwd, item));
    for (const line of [check, guard]) this.follow(line, posix.join(cwd, '.'));
  }

  runs(tools: readonly Tool[]): boolean {
    return this.uses.some(({ tool }) => tools.includes(tool));
  }

  /** Whether one of the tools looks at this file, or at something in this folder. `codes` are the rules at stake. */
  reaches(tools: readonly Tool[], path: string, codes: readonly string[] = []): boolean {
    return this.uses.some(({ tool, targets, args }) => {
      if (!tools.includes(tool) || !selects(args, codes)) return false;
      if (!FILE_BY_FILE.includes(tool) || targets.length === 0) return true;
      return targets.some((target) => isUnder(path, target) || isUnder(target, path));
    });
  }

  /** Whether a type check reads this tsconfig file: as its project, or through `extends` and `references`. */
  compilesWith(path: string): boolean {
    const projects = new Set<string>();
    for (const { tool, folder, targets } of this.uses) {
      if (tool !== 'typescript') continue;
      if (folder === undefined) return true;
      for (const target of targets.length > 0 ? targets : [this.nearest('tsconfig.json', folder)]) projects.add(target);
      if (targets.length === 0) projects.add(folder);
    }
    for (const project of projects) {
      const file = project.endsWith('.json') ? project : posix.join(project, 'tsconfig.json');
      if (file === path || `${project}.json` === path) return true;
      const text = this.read(file) || this.read(`${project}.json`);
      for (const [, list = ''] of text.matchAll(/"(?:extends|path)"\s*:\s*("[^"]*"|\[[^\]]*\])/g))
        for (const [, name = ''] of list.matchAll(/"([^"]*)"/g))
          projects.add(posix.join(posix.dirname(this.stat(file) ? file : project), name));
    }
    return false;
  }

  /** Whether the settings of a tool in use take more settings from this file. */
  extends(path: string): boolean {
    const { base, name } = posix.parse(path);
    if (this.uses.length === 0 || base === 'package.json' || !/\.(jsonc?|toml|ya?ml|[cm]?[jt]s)$/.test(base))
      return false;
    this.extended ??= [...new Set(['.', ...this.uses.flatMap(({ folder }) => folder ?? [])])]
      .filter((folder) => this.stat(folder)?.isDirectory())
      .flatMap((folder) => readdirSync(join(this.root, folder)).map((each) => posix.join(folder, each)))
      .filter((each) => readersOf(each).some(({ tools }) => this.runs(tools)))
      .flatMap((each) =>
        [...this.read(each).matchAll(EXTENDS)].flatMap(([, keyword = '', names = '']) =>
          (names.match(/[\w./-]+/g) ?? [])
            .filter(
              (word) => !/from|require/.test(keyword) || /config|base|shared|rules|lint/i.test(posix.basename(word)),
            )
            .map((word) => posix.join(posix.dirname(each), word)),
        ),
      );
    return this.extended.some(
      (each) => each === path || each.replace(/\.js$/, '') === posix.join(posix.dirname(path), name),
    );
  }

  private nearest(name: string, folder: string): string {
    const isTop = folder === '.' || folder.startsWith('..');
    return isTop || this.stat(`${folder}/${name}`) ? folder : this.nearest(name, posix.dirname(folder));
  }

  private follow(line: string, start: string): void {
    let folder = start;
    for (const command of simpleCommands(line)) {
      const words = wordsOf(command);
      const [program = '', ...args] = words;
      if (program === 'cd') folder = posix.join(folder, args[0] ?? '.');
      for (const redirect of command.redirects)
        if (redirect.type === 'Redirect' && redirect.operator === '<') this.hand(redirect.target?.value, '<', folder);
      const reads = ONLY_READS.test(posix.basename(program));
      for (const [index, word] of args.entries()) {
        const [, flag = args[index - 1] ?? '', value = word] = /^(--?[\w-]+)=(.*)$/.exec(word) ?? [];
        if (!reads || /^(-\w*f|--file|--exclude-from)$/.test(flag)) this.hand(value, flag, folder);
      }
      if (reads || program === 'cd') continue;

      const text = [...command.prefix.map((each) => line.slice(each.pos, each.end)), ...words].join(' ');
      for (const tool of toolsIn(text)) {
        this.uses.push({ tool, args, folder, targets: this.targetsOf(args, folder) });
        for (const name of STARTS_OTHERS[tool] ?? []) this.mentions(this.read(posix.join(folder, name)));
      }
      for (const [index, word] of words.entries()) {
        const [name, rest] = [posix.basename(word), words.slice(index + 1)];
        if (SCRIPT_RUNNER.test(name)) this.followEntries(name, rest, folder);
        if (/^(g?make|just|\$\(MAKE\))$/.test(name)) this.followRecipes(rest, folder);
        if (INTERPRETER.test(name)) this.followInterpreter(rest, folder);
      }
      if (program.includes('/') && !/node_modules|venv/.test(program))
        this.followScript(posix.join(folder, program), folder);
    }
  }

  private hand(word: string | undefined, flag: string, folder: string): void {
    const path = posix.join(folder, word ?? '.');
    if (this.stat(path)?.isFile()) this.handed.set(path, flag);
  }

  private targetsOf(args: readonly string[], folder: string): string[] {
    return args.flatMap((word, index) => {
      if (word.startsWith('-') || TAKES_A_FILE.test(args[index - 1] ?? '')) return [];
      if (/^\$\{?ITEM\}?$/.test(word)) return this.items;
      if (word.includes('$')) return [folder];
      const path = posix.join(folder, picomatch.scan(word).base).replace(/\/$/, '');
      return this.stat(path) ? [path] : [];
    });
  }

  private followEntries(runner: string, args: readonly string[], start: string): void {
    const named = args.findIndex((word) => /^(--prefix|-C|--dir|--cwd|-w|--workspace)$/.test(word));
    const folder = this.nearest('package.json', named >= 0 ? posix.join(start, args[named + 1] ?? '.') : start);
    const scripts = manifestScripts(join(this.root, folder, 'package.json'));
    const end = args.includes('--') ? args.indexOf('--') : args.length;
    const wanted = args.slice(0, end).map((word) => word.replace(/^t$/, 'test').replace(/^p?npm:/, ''));
    const isWanted = picomatch(
      wanted.filter((word) => /^\w/.test(word)).flatMap((word) => [word, `{pre,post}${word}`]),
    );
    for (const [name, body] of Object.entries(scripts)) {
      if (typeof body !== 'string' || !isWanted(name)) continue;
      this.entries.add(`${folder}:${name}`);
      const more = args.slice(end + 1).map((word) => `'${word.replaceAll("'", '')}'`);
      if (this.once(`${folder}:${name}:${more}`)) this.follow([body, ...more].join(' '), folder);
    }
    // Each workspace has a script of its own, so the name has to say what it runs.
    if (
      !/turbo|nx|lerna/.test(runner) &&
      !args.some((word) => /^(-r|-ws|-F|--recursive|--filter|-*workspace)/.test(word))
    )
      return;
    if (wanted.some((word) => word.includes('test'))) this.mentions('vitest jest mocha');
    if (wanted.some((word) => word.includes('lint'))) this.mentions('eslint biome');
    if (wanted.some((word) => /type|tsc|build/.test(word))) this.mentions('tsc');
  }

  private followRecipes(args: readonly string[], folder: string): void {
    const path = ['GNUmakefile', 'makefile', 'Makefile', 'justfile', 'Justfile']
      .map((name) => posix.join(folder, name))
      .find((each) => this.stat(each));
    const text = (path ? this.read(path) : '').replaceAll('\\\n', ' ');
    const variables = new Map(
      [...text.matchAll(/^(\w+)[ \t]*[:?]?=[ \t]*(.*)$/gm)].map(([, name, value]) => [name, value]),
    );
    const rules = [...text.matchAll(/^(\w[^:=\n]*):(?!=)(.*)((?:\n[ \t].*|\n(?=\n))*)/gm)];
    const targets = args.filter((word) => /^\w[^=]*$/.test(word));
    for (const target of targets.length > 0 ? targets : (rules[0]?.[1]?.split(' ', 1) ?? [])) {
      if (!this.once(`${path}:${target}`)) continue;
      for (const [, names = '', needs = '', recipe = ''] of rules) {
        if (!names.split(/\s+/).includes(target)) continue;
        const lines = recipe
          .replace(/^\s*[@+-]*/gm, '')
          .replace(/\$[({](\w+)[)}]/g, (_, name) => variables.get(name) ?? name.toLowerCase());
        this.follow(lines, folder);
        this.followRecipes([target, ...needs.replace(/#.*/, '').split(/\s+/)], folder);
      }
    }
  }

  private followInterpreter(args: readonly string[], folder: string): void {
    if (args.includes('--test') || args.includes('--check')) return;
    const after = (flag: string): string => (args.includes(flag) ? (args[args.indexOf(flag) + 1] ?? '') : '');
    this.mentions(after('-c') || after('-e'));
    const names = after('-m') ? [`${after('-m').replaceAll('.', '/')}.py`] : args;
    const script = names.map((word) => posix.join(folder, word)).find((path) => this.stat(path)?.isFile());
    if (script) this.followScript(script, folder);
  }

  private followScript(path: string, folder: string): void {
    const text = this.read(path);
    if (!text || this.scripts.has(path) || this.scripts.size >= MOST_SCRIPTS || /(mvn|gradle)w$/.test(path)) return;
    this.scripts.set(path, text);
    this.handed.delete(path);
    if (/\.(ba)?sh$/.test(path) || /^#!.*\b(ba|z)?sh\b/.test(text)) this.follow(text, folder);
    else this.mentions([...text.matchAll(/(["'`])(.{1,200}?)\1/g)].map(([, , quoted]) => quoted).join(' '));
  }

  private mentions(text: string): void {
    for (const tool of toolsIn(text)) this.uses.push({ tool, args: [], targets: [] });
  }

  private once(key: string): boolean {
    return !this.followed.has(key) && this.followed.size < 1000 && Boolean(this.followed.add(key));
  }

  private stat(path: string): ReturnType<typeof statSync> {
    try {
      return path.startsWith('..') ? undefined : statSync(join(this.root, path), { throwIfNoEntry: false });
    } catch {
      return undefined; // A word of a command need not be a possible path.
    }
  }

  private read(path: string): string {
    const stat = this.stat(path);
    return (stat?.isFile() && stat.size < 1e6 && readIfPresent(join(this.root, path))) || '';
  }
}

export function isUnder(path: string, folder: string): boolean {
  return folder === '.' || path === folder || path.startsWith(`${folder}/`);
}

/** `ruff check --select F401` is not swayed by `noqa: E501`. */
function selects(args: readonly string[], codes: readonly string[]): boolean {
  const selected = [...args.join(' ').matchAll(/--(?:extend-)?select[= ](\S+)/g)].flatMap(([, list = '']) =>
    list.split(','),
  );
  if (!args.some((word) => word.startsWith('--select')) || codes.length === 0 || selected.includes('ALL')) return true;
  return codes.some((code) => selected.some((prefix) => code.startsWith(prefix) || prefix.startsWith(code)));
}
