import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { masked, type Secret } from '../core/secrets.js';
import type { WorkOrder } from '../core/worker.js';

const LARGEST_LOG_BYTES = 50e6;

/** Masks a log in place. One that is too large to hold in memory is removed. */
export function maskFile(file: string, secrets: readonly Secret[], order: WorkOrder): void {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat?.isFile()) return;
  if (stat.size > LARGEST_LOG_BYTES) {
    rmSync(file);
    return;
  }
  const text = readFileSync(file, 'utf8');
  const clean = masked(text, secrets, order);
  if (clean !== text) writeFileSync(file, clean);
}
