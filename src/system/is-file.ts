import { statSync } from 'node:fs';

/** False too for a word that can be no path, such as one that is too long. */
export function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
