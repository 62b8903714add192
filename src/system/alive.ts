import { readIfPresent } from './read-text.js';

/** False for a zombie too: in a container, nothing may ever collect a killed process. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0) && statusOf(pid)[0] !== 'Z';
  } catch (error) {
    return ['EPERM', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

/** Linux's fields on a process, from its state and its parent on. Empty on other systems. */
export function statusOf(pid: number): string[] {
  const line = readIfPresent(`/proc/${pid}/stat`);
  return line ? line.slice(line.lastIndexOf(')') + 2).split(' ') : [];
}
