import { basename, dirname, join, resolve } from 'node:path';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import { isFile } from '../system/is-file.js';
import { ancestorsInProject } from '../system/project.js';
import { readIfPresent } from '../system/read-text.js';

/** What decides the meaning of a check. A worker that edits one of these marks its own work. Paths are absolute. */
export interface CheckScripts {
  files: string[];
  /** The `scripts` entries in use, by manifest. Null for one that is absent, such as a `pretest` that must stay so. */
  entries: Record<string, Record<string, string | null>>;
}

const INTERPRETERS = /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|sh|bash|zsh|source|\.)$/;
const PACKAGE_MANAGERS = /^(npm|pnpm|yarn|bun)$/;
const WRAPPERS = /^(timeout|env|time|nice|npx|exec|cross-env)$/;
const RECIPE_FILES: Record<string, string[]> = {
  make: ['GNUmakefile', 'makefile', 'Makefile'],
  just: ['justfile', 'Justfile'],
};

export function scriptsOf(lines: readonly string[], cwd: string): CheckScripts {
  const files = new Set<string>();
  const entries: CheckScripts['entries'] = {};

  const followEntry = (name: string, from: string): void => {
    const manifest = ancestorsInProject(from)
      .map((folder) => join(folder, 'package.json'))
      .find(isFile);
    if (!manifest) return;
    files.add(join(dirname(manifest), '.npmrc')); // It can name the shell that runs the entry.
    const scripts = manifestScripts(manifest);
    entries[manifest] ??= {};
    for (const each of [`pre${name}`, name, `post${name}`]) {
      if (Object.hasOwn(entries[manifest], each)) continue;
      entries[manifest][each] = scripts[each] ?? null;
      follow(scripts[each] ?? '', dirname(manifest));
    }
  };

  const follow = (line: string, start: string): void => {
    let from = start;
    for (const command of simpleCommands(line)) {
      const [program = '', ...args] = unwrapped(wordsOf(command));
      const name = basename(program);
      const operands = args.filter((word) => !word.startsWith('-'));
      const [first = '', second = ''] = operands;
      if (program === 'cd') from = resolve(from, first);
      if (program.includes('/') && isFile(resolve(from, program))) files.add(resolve(from, program));
      // With --test, node's operands are the tests themselves, which `protect` is for.
      if (INTERPRETERS.test(name) && !args.includes('--test') && !args.includes('--check') && !args.includes('-m')) {
        const script = operands.map((word) => resolve(from, word)).find(isFile);
        if (script) files.add(script);
      }
      if (PACKAGE_MANAGERS.test(name) && first)
        followEntry(/^run(-script)?$/.test(first) ? second : first.replace(/^t$/, 'test'), from);
      for (const recipes of Object.hasOwn(RECIPE_FILES, name) ? (RECIPE_FILES[name] ?? []) : [])
        files.add(join(from, recipes));
    }
  };

  for (const line of lines) follow(line, cwd);
  return { files: [...files], entries };
}

export function manifestScripts(manifest: string): Record<string, string | undefined> {
  try {
    return { ...JSON.parse(readIfPresent(manifest) ?? '{}').scripts };
  } catch {
    return {}; // A broken manifest defines nothing, and the check says so itself.
  }
}

function unwrapped(words: string[]): string[] {
  if (!WRAPPERS.test(words[0] ?? '')) return words;
  const start = words.findIndex((word, index) => index > 0 && !/^(-|\d|\w+=)/.test(word));
  return start < 0 ? [] : unwrapped(words.slice(start));
}
