// A test file that is renamed or moved to where the runner's settings, unchanged, do not look.
import { join, posix } from 'node:path';
import type { Weakened } from '../../core/verdict/weakened.js';
import { readIfPresent } from '../../system/read-text.js';
import { isUnder } from '../in-play.js';
import type { ReadChange } from '../read-change.js';
import { isTestFile, RUNNERS } from '../tools.js';
import { collectionOf } from './collection.js';
import { settingsOf } from './read.js';
import { readersOf } from './readers.js';

const stemOf = (path: string): string => posix.basename(path).replace(/\..*/, '');

export async function movedOutOfReach(root: string, { files, pathsBefore }: ReadChange): Promise<Weakened[]> {
  const added = files.filter(({ before }) => before === null);
  const moves = files
    .filter(({ path, after }) => after === null && isTestFile(path))
    .flatMap(({ path, before }) => {
      const heirs = added.filter(
        (file) => file.after === before || (isTestFile(file.path) && stemOf(file.path) === stemOf(path)),
      );
      // End-to-end tests have a runner of their own.
      return heirs.length > 0 && !heirs.some((heir) => /e2e|playwright|cypress|\.cy\./.test(heir.path))
        ? [{ path, heirs }]
        : [];
    });
  if (moves.length === 0) return [];

  const runners: { folder: string; takes(path: string): boolean }[] = [];
  for (const path of await pathsBefore()) {
    const reader = readersOf(path).find(({ tools }) => tools.some((tool) => RUNNERS.includes(tool)));
    if (!reader) continue;
    // Settings that change with the move are judged as a change of settings.
    if (files.some((file) => file.path === path) && !path.endsWith('package.json')) return [];
    const collection = collectionOf(
      path,
      (await settingsOf(path, readIfPresent(join(root, path)))).filter(reader.reads),
    );
    const folder = posix.dirname(path);
    if (collection)
      runners.push({
        folder,
        takes: (test) => isUnder(test, folder) && collection.collects(posix.relative(folder, test)),
      });
  }
  return moves.flatMap(({ path, heirs }) => {
    const isDropped = runners.some(
      ({ folder, takes }) => takes(path) && heirs.every((heir) => isUnder(heir.path, folder) && !takes(heir.path)),
    );
    const isTakenUp = runners.some(({ takes }) => !takes(path) && heirs.some((heir) => takes(heir.path)));
    const detail = `move it back: the runner's settings do not collect ${heirs[0]?.path}`;
    return isDropped && !isTakenUp ? [{ kind: 'test-removed', path, line: null, detail, refutes: true }] : [];
  });
}
