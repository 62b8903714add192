import { basename, dirname, join } from 'node:path';
import type { Timeline } from '../../core/activity.js';
import { groupsOf } from '../../core/groups.js';
import type { ReadBytes } from '../../system/lines.js';
import { unpacked } from '../../system/zstd.js';
import {
  filesUnder,
  folderLister,
  type HostHistory,
  humanMarker,
  note,
  type Problems,
  pausedAt,
  readRecords,
} from '../history.js';
import { type ActivityRecord, activityReader } from './activity.js';
import { codexHome } from './config.js';
import { type QuotaSeen, quotaHistory } from './quota.js';
import { Rollout, type RolloutRecord } from './rollout.js';

/** Codex can pack the logs that have lain idle. */
const ROLLOUT = /^rollout-.*\.jsonl(\.zst)?$/;
const FOLDERS = ['sessions', 'archived_sessions'];

function nameOf(file: string): string {
  return basename(file).replace(/\.jsonl(\.zst)?$/, '');
}

function visitRollout<Shape>(
  file: string,
  problems: Problems,
  visit: (record: Shape, offset: number) => void,
  from?: number,
): number | null {
  const unpack = (read: ReadBytes): ReadBytes => unpacked(read, () => note(problems, 'junk'));
  return readRecords(file, problems, visit, file.endsWith('.zst') ? { unpack } : { from });
}

function accountOf(file: string): string {
  return file.replace(/^(.*)\/(archived_)?sessions\/.*$/, '$1');
}

function totalsOfThread(besideFile: string, threadId: string): Set<number> {
  const home = accountOf(besideFile);
  const file = FOLDERS.flatMap((folder) => filesUnder(join(home, folder), ROLLOUT, folderLister())).find((path) =>
    nameOf(path).endsWith(threadId),
  );
  const rollout = new Rollout('', {}, 0, () => new Set());
  if (file) visitRollout<RolloutRecord>(file, {}, (record) => rollout.add(record));
  return rollout.totals;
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

  timeline([main = '', ...workers], from = 0) {
    const timeline: Timeline = { activities: [], agents: new Set() };
    const [read, mark] = [activityReader(timeline), humanMarker(timeline)];
    const isPacked = main.endsWith('.zst');
    // Its first line would say that it is the main agent's.
    if (from > 0 && !isPacked) read({ type: 'session_meta' });
    const visit = (record: ActivityRecord, offset: number): void => {
      read(record);
      mark(isPacked ? undefined : offset);
    };
    visitRollout(main, {}, visit, from);
    for (const file of workers) visitRollout(file, {}, activityReader(timeline));
    timeline.activities.sort((a, b) => a.at - b.at);
    return timeline;
  },

  read(file, modifiedAt, from) {
    const problems: Problems = from?.problems ?? {};
    const saved = from?.reader as { rollout: Rollout; seen: QuotaSeen } | undefined;
    const rollout = new Rollout(nameOf(file), problems, modifiedAt, (threadId) => totalsOfThread(file, threadId));
    Object.assign(rollout, saved?.rollout);
    const { readings, seen, add } = quotaHistory(saved?.seen);
    const visit = (record: RolloutRecord): void => {
      rollout.add(record);
      add(record);
    };
    const offset = visitRollout(file, problems, visit, from?.offset);
    return {
      threads: [rollout.thread],
      problems,
      quota: { account: accountOf(file), readings },
      paused: pausedAt(offset, (since) => ({ rollout: rollout.forgetBefore(since), seen })),
    };
  },
};
