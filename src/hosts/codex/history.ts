import { basename, dirname, join } from 'node:path';
import { filesUnder, folderLister, type HostHistory, type Problems, readRecords } from '../history.js';
import { codexHome } from './config.js';
import { Rollout, type RolloutRecord } from './rollout.js';

const ROLLOUT = /^rollout-.*\.jsonl$/;
const FOLDERS = ['sessions', 'archived_sessions'];

function readRollout(
  file: string,
  modifiedAt: number,
  problems: Problems,
  totalsOf: (threadId: string) => Set<number>,
): Rollout {
  const rollout = new Rollout(basename(file, '.jsonl'), problems, modifiedAt, totalsOf);
  readRecords<RolloutRecord>(file, problems, (record) => rollout.add(record));
  return rollout;
}

function totalsOfThread(besideFile: string, threadId: string): Set<number> {
  const home = besideFile.replace(/^(.*)\/(archived_)?sessions\/.*$/, '$1');
  const file = FOLDERS.flatMap((folder) => filesUnder(join(home, folder), ROLLOUT, folderLister())).find((path) =>
    path.endsWith(`${threadId}.jsonl`),
  );
  return file ? readRollout(file, 0, {}, () => new Set()).totals : new Set();
}

export const codexHistory: HostHistory = {
  folders: (env) => FOLDERS.map((folder) => join(codexHome(env), folder)),

  // Names begin with the time, so parents come before their forks and children.
  find: (folder, list) => [filesUnder(folder, ROLLOUT, list).sort()],

  // Only its first line says whose child a thread is, so this takes all that began later on the same day.
  conversationOf: (file, list) =>
    filesUnder(dirname(file), ROLLOUT, list)
      .filter((path) => basename(path).slice(0, 27) >= basename(file).slice(0, 27))
      .sort(),

  read(file, modifiedAt) {
    const problems: Problems = {};
    return {
      threads: [readRollout(file, modifiedAt, problems, (threadId) => totalsOfThread(file, threadId)).thread],
      problems,
    };
  },
};
