import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/**
 * A path as the disk spells it, where é is one character there and two in `path`, or the other way round. Each folder
 * may have its own form. A path that leads to nothing either way stays as it is.
 */
export function spelledAsOnDisk(path: string, cwd: string): string {
  if (path.normalize('NFC') === path.normalize('NFD') || existsSync(resolve(cwd, path))) return path;
  let found = '';
  for (const part of path.split(/(?<=\/)/)) {
    const form = [part, part.normalize('NFC'), part.normalize('NFD')].find((each) =>
      existsSync(resolve(cwd, found + each)),
    );
    if (form === undefined) return path;
    found += form;
  }
  return found;
}
