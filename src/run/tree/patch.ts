// A kept patch outlives its run's snapshot. To merge it later takes only the earlier versions of the files that it changes.
import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWaybillError } from '../../core/errors.js';
import { git } from '../../system/git.js';
import { SUBMODULE } from '../../tree/git-edits.js';
import { readPatch } from '../../tree/patch-file.js';
import type { Repository } from './trees.js';

/** The folders in a run's folder whose objects its patches may need: its store, or what is kept of that. */
export function objectsOfRun(folder: string): string[] {
  return ['git', 'originals'].map((name) => join(folder, name)).filter((path) => existsSync(join(path, 'objects')));
}

/** Copies the earlier versions of the files that a run's patches change out of its store, which can then go. */
export async function keepOriginals(store: Repository, folder: string): Promise<void> {
  const patches = readdirSync(folder).filter((name) => name.endsWith('.patch'));
  const ids = patches
    .flatMap((name) => readPatch(join(folder, name)))
    .flatMap(({ before }) => (before?.id && before.mode !== SUBMODULE ? `${before.id}\n` : []));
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
