import { basename, dirname, join } from 'node:path';
import type { Timeline } from '../../core/activity.js';
import { groupsOf } from '../../core/groups.js';
import type { ReadBytes } from '../../system/lines.js';
import { unpacked } from '../../system/zstd.js';
import { filesUnder, folderLister, type HostHistory, note, type Problems, readRecords } from '../history.js';
import { activityReader } from './activity.js';
import { codexHome } from './config.js';
import { type CountRecord, quotaHistory } from './quota.js';
import { Rollout, type RolloutRecord } from './rollout.js';

/** Codex can pack the logs that have lain idle. */
const ROLLOUT = /^rollout-.*\.jsonl(\.zst)?$/;
const FOLDERS = ['sessions', 'archived_sessions'];

function nameOf(file: string): string {
  return basename(file).replace(/\.jsonl(\.zst)?$/, '');
}

function visitRollout<Shape>(file: string, problems: Problems, visit: (record: Shape) => void): void {
  const unpack = (read: ReadBytes): ReadBytes =>
    file.endsWith('.zst') ? unpacked(read, () => note(problems, 'junk')) : read;
  readRecords(file, problems, visit, undefined, unpack);
}

function readRollout(
  file: string,
  modifiedAt: number,
  problems: Problems,
  totalsOf: (threadId: string) => Set<number>,
  visit?: (record: CountRecord) => void,
): Rollout {
  const rollout = new Rollout(nameOf(file), problems, modifiedAt, totalsOf);
  visitRollout<RolloutRecord>(file, problems, (record) => {
    rollout.add(record);
    visit?.(record);
  });
  return rollout;
}

function accountOf(file: string): string {
  return file.replace(/^(.*)\/(archived_)?sessions\/.*$/, '$1');
}

function totalsOfThread(besideFile: string, threadId: string): Set<number> {
  const home = accountOf(besideFile);
  const file = FOLDERS.flatMap((folder) => filesUnder(join(home, folder), ROLLOUT, folderLister())).find((path) =>
    nameOf(path).endsWith(threadId),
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

  index(found) {
    const byId = groupsOf(found.flat(), (file) => nameOf(file).replace(/^rollout-[\dT-]{20}/, ''));
    return (id) => byId.get(id)?.slice(0, 1) ?? [];
  },

  timeline(files) {
    const timeline: Timeline = { activities: [], agents: new Set() };
    for (const file of files) visitRollout(file, {}, activityReader(timeline));
    timeline.activities.sort((a, b) => a.at - b.at);
    return timeline;
  },

  read(file, modifiedAt) {
    const problems: Problems = {};
    const { readings, add } = quotaHistory();
    const { thread } = readRollout(file, modifiedAt, problems, (threadId) => totalsOfThread(file, threadId), add);
    return { threads: [thread], problems, quota: { account: accountOf(file), readings } };
  },
};
