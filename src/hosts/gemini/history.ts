import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Timeline } from '../../core/activity.js';
import { groupsOf } from '../../core/groups.js';
import type { ModelResponse } from '../../core/usage.js';
import type { Ending } from '../../core/worker.js';
import { userHome } from '../../system/home.js';
import { MAX_LINE_BYTES, parseLine } from '../../system/lines.js';
import { readIfPresent } from '../../system/read-text.js';
import {
  endingOfAnswer,
  filesUnder,
  type HostHistory,
  humanMarker,
  type ListFolder,
  type LoggedCall,
  loggedBytes,
  newThread,
  note,
  noteUnknownType,
  type Problems,
  pausedAt,
  readRecords,
  text,
} from '../history.js';
import { activitiesOf } from './activity.js';
import { cutOffBy, GRACE_WORDS, type Message, responseOf, resultOf, SHELL_TOOL, type ToolCall } from './worker-log.js';

interface ChatRecord extends Message {
  sessionId?: string;
  messages?: ChatRecord[];
  $set?: ChatRecord;
}

const CHAT = /\.jsonl?$/;
const AGENT_TOOLS = ['invoke_agent', 'delegate_to_agent'];
const IDLE = ['user', 'info', 'warning', 'error'];
const FINISHED = ['success', 'error', 'cancelled'];

/** Sessions first, then their subagents, which have a folder each. */
function chatFiles(chats: string, list: ListFolder): string[] {
  const files = filesUnder(chats, CHAT, list).sort();
  return [...files.filter((file) => dirname(file) === chats), ...files.filter((file) => dirname(file) !== chats)];
}

interface Chat {
  sessionId?: string;
  /** By id, each with the byte at which its first copy begins. */
  messages: Map<string, Message & { offset?: number }>;
  since: number;
}

const newChat = (): Chat => ({ messages: new Map(), since: -Infinity });

/**
 * A message is written again each time that it changes, and its last copy wins. A rewound one was still paid for.
 * Returns the byte to read on from, if the format allows that.
 */
function readChat(file: string, problems: Problems, chat: Chat, from?: number): number | null {
  const { messages } = chat;
  const add = (record: ChatRecord, offset?: number): void => {
    const { id, type, $set } = record;
    chat.sessionId ??= text(record.sessionId);
    for (const message of record.messages ?? $set?.messages ?? []) add(message, offset);
    if ((type === 'gemini' || type === 'user') && typeof id === 'string') {
      const earlier = messages.get(id);
      const tokens = record.tokens ?? earlier?.tokens;
      messages.set(id, { ...earlier, ...record, tokens, offset: earlier?.offset ?? offset });
    } else if (type !== undefined && !IDLE.includes(type)) noteUnknownType(problems, type, record);
  };
  if (file.endsWith('.jsonl')) return readRecords(file, problems, add, { from });
  if (statSync(file).size > MAX_LINE_BYTES * 2) note(problems, 'tooLong');
  else {
    const bytes = readFileSync(file);
    const whole = parseLine<ChatRecord>(bytes, 0, bytes.length);
    if (Array.isArray(whole?.messages)) add({ ...whole, messages: whole.messages.filter(Boolean) });
    else note(problems, 'junk');
  }
  return null;
}

function endingOf({ status }: ToolCall, reason: string | undefined, report: string): Ending {
  if (status !== 'success') return { kind: 'blocked', why: 'the call was refused or failed' };
  if (reason === undefined || reason === 'GOAL') return endingOfAnswer(report);
  return { kind: reason === 'ERROR' ? 'blocked' : 'cut-off', why: `the worker stopped with ${reason}` };
}

/** Only a subagent's own log shows that its answer came from the grace turn after a limit. */
function cutOffIn(file: string): Ending | null {
  let ending: Ending | null = null;
  const skim = (bytes: Buffer, start: number, end: number): boolean =>
    !bytes.subarray(start, end).includes(GRACE_WORDS);
  const visit = (message: Message): void => {
    ending ??= cutOffBy(message);
  };
  if (existsSync(file)) readRecords(file, {}, visit, { skimmer: { skim } });
  return ending;
}

function callOf(call: ToolCall, at: number, by: ModelResponse | undefined, subagents: string): LoggedCall {
  const { id, name, args, agentId, status = '', timestamp = '' } = call;
  const result = resultOf(call);
  const [head = '', reason] = /^.*\nTermination Reason: (\w+)\nResult:\n?/.exec(result) ?? [];
  const report = result.slice(head.length);
  const started = {
    callId: String(id),
    at,
    by,
    agentId: text(agentId),
    role: text(args?.agent_name) ?? name,
    prompt: text(args?.prompt),
  };
  if (!FINISHED.includes(status)) return started;
  const ending = (reason === 'GOAL' && cutOffIn(`${subagents}/${agentId}.jsonl`)) || endingOf(call, reason, report);
  return {
    ...started,
    endedAt: Date.parse(timestamp) || at,
    ending,
    report: status === 'success' ? report : undefined,
  };
}

/** What a chat's path says: its project, and for a subagent's, the session that it is part of. */
function placeOf(file: string): { project: string; parent: string | undefined } {
  const [, folder = dirname(file), parent] = /^(.*)\/chats\/(?:.*?([^/]+)\/)?[^/]+$/.exec(file) ?? [];
  return { project: readIfPresent(`${folder}/.project_root`)?.trim() || basename(folder), parent };
}

export const geminiHistory: HostHistory = {
  // Inside its macOS sandbox, Gemini CLI logs to the second.
  folders: (env) =>
    ['.gemini/tmp', '.cache/.gemini/tmp'].map((path) => resolve(env.GEMINI_CLI_HOME || userHome(env), path)),

  find: (folder, list) => list(folder).map(({ name }) => chatFiles(`${folder}/${name}/chats`, list)),

  conversationOf(file, list) {
    // A session's file name ends with the start of its id, and its subagents' folder is named by the whole id.
    const subagents = `${dirname(file)}/${basename(file).replace(CHAT, '').slice(-8)}`;
    return [file, ...chatFiles(dirname(file), list).filter((path) => dirname(path).startsWith(subagents))];
  },

  index(found) {
    const byId = groupsOf(found.flat(), (file) => basename(file).replace(/^session-.*-(?=\w{8}\.)|\.jsonl?$/g, ''));
    return (id) => byId.get(id) ?? byId.get(id.slice(0, 8)) ?? [];
  },

  timeline(files, from) {
    const timeline: Timeline = { activities: [], agents: new Set() };
    for (const file of files) {
      const { project, parent } = placeOf(file);
      const chat = newChat();
      const mark = file === files[0] ? humanMarker(timeline) : undefined;
      readChat(file, {}, chat, mark && from);
      const agentId = parent ? (chat.sessionId ?? '') : '';
      timeline.agents.add(agentId);
      for (const message of chat.messages.values()) {
        timeline.activities.push(...activitiesOf(message, agentId, project));
        mark?.(message.offset);
      }
    }
    timeline.activities.sort((a, b) => a.at - b.at);
    return timeline;
  },

  read(file, modifiedAt, from) {
    const problems: Problems = from?.problems ?? {};
    const chat = (from?.reader as Chat | undefined) ?? newChat();
    const offset = readChat(file, problems, chat, from?.offset);
    const { sessionId = basename(file).replace(CHAT, ''), messages } = chat;
    const { project, parent } = placeOf(file);
    const thread = parent ? newThread('worker', parent, sessionId, 1) : newThread('main', sessionId);
    thread.project = project;
    thread.since = chat.since;

    let at = modifiedAt;
    const times = new Map<string, number>();
    for (const [id, message] of messages) {
      at = Date.parse(message.timestamp ?? '') || at;
      times.set(id, at);
      const by = message.tokens ? { ...responseOf({ ...message, model: text(message.model) }), at } : undefined;
      if (by) thread.responses.push(by);
      for (const call of Array.isArray(message.toolCalls) ? message.toolCalls : []) {
        const name = text(call?.name);
        if (!name) continue;
        const command = name === SHELL_TOOL ? text(call.args?.command) : undefined;
        thread.tools.push({ name, at, by, outputBytes: loggedBytes(resultOf(call)), command });
        if (call.agentId || AGENT_TOOLS.includes(name))
          thread.calls.push(callOf(call, at, by, `${dirname(file)}/${sessionId}`));
      }
    }
    const forgetBefore = (since: number): Chat => {
      for (const [id, time] of times) if (time < since) messages.delete(id);
      return { ...chat, since };
    };
    return { threads: [thread], problems, paused: pausedAt(offset, forgetBefore) };
  },
};
