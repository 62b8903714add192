import { DatabaseSync } from '@photostructure/sqlite';
import { messageOf } from '../core/errors.js';

/**
 * Takes a lock on `file` and returns its release, or null if another holds it. It is SQLite's lock, which the kernel
 * frees however its process ends, so none is ever stale. The file stays empty, so a full disk is no obstacle.
 */
export function tryLock(file: string): (() => void) | null {
  const database = new DatabaseSync(file);
  try {
    database.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => database.close();
  } catch (error) {
    database.close();
    if (/locked/.test(messageOf(error))) return null;
    throw error;
  }
}
