import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Origin, OriginTest } from '../ledger/bounds.js';
import type { AnyRows } from './tables.js';

// A file holds one stretch's sums as JSON Lines: a heading, all rows together, then those of each project and host.
// Only the lines that are wanted are parsed.

export interface Heading {
  version: string;
  /** How many tariffs there were. Later ones can't concern a stretch that is unchanged. */
  tariffs: number;
  origins: Origin[];
}

/** Null unless the file is whole and `holds`. With no `wanted`, it gives the rows of all origins. */
export function readKept(file: string, holds: (heading: Heading) => boolean, wanted?: OriginTest): AnyRows[] | null {
  try {
    const lines = readFileSync(file, 'utf8').split('\n');
    const parse = <Value>(index: number): Value => JSON.parse(lines[index] ?? '');
    const heading = parse<Heading>(0);
    if (!holds(heading)) return null;
    if (!wanted || heading.origins.every(wanted)) return [parse(1)];
    return heading.origins.flatMap((origin, index) => (wanted(origin) ? [parse<AnyRows>(index + 2)] : []));
  } catch {
    return null;
  }
}

/** Not through `atomically`: loading it catches signals, so Ctrl-C could no longer end a long pass over the ledger. */
export function keep(file: string, heading: Heading, all: AnyRows, ofOrigins: readonly AnyRows[]): void {
  const draft = `${file}.${process.pid}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, [heading, all, ...ofOrigins].map((line) => JSON.stringify(line)).join('\n'), { mode: 0o600 });
    renameSync(draft, file);
  } catch {
    // A cache that can't be written costs only time.
  }
}
