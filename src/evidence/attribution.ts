import { basename, resolve } from 'node:path';
import picomatch from 'picomatch';
import { simpleCommands, wordsOf } from '../core/contract/shell.js';
import type { ToolLog } from '../core/worker.js';
import { realPath } from '../system/project.js';
import { filesRedirectedTo, onlyReads, reaches, type Sweep, type Sweeps, sweepsOf } from './sweeps.js';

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
    for (const file of filesRedirectedTo(command)) name(file, false);
    if (PACKAGE_EDITS.test([program, ...args].join(' '))) name('package.json', false);
    if (onlyReads(program, args) || args.includes('--test')) continue;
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
  const others = (how: keyof Sweeps): Sweep[] =>
    theirs.flatMap((sweeps) => sweeps[how]).filter(({ line }) => !ownLines.has(line));
  const [discardedByOthers, writtenByOthers] = [others('discarding'), others('writing')];
  return (path, how = 'writing') => {
    // Whoever else wrote the file, it is the one who threw changes away that lost them.
    if (how === 'discarding' && reaches(mine.discarding, path)) return 'worker';
    if (how === 'discarding' && reaches(discardedByOthers, path)) return 'other';
    if (named(path)) return 'worker';
    if (namedByAny.some((names) => names(path))) return 'other';
    if (isGiven(path)) return 'worker';
    return reaches([...mine.writing, ...mine.discarding], path) && writtenByOthers.length === 0 ? 'worker' : 'unknown';
  };
}
