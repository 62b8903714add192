import { existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import type { Payload } from './hook-payload.js';

/** What Claude Code writes beside a worker's log. Only this ties a worker to the call that started it. */
export interface AgentMeta {
  agentType?: string;
  toolUseId?: string;
  spawnDepth?: number;
  worktreePath?: string;
  /** In place of the path, once the host has removed a worktree in which nothing changed. */
  worktreeCleanlyRemoved?: boolean;
  finished?: boolean;
}

type Place = Pick<Payload, 'transcript_path'>;

function folderOf({ transcript_path }: Place): string {
  return join((transcript_path ?? '').replace(/\.jsonl$/, ''), 'subagents');
}

/** Each run of a workflow keeps its agents' logs in a folder of its own. */
function workflowFolders(place: Place): string[] {
  return listFolder(join(folderOf(place), 'workflows'));
}

export function logFileOf(payload: Payload, agentId: string): string {
  if (payload.agent_id === agentId && payload.agent_transcript_path) return payload.agent_transcript_path;
  const name = `agent-${agentId.replace(/[^\w@.-]/g, '')}.jsonl`;
  const usual = join(folderOf(payload), name);
  if (existsSync(usual)) return usual;
  return (
    workflowFolders(payload)
      .map((folder) => join(folder, name))
      .find(existsSync) ?? usual
  );
}

/** The controller's log, and those of its workers. */
export function logsOf(place: Place): string[] {
  const ofWorkers = [folderOf(place), ...workflowFolders(place)].flatMap(listFolder);
  return [place.transcript_path ?? '', ...ofWorkers].filter((file) => /(?<!\/journal)\.jsonl$/.test(file));
}

/** A worker's log in the folder of each conversation that it ran under. */
export function logPiecesOf(payload: Payload, agentId: string): string[] {
  const own = logFileOf(payload, agentId);
  const others = listFolder(dirname(payload.transcript_path ?? '')).map((folder) =>
    join(folder, 'subagents', basename(own)),
  );
  return [...new Set([...others, own])].filter(existsSync);
}

export function metaOf(payload: Payload, agentId: string): AgentMeta {
  try {
    return JSON.parse(readIfPresent(logFileOf(payload, agentId).replace(/\.jsonl$/, '.meta.json')) ?? '{}');
  } catch {
    return {}; // The host is rewriting it.
  }
}

/** The worker that a call started, for a foreground one whose id no event has given yet. */
export function agentOfCall(payload: Payload, callId: string): string | undefined {
  try {
    return readdirSync(folderOf(payload))
      .flatMap((name) => /^agent-(.+)\.meta\.json$/.exec(name)?.[1] ?? [])
      .find((agentId) => metaOf(payload, agentId).toolUseId === callId);
  } catch {
    return undefined; // No worker has started.
  }
}
