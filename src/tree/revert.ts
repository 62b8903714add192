import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gitExitCode } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { type Edit, type Entry, sameContent } from './entry.js';

/** `git merge-file` exits with the number of conflicts. */
const MERGE_ANSWERS = [...Array(128).keys()];

/** What a path that holds `now` is to hold with the edit taken back and any later edit kept. */
export async function reverted(
  { before, after }: Edit,
  now: Entry | null,
  env: Environment,
): Promise<Entry | null | 'collides'> {
  if (!isFile(before) || !isFile(after) || !isFile(now)) {
    if (sameContent(now, after)) return before;
    return sameContent(now, before) ? now : 'collides';
  }
  const mode = now.mode === after.mode ? before.mode : now.mode;
  if (sameContent(now, after)) return { mode, bytes: before.bytes };
  if (sameContent(now, before) || sameContent(before, after)) return { mode, bytes: now.bytes };
  const bytes = await mergeFiles({ now: now.bytes, after: after.bytes, before: before.bytes }, env);
  return bytes ? { mode, bytes } : 'collides';
}

function isFile(entry: Entry | null): entry is Entry {
  return entry !== null && entry.mode !== 'link';
}

async function mergeFiles(sides: Record<'now' | 'after' | 'before', Buffer>, env: Environment): Promise<Buffer | null> {
  if (Object.values(sides).some((bytes) => bytes.includes(0))) return null;
  const cwd = mkdtempSync(join(env.TMPDIR ?? tmpdir(), 'waybill-merge-'));
  try {
    for (const [name, bytes] of Object.entries(sides)) writeFileSync(join(cwd, name), bytes);
    const exitCode = await gitExitCode(['merge-file', '--quiet', 'now', 'after', 'before'], {
      cwd,
      env,
      answers: MERGE_ANSWERS,
    });
    return exitCode === 0 ? readFileSync(join(cwd, 'now')) : null;
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
