// How two of git's trees differ. Several steps ask that of the same two, and each question is a process.
import { LRUCache } from 'lru-cache';
import { type GitOptions, git } from './git.js';

const OBJECT_ID = /^[0-9a-f]{40,}$/;
const MOST_CHARACTERS_KEPT = 20e6;

const answers = new LRUCache<string, string>({ maxSize: MOST_CHARACTERS_KEPT });

/** A path that differs between two trees. Each side is `MODE ID`, and mode 000000 is absence. */
export interface Change {
  path: string;
  before: string;
  after: string;
}

export const isAdded = ({ before }: Change): boolean => before.startsWith('000000');
export const isDeleted = ({ after }: Change): boolean => after.startsWith('000000');

export async function changesBetween(repository: GitOptions, from: string, to: string): Promise<Change[]> {
  const entries = (await rawDiff(repository, from, to)).matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/g);
  return Array.from(entries, ([, oldMode, newMode, oldId, newId, path = '']) => ({
    path,
    before: `${oldMode} ${oldId}`,
    after: `${newMode} ${newId}`,
  }));
}

/** Git's raw format, with `-z`. Ids name content, so an answer about two of them holds for good. */
export async function rawDiff(repository: GitOptions, from: string, to: string): Promise<string> {
  if (from === to) return '';
  const key = `${from} ${to}`;
  const known = answers.get(key);
  if (known !== undefined) return known;
  const answer = await git(['diff-tree', '-r', '-z', '--no-renames', from, to, '--'], repository);
  if (OBJECT_ID.test(from) && OBJECT_ID.test(to)) answers.set(key, answer, { size: key.length + answer.length });
  return answer;
}
