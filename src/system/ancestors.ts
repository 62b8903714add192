import { spawnSync } from 'node:child_process';
import { statusOf } from './alive.js';

let ancestors: Set<number> | undefined;

/** The processes that this one descends from. */
export function ancestorsOfThisProcess(): ReadonlySet<number> {
  if (ancestors) return ancestors;
  ancestors = new Set();
  for (let pid = process.ppid; pid > 0 && !ancestors.has(pid); pid = parentOf(pid)) ancestors.add(pid);
  return ancestors;
}

function parentOf(pid: number): number {
  if (process.platform === 'linux') return Number(statusOf(pid)[1]);
  return Number(spawnSync('/bin/ps', ['-o', 'ppid=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}
