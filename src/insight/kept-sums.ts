import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { AnyRows } from './tables.js';

// A file holds one stretch's sums as JSON Lines: a heading, the rows of all projects together, then each project's.
// Only the lines that are wanted are parsed.

export interface Heading {
  version: string;
  /** How many tariffs there were. Later ones can't concern a stretch that is unchanged. */
  tariffs: number;
  projects: (string | null)[];
}

export type ProjectTest = (project: string | null) => boolean;

/** Null unless the file is whole and `holds`. With no `wanted`, it gives the rows of all projects. */
export function readKept(file: string, holds: (heading: Heading) => boolean, wanted?: ProjectTest): AnyRows[] | null {
  try {
    const lines = readFileSync(file, 'utf8').split('\n');
    const parse = <Value>(index: number): Value => JSON.parse(lines[index] ?? '');
    const heading = parse<Heading>(0);
    if (!holds(heading)) return null;
    if (!wanted || heading.projects.every(wanted)) return [parse(1)];
    return heading.projects.flatMap((project, index) => (wanted(project) ? [parse<AnyRows>(index + 2)] : []));
  } catch {
    return null;
  }
}

/** Not through `atomically`: loading it catches signals, so Ctrl-C could no longer end a long pass over the ledger. */
export function keep(file: string, heading: Heading, all: AnyRows, ofProjects: Iterable<AnyRows>): void {
  const draft = `${file}.${process.pid}`;
  try {
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    writeFileSync(draft, [heading, all, ...ofProjects].map((line) => JSON.stringify(line)).join('\n'), { mode: 0o600 });
    renameSync(draft, file);
  } catch {
    // A cache that can't be written costs only time.
  }
}
