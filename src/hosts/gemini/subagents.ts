// No event names the subagent that it is about. The prompt of one with a contract ends with a mark, which its log and
// its result both carry. Any other is known by its prompt and its tool calls.
import { statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ToolLog } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import { attemptsIn, latestAttempt } from '../../dispatch/subagent/conversation.js';
import { type AttemptRow, attempts } from '../../ledger/attempts.js';
import { briefs, dispatches } from '../../ledger/dispatches.js';
import { listFolder } from '../../system/list-folder.js';
import { callOf, type Payload } from './hook-payload.js';
import { REPORT_TOOL, readWorkerLog, type WorkerLog } from './worker-log.js';

export interface Subagent {
  agentId: string;
  log: WorkerLog;
}

const MARK = /\(Waybill's reference: (\w+)\.(\d+)\)/g;
/** A file's time comes from a coarser clock than the ledger's. */
const CLOCK_SLACK_MS = 2000;

export function marked(prompt: string, { dispatchId, id }: AttemptRow): string {
  return `${prompt}\n\n(Waybill's reference: ${dispatchId}.${id})`;
}

/** The newest attempt of the call whose prompt this is. */
export function attemptMarkedIn(prompt: string, { ledger }: Context, session: string): AttemptRow | undefined {
  const [, dispatchId, id] = [...prompt.matchAll(MARK)].at(-1) ?? [];
  const first = id ? attempts.get(ledger, Number(id)) : undefined;
  return first?.dispatchId === dispatchId ? latestAttempt(ledger, session, { callId: first?.callId }) : undefined;
}

export const promptOf = ({ log }: Subagent): string => log.toolLog.shown[0] ?? '';

function writtenSince(files: readonly string[], time: number): string[] {
  return files.filter((file) => (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= time - CLOCK_SLACK_MS);
}

function logFiles({ transcript_path: transcript, session_id: session, laterId }: Payload): string[] {
  return [session, laterId].flatMap((id) => (transcript && id ? listFolder(join(dirname(transcript), id)) : []));
}

function subagentsSince(payload: Payload, time: number): Subagent[] {
  return writtenSince(logFiles(payload), time).flatMap((file) => {
    const log = readWorkerLog(file, payload.cwd);
    return log ? [{ agentId: basename(file, '.jsonl'), log }] : [];
  });
}

export function toolLogsSince(payload: Payload, time: number): ToolLog[] {
  return writtenSince([payload.transcript_path ?? '', ...logFiles(payload)], time).flatMap(
    (file) => readWorkerLog(file, payload.cwd, time)?.toolLog ?? [],
  );
}

/** The subagent that is handing in this report. Undefined when several hand in the same one at once. */
export function reporterOf(payload: Payload, since: number): Subagent | undefined {
  const reporting = subagentsSince(payload, since).filter(({ log }) =>
    log.last.toolCalls?.some(
      ({ name, args, result }) => name === REPORT_TOOL && !result && isDeepStrictEqual(args, payload.tool_input),
    ),
  );
  return reporting.length === 1 ? reporting[0] : undefined;
}

/** The attempt whose call has returned. The agent's name may be a rewritten one. */
export function returnedAttempt(payload: Payload, context: Context): AttemptRow | undefined {
  const { ledger } = context;
  const { session_id: session } = payload;
  const { role, prompt } = callOf(payload);
  const samePrompt =
    'EXISTS (SELECT 1 FROM briefs WHERE briefs.dispatchId = attempts.dispatchId AND substr(prompt, 1, 100000) = substr(?, 1, 100000))';
  const open = attemptsIn(ledger, session, `endedAt IS NULL AND ${samePrompt}`, prompt ?? '');
  const standing = ({ dispatchId }: AttemptRow): 'moved' | 'same' | 'other' => {
    const row = dispatches.get(ledger, dispatchId);
    if (row?.mode === 'enforce' && (row.modelChosen !== row.modelAsked || row.effortChosen)) return 'moved';
    return row?.role === role ? 'same' : 'other';
  };
  return (
    open.find((attempt) => standing(attempt) === 'same') ??
    open.find((attempt) => standing(attempt) === 'moved') ??
    attemptMarkedIn(prompt ?? '', context, session)
  );
}

/** An attempt's subagent. Undefined when its log can't be told from another's. */
export function subagentOf(payload: Payload, context: Context, attempt: AttemptRow): Subagent | undefined {
  const { ledger } = context;
  const { session_id: session } = payload;
  const recent = subagentsSince(payload, dispatches.get(ledger, attempt.dispatchId)?.startedAt ?? 0);
  if (attempt.agentId) return recent.find(({ agentId }) => agentId === attempt.agentId);
  const brief = briefs.get(ledger, attempt.dispatchId);
  if (brief?.frozen)
    return recent.find((each) => attemptMarkedIn(promptOf(each), context, session)?.callId === attempt.callId);

  const prompt = brief?.prompt?.slice(0, 100_000).trim() ?? '';
  const alike = recent.filter(
    (each) => promptOf(each).includes(prompt) && !latestAttempt(ledger, session, { agentId: each.agentId }),
  );
  const activity = payload.tool_response?.returnDisplay?.recentActivity?.map(({ id }) => id) ?? [];
  const byCalls = alike.find(({ log }) => log.latestCalls.some(({ id }) => activity.includes(id)));
  return byCalls ?? (alike.length === 1 ? alike[0] : undefined);
}
