import { posix } from 'node:path';
import { type Command, parse } from 'unbash';

const CHANGES_THE_SHELL = /^(cd|export|unset|set|source|\.|exit|exec|eval|trap|umask)$/;

/** Every simple command of a shell line, wherever it stands: in a loop, a pipe or a substitution. */
export function simpleCommands(line: string): Command[] {
  const found: Command[] = [];
  const walk = (node: unknown): void => {
    if (typeof node !== 'object' || node === null) return;
    if ((node as Command).type === 'Command') found.push(node as Command);
    // A word works out its parts, and a substitution its script, only when asked, so they are not among its own values.
    const { type, parts = [], script } = node as { type?: string; parts?: unknown[]; script?: unknown };
    for (const child of type === 'Word' ? parts : script ? [script] : Object.values(node)) walk(child);
  };
  walk(parse(line));
  return [...new Set(found)];
}

/** The program and its arguments, with quotes removed. */
export function wordsOf(command: Command): string[] {
  const args = command.args.map((argument) => (argument.type === 'Word' ? argument.value : argument.text));
  return command.name ? [command.name.value, ...args] : [];
}

/** Whether a check runs once for each item. */
export function mentionsItem(command: string): boolean {
  return /\$\{?ITEM(_STEM|_DIR|\b)/.test(command);
}

/** What a check knows of its item. For `src/a.test.ts` the stem is `a.test`, and the folder `src`. */
export function itemVariables(item: string): { ITEM: string; ITEM_STEM: string; ITEM_DIR: string } {
  return { ITEM: item, ITEM_STEM: posix.parse(item).name, ITEM_DIR: posix.dirname(item) };
}

/** One command that passes when all of `commands` do, each run as if it stood alone. */
export function allOf(commands: readonly string[]): string {
  const standsAlone = (command: string): boolean =>
    !/[;#\n]|\|\||(?<![&>])&(?!&)/.test(command.replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\./gs, '')) &&
    !changesTheShell(command);
  return commands
    .map((command) => (commands.length === 1 || standsAlone(command) ? command : `(${command}\n)`))
    .join(' && ');
}

/** Whether what follows it in the same shell would run in another folder, or with other settings. */
export function changesTheShell(command: string): boolean {
  return simpleCommands(command).some(({ name }) => !name || CHANGES_THE_SHELL.test(name.value));
}

/** Whether a check or a guard reads the worker's answer. */
export function readsReport(command = ''): boolean {
  return /\$\{?REPORT\b/.test(command);
}

/** Whether the shell would split an item that holds a space. */
export function leavesItemUnquoted(command: string): boolean {
  return simpleCommands(command)
    .flatMap(({ args }) => args.flatMap((argument) => (argument.type === 'Word' && argument.parts) || []))
    .some(({ text }) => /^\$\{?ITEM(_STEM|_DIR)?\b/.test(text));
}
