// A small JSON cache for the hook, which has no time to load a library for it. A failure costs only time.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

export function readKept<Kept extends { version: string }>(file: string, version: string): Kept | undefined {
  try {
    const kept: Kept = JSON.parse(readFileSync(file, 'utf8'));
    return kept.version === version ? kept : undefined;
  } catch {
    return undefined;
  }
}

export function keep<Kept extends { version: string }>(file: string, kept: Kept): void {
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(kept), { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
  } catch {
    // The next start works it out again.
  }
}
