// A kept patch, as a reviewer wants to see it.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { DispatchVerdict } from '../../core/vocabulary.js';
import type { Context } from '../../dispatch/context.js';
import { shownName } from '../../system/file-names.js';
import { gitBytes } from '../../system/git.js';
import { withScratchGit } from '../../tree/git-edits.js';
import { type FilePatch, joinPatch, splitPatch } from '../../tree/patch-file.js';
import { objectsOfRun } from '../tree/patch.js';
import { type Choice, type Kept, keptPatch } from './kept.js';
import { hasContent, treesOf } from './merge-patch.js';

export interface ChangedFile {
  path: string;
  /** Where a renamed file was. */
  from: string | null;
  status: 'added' | 'removed' | 'changed' | 'renamed';
  /** Lines. Null for a binary file. */
  added: number | null;
  removed: number | null;
}

export interface Diff {
  id: string;
  project: string;
  verdict: DispatchVerdict | null;
  files: ChangedFile[];
  patch: Buffer;
}

interface DiffRequest extends Choice {
  /** For the eye: no binary data, and an encrypted file as the text that its diff driver gives. It may not apply. */
  readable?: boolean;
}

export async function diffKept(
  { ledger, env }: Pick<Context, 'ledger' | 'env'>,
  id: string,
  request: DiffRequest,
): Promise<Diff> {
  const kept = keptPatch(ledger, id, request);
  const files = await redrawn(kept, env, request.readable ?? false);
  const { dispatchId, project, verdict } = kept;
  return { id: dispatchId, project, verdict, files: files.map(describeFile), patch: joinPatch(files) };
}

/** A kept patch has a moved file as one removed and one added. It is shown so only if the earlier versions are lost. */
async function redrawn({ chosen, project, patch }: Kept, env: Context['env'], readable: boolean): Promise<FilePatch[]> {
  const mayHaveMoves = chosen.some(({ before }) => !before) && chosen.some(({ after }) => !after);
  if (!mayHaveMoves && !(readable && chosen.some(({ binary }) => binary))) return chosen;
  const folder = dirname(patch);
  return withScratchGit(existsSync(project) ? project : folder, objectsOfRun(folder), { env }, async (repository) => {
    const trees = await treesOf(repository, chosen);
    if (!trees) return chosen;
    const form = readable ? ['--patch', '--textconv'] : ['--binary', '--full-index'];
    const drawn = splitPatch(await gitBytes(['diff-tree', '-r', '--find-renames', ...form, ...trees], repository));
    return [...drawn, ...chosen.filter((file) => !hasContent(file))];
  });
}

function describeFile(file: FilePatch): ChangedFile {
  const { path, from, added, removed, binary } = file;
  const lines = binary ? { added: null, removed: null } : { added, removed };
  return { path: shownName(path), from: from && shownName(from), status: statusOf(file), ...lines };
}

function statusOf({ from, before, after }: FilePatch): ChangedFile['status'] {
  if (from) return 'renamed';
  if (!before) return 'added';
  return after ? 'changed' : 'removed';
}
