import type { Activity, Timeline } from '../../core/activity.js';
import { text } from '../history.js';

interface Change {
  type?: string;
  content?: unknown;
  unified_diff?: unknown;
  move_path?: string | null;
}

interface Item {
  type?: string;
  status?: string;
  success?: boolean;
  command?: string[];
  changes?: Record<string, Change | null>;
}

export interface ActivityRecord {
  type?: string;
  timestamp?: string;
  ordinal?: number;
  payload?: Item & {
    id?: string;
    parent_thread_id?: string;
    source?: { subagent?: unknown };
    subagent_history_start_ordinal?: number;
    response_id?: string;
    item?: Item;
  };
}

type Stamp = Pick<Activity, 'at' | 'agentId'>;

function editsOf(
  path: string,
  { type, content, unified_diff: diff, move_path: moved }: Change,
  stamp: Stamp,
): Activity[] {
  const edit = { ...stamp, kind: 'edit', path, whole: true } as const;
  if (type === 'add') return [{ ...edit, before: null, after: text(content) ?? '' }];
  if (type === 'delete') return [{ ...edit, before: text(content) ?? null, after: '' }];
  const side = (lines: RegExp): string => (text(diff)?.match(lines) ?? []).map((line) => line.slice(1)).join('\n');
  return [{ ...edit, path: moved ?? path, before: side(/^[- ].*/gm), after: side(/^[+ ].*/gm), whole: false }];
}

/** Older versions log as an event what newer ones log as a completed item. */
function activitiesOf({ type, status, success, command, changes = {} }: Item, stamp: Stamp): Activity[] {
  if (type === 'UserMessage' || type === 'user_message') return stamp.agentId ? [] : [{ ...stamp, kind: 'human' }];
  if (type === 'CommandExecution' || type === 'exec_command_end')
    return [{ ...stamp, kind: 'command', command: command?.at(-1) ?? '' }];
  const isApplied = type === 'FileChange' ? status === 'completed' : type === 'patch_apply_end' && success;
  return isApplied ? Object.entries(changes).flatMap(([path, change]) => editsOf(path, change ?? {}, stamp)) : [];
}

/** Takes the records of one thread, and adds what it did to a timeline. */
export function activityReader({ activities, agents }: Timeline): (record: ActivityRecord) => void {
  let own: { agentId: string; from: number } | undefined;
  /** A response's id is logged after its calls, and before or after what they did. */
  let latest: { key?: string; did: Activity[] } = { did: [] };
  return ({ type, timestamp = '', ordinal = Infinity, payload = {} }) => {
    if (type === 'session_meta' && !own) {
      const isChild = payload.parent_thread_id || payload.source?.subagent;
      own = { agentId: isChild ? (payload.id ?? '') : '', from: payload.subagent_history_start_ordinal ?? 0 };
      agents.add(own.agentId);
    }
    const at = Date.parse(timestamp);
    // A child may open with its parent's history.
    if (!own || ordinal < own.from || Number.isNaN(at)) return;
    if (type === 'response_item' && payload.type?.endsWith('_call') && latest.key) latest = { did: [] };
    if (type === 'token_usage_record' && !latest.key) {
      latest.key = `codex:${payload.response_id}`;
      for (const activity of latest.did) activity.response = latest.key;
    }
    if (type !== 'event_msg') return;
    for (const activity of activitiesOf(payload.item ?? payload, { at, agentId: own.agentId })) {
      activity.response = latest.key;
      latest.did.push(activity);
      activities.push(activity);
    }
  };
}
