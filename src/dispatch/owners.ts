// Which process answers for a dispatch while no attempt names one: an empty file for each, which outlives a kill.
import { existsSync, mkdirSync, readdirSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Ledger } from '../ledger/ledger.js';
import { isAlive } from '../system/alive.js';

export interface Owned {
  dispatchId: string;
  /** The attempt that the process is checking. Null when the whole dispatch is its own. */
  attemptId: number | null;
}

const folderOf = ({ home }: Ledger): string => join(home, 'owners');

function fileOf(ledger: Ledger, { dispatchId, attemptId }: Owned): string {
  return join(folderOf(ledger), `${dispatchId}.${attemptId ?? ''}.${process.pid}`);
}

export function own(ledger: Ledger, owned: Owned): void {
  mkdirSync(folderOf(ledger), { recursive: true, mode: 0o700 });
  writeFileSync(fileOf(ledger, owned), '');
}

export function disown(ledger: Ledger, owned: Owned): void {
  const file = fileOf(ledger, owned);
  // `rmSync` loads a module of its own, which the gate has no time for.
  if (existsSync(file)) unlinkSync(file);
}

/** Hands each thing whose owner has died to `close`, and then forgets it. */
export function forEachOrphan(ledger: Ledger, close: (owned: Owned) => void): void {
  const folder = folderOf(ledger);
  if (!existsSync(folder)) return;
  for (const name of readdirSync(folder)) {
    const [, dispatchId, attemptId, pid] = /^(\w+)\.(\d*)\.(\d+)$/.exec(name) ?? [];
    if (!dispatchId || isAlive(Number(pid))) continue;
    close({ dispatchId, attemptId: attemptId ? Number(attemptId) : null });
    rmSync(join(folder, name), { force: true });
  }
}
