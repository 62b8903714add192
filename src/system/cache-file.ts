import { writeFile } from 'atomically';

/** Writes the file whole or not at all. A cache that can't be written costs only time, so that is no error. */
export function writeCacheFile(file: string, content: Buffer): Promise<void> {
  return writeFile(file, content, { mode: 0o600, fsync: false, timeout: 0 }).catch(() => {});
}
