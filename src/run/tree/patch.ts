// A kept patch outlives its run's snapshot. To merge it later takes only the earlier versions of the files that it changes.
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWaybillError } from '../../core/errors.js';
import { entriesOf, git } from '../../system/git.js';
import { APPLY, type Repository } from './trees.js';

/** A file as a patch expects to find it. */
export interface Expected {
  path: string;
  /** Null for a file that the patch adds. */
  mode: string | null;
  /** Null too where only the mode changes. */
  id: string | null;
}

const HEADER = '\ndiff --git ';
export const SUBMODULE = '160000';

export async function expectedBy(repository: Repository, patch: string): Promise<Expected[]> {
  const listed = entriesOf(await git([...APPLY, '--numstat', '-z', patch], repository));
  const expected = new Map<string, Expected>();
  for (const [index, header] of headersOf(patch).entries()) {
    const path = listed[index]?.replace(/^\S+\t\S+\t/, '');
    // A file that becomes a link is removed by one part of the patch, and added by the next.
    if (path !== undefined && !expected.has(path)) expected.set(path, { path, ...header });
  }
  return [...expected.values()];
}

/** The folders in a run's folder whose objects its patches may need: its store, or what is kept of that. */
export function objectsOfRun(folder: string): string[] {
  return ['git', 'originals'].map((name) => join(folder, name)).filter((path) => existsSync(join(path, 'objects')));
}

/** Copies the earlier versions of the files that a run's patches change out of its store, which can then go. */
export async function keepOriginals(store: Repository, folder: string): Promise<void> {
  const patches = readdirSync(folder).filter((name) => name.endsWith('.patch'));
  const ids = patches
    .flatMap((name) => headersOf(join(folder, name)))
    .flatMap(({ mode, id }) => (id && mode !== SUBMODULE ? `${id}\n` : []));
  if (ids.length === 0) return;
  const packs = join(folder, 'originals/objects/pack');
  try {
    mkdirSync(packs, { recursive: true, mode: 0o700 });
    await git(['pack-objects', '--quiet', '--window=0', join(packs, 'pack')], { ...store, input: ids.join('') });
  } catch (error) {
    // Without them a patch still applies wherever its own context fits.
    if (!isWaybillError(error)) throw error;
  }
}

/** No line of a hunk can start as a header does. */
function headersOf(patch: string): Omit<Expected, 'path'>[] {
  const bytes = Buffer.concat([Buffer.from('\n'), readFileSync(patch)]);
  const headers: Omit<Expected, 'path'>[] = [];
  for (let at = bytes.indexOf(HEADER); at >= 0; at = bytes.indexOf(HEADER, at + 1)) {
    const start = bytes.indexOf('\n', at + 1) + 1;
    const [, oldMode, id, sameMode] =
      /^(?:(?:old|deleted file) mode (\d+)\n(?:new mode \d+\n)?)?(?:index (\w+)\.\.\w+(?: (\d+))?\n)?/.exec(
        bytes.toString('latin1', start, start + 250),
      ) ?? [];
    headers.push({ mode: oldMode ?? sameMode ?? null, id: id ?? null });
  }
  return headers;
}
