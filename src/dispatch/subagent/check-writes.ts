// The hook's checks run in the user's own tree, and an allowed command can turn out to write there.
import { join } from 'node:path';
import { isWaybillError } from '../../core/errors.js';
import { listSome } from '../../core/text.js';
import { touchedBy } from '../../evidence/attribution.js';
import { changedPaths, snapshotTree } from '../../evidence/snapshot.js';
import { recordChange } from '../../tree/record.js';
import type { Context } from '../context.js';
import type { Conversation } from './conversation.js';

export interface Watched {
  dispatchId: string;
  root: string;
  /** The snapshot from before the commands ran, and when it was begun. */
  from: string;
  since: number;
  /** The commands, for the message. */
  ran: readonly string[];
}

/** Snapshots get this long even when the checks have used up their time. */
export const SNAPSHOT_MS = 15_000;
/** An agent's call is logged a moment before it takes effect. */
const CALL_LEAD_MS = 2000;

/** Names the files that changed while the commands ran, and keeps their earlier text for `waybill undo`. */
export async function noteWrites(context: Context, conversation: Conversation, watched: Watched): Promise<string[]> {
  const { dispatchId, root, from, since, ran } = watched;
  const options = { env: context.env, deadline: Date.now() + SNAPSHOT_MS };
  const during = `while Waybill ran ${ran.map((command) => `\`${command}\``).join(' and ')}`;
  try {
    const to = await snapshotTree(root, options);
    const changed = await changedPaths(root, from, to, options);
    if (changed.length === 0) return [];
    const toolLogs = (await conversation.toolLogsSince?.(since - CALL_LEAD_MS)) ?? [];
    const agents = toolLogs.map((toolLog) => touchedBy(toolLog, [root, conversation.cwd]));
    const paths = changed.filter((path) => !agents.some((touched) => touched(join(root, path))));
    const kept = await recordChange(context, { dispatchId, root, from, to, paths, ...options });
    return kept.length > 0
      ? [`${listSome(kept, 5)} changed ${during}; \`waybill undo ${dispatchId}\` restores that`]
      : [];
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return [`what changed ${during} could not be recorded: ${error.message}`];
  }
}
