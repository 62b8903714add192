import { basename, resolve } from 'node:path';
import picomatch from 'picomatch';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import type { ToolLog } from '../core/worker.js';
import { realPath } from '../system/project.js';

const READ_ONLY = /^(cat|grep|rg|ls|head|tail|wc|diff|cmp|test|\[|stat|file|echo|printf|cd|pwd|nl|pytest)$/;
const READ_ONLY_GIT = /^(diff|log|show|status|blame|grep|ls-files|add|commit)$/;
const MOVES_FOLDERS = /^(rm|mv|cp|git|find)$/;
const PACKAGE_EDITS = /^p?npm pkg (set|delete)/;

/**
 * In a shared tree a worker answers only for itself: a change is its own if its log holds an edit of the path, or a
 * command that names it and can write. `starts` are the folders that its commands may have run in.
 */
export function touchedBy(toolLog: ToolLog, starts: readonly string[]): (absolutePath: string) => boolean {
  const named = new Set(toolLog.edits.map(realPath));
  const globs: ((path: string) => boolean)[] = [];
  const folders = new Set(starts);
  const name = (word: string, withContents: boolean): void => {
    if (word === '' || word.length > 500 || word.startsWith('-')) return;
    for (const folder of folders) {
      const path = resolve(folder, word);
      named.add(path);
      if (/[*?]/.test(word))
        globs.push(
          picomatch(word.startsWith('/') ? word : `${folder.replace(/[^\w/]/g, '\\$&')}/${word.replace(/^\.\//, '')}`, {
            dot: true,
          }),
        );
      else if (withContents && !starts.includes(path)) globs.push((changed) => changed.startsWith(`${path}/`));
    }
  };

  for (const command of toolLog.commands.flatMap((ran) => simpleCommands(ran.command))) {
    const [path = '', ...args] = wordsOf(command);
    const program = basename(path);
    if (program === 'cd' && args[0] && folders.size < 20)
      for (const start of starts) folders.add(resolve(start, args[0]));
    for (const redirect of command.redirects) {
      if (redirect.type === 'Redirect' && redirect.operator.includes('>')) name(redirect.target?.value ?? '', false);
    }
    if (PACKAGE_EDITS.test([program, ...args].join(' '))) name('package.json', false);
    const onlyReads =
      READ_ONLY.test(program) || (program === 'git' && READ_ONLY_GIT.test(args[0] ?? '')) || args.includes('--test');
    if (onlyReads || (program === 'sed' && !args.some((word) => /^(-\w*i|--in-place)/.test(word)))) continue;
    // An inline script names its files inside quotes of its own.
    const scripts = [
      ...args,
      ...command.redirects.map((redirect) =>
        redirect.type === 'HereDoc' && program !== 'tee' ? redirect.body.text : '',
      ),
    ];
    for (const word of args) name(word, MOVES_FOLDERS.test(program));
    for (const [, quoted = ''] of scripts.join('\n').matchAll(/["']([\w./@-]+)["']/g)) name(quoted, false);
  }
  return (path) => named.has(path) || globs.some((matches) => matches(path));
}

const NAMES_ITS_FILES = /^(rm|mv|cp|mkdir|rmdir|touch|tee|sed|perl|chmod|ln|truncate)$/;
const WRITES_NOTHING =
  /^(awk|sort|uniq|cut|tr|jq|tree|du|which|true|false|sleep|export|date|env|basename|dirname|realpath|fd|ag|egrep)$/;
const CHECKS =
  /\b(test|tests|lint|build|check|typecheck|vet|clippy|tsc|eslint|biome|ruff|mypy|pyright|flake8|pylint|vitest|jest|mocha|pytest|unittest|install|ci)\b(?![./])/;
const FIXES = /^(--(fix|write|add-noqa|suppress|update|apply|in-place)|-[uwi]$|.*(:fix|format|fmt)$)/;
const WRITES_INLINE =
  /write|unlink|remove|rename|replace\(|rm\w*\(|shutil|truncate|["'][wa]b?\+?["']|exec|subprocess|system\(/i;

/** Commands that change files without naming them. */
export interface Sweeps {
  /** They throw changes away: `git reset --hard`, `git stash`, `git checkout .`, `git clean`. */
  discarding: string[];
  /** They may write anything: a script, a formatter, a patch, a loop. */
  writing: string[];
}

export function sweepsOf(toolLog: ToolLog): Sweeps {
  const sweeps: Sweeps = { discarding: [], writing: [] };
  for (const { command: line } of toolLog.commands) {
    for (const command of simpleCommands(line)) {
      const [path = '', ...args] = wordsOf(command);
      const inline = command.redirects.flatMap((each) => (each.type === 'HereDoc' ? [each.body.text] : []));
      const kind = sweepOf(basename(path), args, inline);
      if (kind) sweeps[kind].push(line);
    }
  }
  return sweeps;
}

function sweepOf(program: string, args: readonly string[], inline: readonly string[]): keyof Sweeps | null {
  if (program === 'git') {
    const [action = '', ...rest] = args.filter(
      (word, index) => !/^-[cC]$/.test(args[index - 1] ?? '') && !/^(-[cCP]|--no-pager)$/.test(word),
    );
    const has = (flag: RegExp): boolean => rest.some((word) => flag.test(word));
    const discards: Record<string, boolean> = {
      reset: has(/^--(hard|merge|keep)$/),
      stash: !has(/^(list|show|pop|apply|create)$/),
      checkout: !has(/^-[bB]$/),
      restore: !has(/^(--staged|-S)$/) || has(/^(--worktree|-W)$/),
      switch: has(/^(-f|--force|--discard-changes)$/),
      clean: !has(/^(-\w*n|--dry-run)/),
      apply: has(/^(-R|--reverse)$/),
      'checkout-index': true,
    };
    if (discards[action] === true) return 'discarding';
    return /^(apply|am|merge|rebase|cherry-pick|revert|pull)$/.test(action) ? 'writing' : null;
  }
  if (program === '' || (READ_ONLY.test(program) && program !== 'pytest') || WRITES_NOTHING.test(program)) return null;
  if (program === 'sed' && !args.some((word) => /^(-\w*i|--in-place)/.test(word))) return null;
  if (NAMES_ITS_FILES.test(program)) return args.slice(-1).some((word) => word.includes('$')) ? 'writing' : null;
  if (program === 'find' || program === 'xargs') {
    const started =
      program === 'xargs' ? args : args.slice(args.findIndex((word) => /^-exec/.test(word)) + 1 || args.length);
    const name = started.find((word) => /^[a-z]/.test(word));
    return args.includes('-delete') || (name && !READ_ONLY.test(name)) ? 'writing' : null;
  }
  const code = [...inline, ...args.filter((_, index) => /^(-[cep]|--eval)$/.test(args[index - 1] ?? ''))];
  if (code.length > 0 && /^(node|python[\d.]*|ruby)$/.test(program))
    return WRITES_INLINE.test(code.join()) ? 'writing' : null;
  return CHECKS.test([program, ...args].join(' ')) && !args.some((word) => FIXES.test(word)) ? null : 'writing';
}

/** `unknown` is a person, or one of several agents that each could have. */
export type Author = 'worker' | 'other' | 'unknown';

/**
 * Who changed a path in a shared tree. A log that names it settles that. Otherwise it is the worker's if the worker ran
 * something that names no path, and either no other agent did, or the path is one that the worker was given.
 */
export function authorship(
  own: ToolLog | null,
  everyone: readonly ToolLog[],
  starts: readonly string[],
  isGiven: (absolutePath: string) => boolean,
): (absolutePath: string, how?: keyof Sweeps) => Author {
  const named = own ? touchedBy(own, starts) : () => false;
  const namedByAny = everyone.map((toolLog) => touchedBy(toolLog, starts));
  const mine = own ? sweepsOf(own) : { discarding: [], writing: [] };
  const ownLines = new Set(own?.commands.map(({ command }) => command));
  const theirs = everyone.map(sweepsOf);
  const othersRan = (how: keyof Sweeps): boolean =>
    theirs.some((sweeps) => sweeps[how].some((line) => !ownLines.has(line)));
  return (path, how = 'writing') => {
    // Whoever else wrote the file, it is the one who threw changes away that lost them.
    if (how === 'discarding' && mine.discarding.length > 0) return 'worker';
    if (how === 'discarding' && othersRan(how)) return 'other';
    if (named(path)) return 'worker';
    if (namedByAny.some((names) => names(path))) return 'other';
    if (isGiven(path)) return 'worker';
    return mine.writing.length > 0 && !othersRan('writing') ? 'worker' : 'unknown';
  };
}
