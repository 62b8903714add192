// The holdout for the window. Claude Code has one window for all of a project's conversations, so the low one is set for
// all, and those that are held out have each compaction put off until the former window. The host asks before each request.
import { setTimeout as sleep } from 'node:timers/promises';
import { number } from '../../core/text.js';
import { promptTokens } from '../../core/usage.js';
import type { Context } from '../../dispatch/context.js';
import { Notes } from '../../dispatch/controller/notes.js';
import { drawArm } from '../../dispatch/holdout.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { show } from '../../dispatch/subagent/screen.js';
import { appliedWindow } from '../../ledger/tunings.js';
import { type WindowArmRow, windowArms } from '../../ledger/window-arms.js';
import type { Environment } from '../../system/home.js';
import { visitRecords } from '../../system/json-lines.js';
import type { HookOutput } from '../hook.js';
import { logFileOf } from './agent-files.js';
import { sizeOf } from './hook-baselines.js';
import type { Payload } from './hook-payload.js';
import { type LogRecord, responsesOf } from './records.js';
import { flagValues } from './settings.js';

/** Compaction starts this far short of the window. */
const RESERVE = 33_000;
/** The host's count of what is new since the last response differs from the estimate here. */
const SLACK = 30_000;
const BYTES_PER_TOKEN = 4;
/** A model takes this much, or a million. The host ends a conversation that comes near its limit uncompacted. */
const SMALL_LIMIT = 200_000;
const HIGHEST_WINDOW = 800_000;
/** These take a million tokens on an API key. */
const LARGE_MODELS = /^claude-(opus-4-8|opus-5|sonnet-5|fable-5)/;
/** Each of these sets a window or a limit of the user's own, which no draw may overrule. */
const OVERRIDES = [
  'CLAUDE_CODE_AUTO_COMPACT_WINDOW',
  'CLAUDE_AUTOCOMPACT_PCT_OVERRIDE',
  'CLAUDE_CODE_DISABLE_1M_CONTEXT',
  'CLAUDE_CODE_MAX_CONTEXT_TOKENS',
  'CLAUDE_CODE_BLOCKING_LIMIT_OVERRIDE',
];
/** The host writes its log ten times a second, and later on a busy machine. */
const [LOG_LAG_MS, MOST_LAGS] = [300, 10];
const TAIL_BYTES = 4_000_000;

type Log = string | null | undefined;
type Line = LogRecord & {
  subtype?: string;
  provider?: string;
  credential?: string;
  attachment?: { type?: string };
};

/** An agent's context, as the end of its log shows it. */
interface Standing {
  /** The last response. */
  key: string;
  tokens: number;
  /** Its model is known to take far more. */
  isLarge: boolean;
  /** Nothing has failed or changed since that response. */
  isSettled: boolean;
}

export async function beforeCompaction(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<HookOutput | null> {
  const { ledger, inForce, env } = context;
  const { holdout, mode } = inForce.policy;
  if (payload.trigger !== 'auto' || holdout === 0 || mode === 'observe' || hasOwnWindow(env)) return null;
  const window = appliedWindow(ledger, conversation.root);
  const { session } = conversation;
  if (!window || window.former <= window.tokens || windowArms.get(ledger, session)?.arm === 'routed') return null;

  const log = payload.agent_id ? logFileOf(payload, payload.agent_id) : payload.transcript_path;
  const notes = new Notes(ledger.home, session);
  // Each reason to look again is also what a log that is one response behind would show.
  for (let lags = 0; lags < MOST_LAGS; lags++) {
    await sleep(LOG_LAG_MS);
    const standing = standingIn(log, payload.transcript_path);
    if (standing?.isLarge === false) return null;
    // Well short of the window, the cause is another: an agent's own window, or a setting that was changed since.
    if (!standing?.isSettled || standing.tokens < window.tokens - RESERVE - SLACK) continue;
    const { arm, formerTokens } = armOf(context, conversation, window);
    if (arm === 'routed' || standing.tokens >= Math.min(formerTokens, HIGHEST_WINDOW) - RESERVE) return null;
    // The host asks a second time for one request only when the API has refused it as too long.
    if (notes.claim('put off', payload.prompt_id ?? '', standing.key))
      return { decision: 'block', reason: 'Waybill holds this conversation out, to measure the window.' };
  }
  return null;
}

function hasOwnWindow(env: Environment): boolean {
  return OVERRIDES.some((name) => env[name]) || flagValues(env, '--autocompact').length > 0;
}

/** It is drawn when the conversation first reaches the window. Until then the arms do not differ. */
function armOf(
  context: Context,
  { session, root }: Conversation,
  window: { tokens: number; former: number },
): WindowArmRow {
  const { ledger } = context;
  const holdoutShare = context.inForce.policy.holdout;
  return ledger.transaction(() => {
    const drawn = windowArms.get(ledger, session);
    if (drawn) return drawn;
    const arm = drawArm(ledger, holdoutShare);
    const sizes = { windowTokens: window.tokens, formerTokens: window.former };
    const row = { session, project: root, reachedAt: Date.now(), arm, holdoutShare, ...sizes };
    windowArms.insert(ledger, row);
    if (arm === 'holdout')
      show(
        context,
        'step',
        `this conversation is held out, so it keeps the window of ${number(window.former)} tokens.`,
      );
    return row;
  });
}

function standingIn(log: Log, mainLog: Log): Standing | undefined {
  let last: { key: string; model: string; prompt: number; output: number } | undefined;
  let [newBytes, isUnsettled] = [0, false];
  const visit = (record: Line): void => {
    const { type, message } = record;
    const [response] = type === 'assistant' && message ? responsesOf(message, 0) : [];
    if (response) {
      const { key, model, context, tokens } = response;
      last = { key, model, prompt: context ?? promptTokens(tokens), output: tokens.output };
      [newBytes, isUnsettled] = [0, false];
    }
    if (type === 'user') newBytes += textBytes(message?.content);
    if (record.subtype === 'compact_boundary') last = undefined;
    // A request that has no answer may have been too long, and another model may take less.
    if (type === 'api-request' || record.isApiErrorMessage || record.attachment?.type === 'model') isUnsettled = true;
  };
  visitEnd(log, visit);
  if (!last) return undefined;
  const { key, model, prompt, output } = last;
  const isLarge = prompt > SMALL_LIMIT || (LARGE_MODELS.test(model) && isOnKey(mainLog));
  return { key, tokens: prompt + output + newBytes / BYTES_PER_TOKEN, isLarge, isSettled: !isUnsettled };
}

/** Only the main agent's log says how the conversation is paid for. */
function isOnKey(mainLog: Log): boolean {
  let route: Line | undefined;
  visitEnd(mainLog, (record) => {
    if (record.type === 'api-request-route') route = record;
  });
  return route?.credential === 'key' && ['firstParty', 'customEndpoint'].includes(route.provider ?? '');
}

function visitEnd(log: Log, visit: (record: Line) => void): void {
  visitRecords(log ?? '', visit, Math.max(0, sizeOf(log) - TAIL_BYTES));
}

/** Without images, whose bytes say nothing of their tokens. */
function textBytes(content: unknown): number {
  return JSON.stringify(content ?? '', (key, value) => (key === 'source' ? undefined : value)).length;
}
