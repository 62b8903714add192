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
