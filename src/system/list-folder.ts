import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** The paths in a folder, sorted. None if it is not there, or is no folder. */
export function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder)
      .sort()
      .map((name) => join(folder, name));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return [];
    throw error;
  }
}
