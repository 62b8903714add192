import { basename, resolve } from 'node:path';
import type { Activity, Timeline } from '../../core/activity.js';
import { humanMarker, readRecords, text } from '../history.js';
import { type Block, blocksOf, type LogRecord, responseKey, textOf } from './records.js';

/** Claude Code writes these in the user's name. */
const NOT_A_PERSON =
  /^\s*(?:<(?:task-notification|system-reminder|local-command-\w+|teammate-message|bash-std\w+)|Stop hook feedback|This session is being continued)/;
const RESULT_OF = /"tool_use_id":"([^"]+)"/;
const HEAD_BYTES = 800;

type Line = LogRecord & { toolUseResult?: { originalFile?: unknown } };
type Stamp = Pick<Activity, 'at' | 'agentId' | 'response'>;

function activitiesOf({ name, input = {} }: Block, stamp: Stamp, cwd = '/'): Activity[] {
  const [file, command, pattern] = [input.file_path, input.command, input.pattern].map(text);
  if (name === 'Bash' && command) return [{ ...stamp, kind: 'command', command }];
  if ((name === 'Grep' || name === 'Glob') && pattern) return [{ ...stamp, kind: 'search', query: pattern }];
  if (!file) return [];
  const edit = { ...stamp, kind: 'edit', path: resolve(cwd, file) } as const;
  if (name === 'Write') return [{ ...edit, before: null, after: text(input.content) ?? '', whole: true }];
  const changes = name === 'Edit' ? [input] : name === 'MultiEdit' && Array.isArray(input.edits) ? input.edits : [];
  return changes.map((change) => ({
    ...edit,
    before: text(change.old_string) ?? '',
    after: text(change.new_string) ?? '',
    whole: false,
  }));
}

function readFile(file: string, timeline: Timeline, from?: number): void {
  const { activities, agents } = timeline;
  const mark = from === undefined ? undefined : humanMarker(timeline);
  const owner = /^agent-(.+)\.jsonl$/.exec(basename(file))?.[1] ?? '';
  /** Edits count once their result says that they were made. */
  const unanswered = new Map<string | undefined, Activity[]>();
  /** In 1.0 a worker's lines stand in the main log, and its id is that of its first line. */
  const inlineAgents = new Map<string | null | undefined, string>();

  const onRecord = (record: Line, offset: number): void => {
    const at = Date.parse(record.timestamp ?? '');
    let agentId = owner;
    if (!owner && record.isSidechain) {
      agentId = inlineAgents.get(record.parentUuid) ?? record.agentId ?? record.uuid ?? 'unknown';
      if (record.uuid) inlineAgents.set(record.uuid, agentId);
    }
    if (Number.isNaN(at)) return;
    agents.add(agentId);
    const blocks = blocksOf(record.message?.content);
    for (const block of blocks) {
      if (block.type === 'tool_use') {
        const made = activitiesOf(block, { at, agentId, response: responseKey(record.message?.id) }, record.cwd);
        if (made[0]?.kind === 'edit') unanswered.set(block.id, made);
        else activities.push(...made);
      } else if (block.type === 'tool_result') {
        for (const edit of (block.is_error ? null : unanswered.get(block.tool_use_id)) ?? []) {
          if (edit.kind === 'edit') edit.before ??= text(record.toolUseResult?.originalFile) ?? null;
          activities.push(edit);
        }
        unanswered.delete(block.tool_use_id);
      }
    }
    const said = record.type === 'user' && !record.isMeta ? textOf(blocks) : textOf(record.attachment?.prompt);
    if (!agentId && said && !NOT_A_PERSON.test(said)) activities.push({ kind: 'human', at, agentId });
    mark?.(offset);
  };

  // Most of a log is tool output, and only an edit's is needed.
  const skim = (bytes: Buffer, start: number, end: number): boolean => {
    const head = bytes.toString('latin1', start, Math.min(end, start + HEAD_BYTES));
    if (head.includes('"type":"progress"')) return true;
    const isInline = !owner && head.includes('"isSidechain":true');
    return !isInline && unanswered.size === 0 && RESULT_OF.test(head);
  };
  readRecords(file, {}, onRecord, { skimmer: { skim }, from });
}

/** Reads the main log and the workers' logs of one conversation. */
export function readConversation(files: readonly string[], from = 0): Timeline {
  const conversation: Timeline = { activities: [], agents: new Set() };
  for (const file of files) readFile(file, conversation, file === files[0] ? from : undefined);
  conversation.activities.sort((a, b) => a.at - b.at);
  return conversation;
}
