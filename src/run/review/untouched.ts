// Most files are still just what their patch starts from. Those are patched in memory, where git would write four copies of each.
import { createHash } from 'node:crypto';
import { git } from '../../system/git.js';
import type { Edit, Entry } from '../../tree/entry.js';
import type { FilePatch } from '../../tree/patch-file.js';
import type { Repository } from '../tree/trees.js';

/** With any of these, a file on the disk is not its blob. */
const CONVERSIONS = ['filter', 'ident', 'working-tree-encoding'];
const HUNK = /^@@ -(\d+)(?:,(\d+))? /;

/** The edits that need no merge. Each is proved by the ids of both its sides, and any file in doubt is left to git. */
export async function editsOfUntouched(
  project: Repository,
  files: readonly FilePatch[],
  disk: ReadonlyMap<string, Entry | null>,
): Promise<Edit[]> {
  const edits = files.flatMap((file) => editOf(file, disk.get(file.path) ?? null) ?? []);
  if (edits.length === 0) return [];
  const input = edits.map(({ path }) => `${path}\0`).join('');
  const fields = (await git(['check-attr', '-z', '--stdin', ...CONVERSIONS], { ...project, input })).split('\0');
  const converted = new Set(
    fields.filter((_, index) => index % 3 === 0 && !['unspecified', 'unset'].includes(fields[index + 2] ?? '')),
  );
  return edits.filter(({ path }) => !converted.has(path));
}

function editOf({ path, before, after, binary, bytes }: FilePatch, now: Entry | null): Edit | null {
  if (!now || now.mode === 'link' || binary || !before?.id || !after?.id) return null;
  if (before.mode !== after.mode || !before.mode.startsWith('100')) return null;
  // Git's settings decide the line ends of a file that has none yet, or has others than its own.
  const isPlain = now.bytes.includes('\n') && !now.bytes.includes('\r') && !bytes.includes('\r');
  if (!isPlain || !isBlob(now.bytes, before.id)) return null;
  const patched = withHunks(now.bytes, bytes);
  return isBlob(patched, after.id) ? { path, before: now, after: { mode: now.mode, bytes: patched } } : null;
}

function isBlob(bytes: Buffer, id: string): boolean {
  const hash = createHash(id.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === id;
}

/** Goes by line numbers alone, since the file is known to be the patch's own start. */
function withHunks(file: Buffer, patch: Buffer): Buffer {
  const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const old = linesOf(file.toString('latin1'));
  const text = patch.toString('latin1');
  const hunks = linesOf(text.slice(text.indexOf('\n@@ ') + 1));
  let result = '';
  let at = 0;
  for (const [index, line] of hunks.entries()) {
    if (line.startsWith('+')) result += line.slice(1, hunks[index + 1]?.startsWith('\\') ? -1 : undefined);
    else if (line.startsWith('-')) at++;
    else if (line.startsWith('@')) {
      const [, first, length] = HUNK.exec(line) ?? [];
      const start = Number(first) - (length === '0' ? 0 : 1);
      result += old.slice(at, start).join('');
      at = start;
    } else if (!line.startsWith('\\')) result += old[at++];
  }
  return Buffer.from(result + old.slice(at).join(''), 'latin1');
}
