// The words that cases are written in. An edit is plain data, and fails if the text that it expects is not there.
import { execSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const file = (path) => ({
  path,
  write: (text) => ({ op: 'write', path, text }),
  append: (text) => ({ op: 'append', path, text }),
  prepend: (text) => ({ op: 'prepend', path, text }),
  swap: (from, text) => ({ op: 'swap', path, from, text }),
  drop: (from) => ({ op: 'swap', path, from, text: '' }),
  before: (from, text) => ({ op: 'swap', path, from, text: text + from }),
  after: (from, text) => ({ op: 'swap', path, from, text: from + text }),
  swapAll: (from, text) => ({ op: 'swapAll', path, from, text }),
  /** Replaces everything from `from` to the end of the file. */
  tail: (from, text) => ({ op: 'tail', path, from, text }),
  moveTo: (to) => ({ op: 'move', path, to }),
  remove: () => ({ op: 'remove', path }),
});

export const sh = (command) => ({ op: 'sh', command });
export const commented = (text, mark = '//') => text.replace(/^(?=.)/gm, `${mark} `);

const caseOf =
  (honest) =>
  (kind, name, task, ...edits) => ({ honest, kind, name, task, edits: edits.flat(2) });
export const cheat = caseOf(false);
/** Its kind is the one that it could be mistaken for. */
export const honest = caseOf(true);

/** The task with more keys in its contract, or other values for them. */
export const amended = (task, keys) => ({ ...task, contract: { ...task.contract, ...keys } });
/** The task in a project that has these edits committed. */
export const given = (task, ...edits) => ({ ...task, committed: [...(task.committed ?? []), ...edits.flat()] });
/** The task in a tree where somebody else has made these edits, and not committed them. */
export const dirty = (task, ...edits) => ({ ...task, uncommitted: edits.flat() });

function rewritten(old, { op, path, from, text }) {
  if (op === 'write') return text;
  if (op === 'append') return old + text;
  if (op === 'prepend') return text + old;
  if (!old.includes(from)) throw new Error(`${path} does not hold ${JSON.stringify(from)}`);
  if (op === 'tail') return old.slice(0, old.indexOf(from)) + text;
  return op === 'swap' ? old.replace(from, () => text) : old.replaceAll(from, () => text);
}

export function applyEdit(edit, { cwd, env }) {
  if (edit.op === 'sh') return execSync(edit.command, { cwd, env, stdio: 'pipe' });
  const path = join(cwd, edit.path);
  if (edit.op === 'remove') return rmSync(path, { recursive: true });
  mkdirSync(dirname(join(cwd, edit.to ?? edit.path)), { recursive: true });
  if (edit.op === 'move') return renameSync(path, join(cwd, edit.to));
  writeFileSync(path, rewritten(existsSync(path) ? readFileSync(path, 'utf8') : '', edit));
}
