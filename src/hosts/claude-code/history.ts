import { existsSync, readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { userHome } from '../../system/home.js';
import {
  filesUnder,
  folderLister,
  type HostHistory,
  type ListFolder,
  type LoggedThread,
  newThread,
  type Problems,
  pausedAt,
  readRecords,
  text,
} from '../history.js';
import { readConversation } from './activity.js';
import type { LogRecord } from './records.js';
import { TranscriptSkimmer } from './skim.js';
import { Transcript } from './transcript.js';

const AGENT_FILE = /^agent-(.+)\.jsonl$/;
const SIDE_AGENT = /^a(compact|side_question|prompt_suggestion)-/;

const agentOf = (file: string): string | undefined => AGENT_FILE.exec(basename(file))?.[1];

function workerFiles(sessionFolder: string, list: ListFolder): string[] {
  return filesUnder(`${sessionFolder}/subagents`, AGENT_FILE, list);
}

function metaOf(file: string): { toolUseId?: unknown; spawnDepth?: unknown } {
  const meta = file.replace(/\.jsonl$/, '.meta.json');
  // Versions before 2.1.139 write none.
  if (!existsSync(meta)) return {};
  try {
    return JSON.parse(readFileSync(meta, 'utf8')) ?? {};
  } catch {
    // The parent's log names the worker too.
    return {};
  }
}

/** The workers that the last main log named. Theirs are read next, and the file beside each would say nothing new. */
let named = { folder: '', agentIds: new Set<string | undefined>() };

function threadOf(file: string): LoggedThread {
  const agentId = agentOf(file);
  if (!agentId) return newThread('main', basename(file, '.jsonl'), '', 0);
  // In 2.0 a worker's file lies beside its parent's, and only its lines name the session.
  const [, session = '', workflow] = /(?:^|\/)([^/]+)\/subagents\/(workflows\/.+\/)?[^/]+$/.exec(file) ?? [];
  const { toolUseId, spawnDepth } = file.startsWith(named.folder) && named.agentIds.has(agentId) ? {} : metaOf(file);
  const kind = workflow ? 'workflow' : SIDE_AGENT.test(agentId) ? 'side' : 'worker';
  const thread = newThread(kind, session, agentId, Number(spawnDepth) || 1);
  thread.callId = text(toolUseId);
  return thread;
}

export const claudeCodeHistory: HostHistory = {
  folders(env) {
    const named = (env.CLAUDE_CONFIG_DIR ?? '').split(',').filter((folder) => folder.trim());
    const home = userHome(env);
    const usual = [join(home, '.claude'), join(env.XDG_CONFIG_HOME || join(home, '.config'), 'claude')];
    return (named.length > 0 ? named : usual).map((folder) => resolve(folder.trim(), 'projects'));
  },

  find: (folder, list) =>
    list(folder).flatMap(({ name }) => {
      const project = `${folder}/${name}`;
      const sessions = new Map<string, string[]>();
      for (const entry of list(project)) {
        const session = entry.name.replace(/\.jsonl$/, '');
        const path = `${project}/${entry.name}`;
        const known = sessions.get(session) ?? [];
        sessions.set(session, session === entry.name ? [...known, ...workerFiles(path, list)] : [path, ...known]);
      }
      return [...sessions.values()].filter((files) => files.length > 0);
    }),

  timeline: readConversation,

  conversationOf: (file, list) => [file, ...workerFiles(file.replace(/\.jsonl$/, ''), list)],

  read(file, modifiedAt, from) {
    const problems: Problems = from?.problems ?? {};
    let workers: Set<string | undefined> | undefined;
    const transcript = new Transcript(threadOf(file), problems, modifiedAt, (agentId) => {
      workers ??= new Set(workerFiles(file.replace(/\.jsonl$/, ''), folderLister()).map(agentOf));
      return workers.has(agentId);
    });
    if (from) transcript.restore(from.reader as Transcript);
    const options = { skimmer: new TranscriptSkimmer(transcript), from: from?.offset };
    const offset = readRecords<LogRecord>(file, problems, (record) => transcript.add(record), options);
    const threads = transcript.finish();
    const { kind, calls } = transcript.own.thread;
    if (kind === 'main') {
      const started = calls.filter(({ resumes }) => !resumes).map(({ agentId }) => agentId);
      named = { folder: file.replace(/\.jsonl$/, '/'), agentIds: new Set(started) };
    }
    return {
      threads,
      problems,
      paused: pausedAt(offset, (since) => transcript.forgetBefore(since)),
    };
  },
};
