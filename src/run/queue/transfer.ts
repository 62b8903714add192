import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WaybillError } from '../../core/errors.js';
import { git } from '../../system/git.js';
import { type Repository, withPatch, withScratchFile, writePatch } from '../tree/trees.js';

/** Half of the largest value that Redis takes. */
const MOST_MEGABYTES = 256;

/** A tree and all its files, without history. */
export function packTree(store: Repository, tree: string): Promise<Buffer> {
  return withScratchFile(store, async (prefix) => {
    const name = (await git(['pack-objects', '--quiet', '--revs', prefix], { ...store, input: `${tree}\n` })).trim();
    const pack = readFileSync(`${prefix}-${name}.pack`);
    if (pack.length <= MOST_MEGABYTES * 1e6) return pack;
    throw new WaybillError(`the project packs to over ${MOST_MEGABYTES} MB, which is more than a queue carries`, {
      code: 'blocked',
    });
  });
}

export async function unpackTree(store: Repository, pack: Buffer): Promise<void> {
  const file = join(store.cwd, 'objects/pack/pack-base.pack');
  writeFileSync(file, pack);
  await git(['index-pack', '--strict', file], store);
}

export async function encodePatch(store: Repository, from: string, to: string): Promise<string> {
  if (from === to) return '';
  return withScratchFile(store, async (file) => {
    await writePatch(store, from, to, file);
    return readFileSync(file, 'base64');
  });
}

/** Null when it does not fit. */
export async function decodePatch(store: Repository, tree: string, patch: string): Promise<string | null> {
  if (patch === '') return tree;
  return withScratchFile(store, (file) => {
    writeFileSync(file, patch, 'base64');
    return withPatch(store, tree, file);
  });
}
