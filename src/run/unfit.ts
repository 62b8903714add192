// Tells a model that can't take the work from a worker that can't run just now.

import type { WorkResult } from '../core/worker.js';

/** A conversation that has filled its context can take no other turn. */
export const CONTEXT_FULL = /context (window|length)|too long/i;

/** A 400, 403 or 404, as each kind of worker words it. Gemini CLI gives no status. */
const REFUSED = [
  /^(API Error\b[^:]*:|HTTP|unexpected status) 40[034]\b/,
  // Codex prints the bare body of a 400.
  /^\{\s*"error"/,
];
/** Claude Code's words for a 404, which go on to advise a flag that Waybill does not have. */
const NO_SUCH_MODEL = /^There's an issue with the selected model/;
/** Servers refuse these with the same statuses, and a dearer model is no cure for them. */
const OF_THE_ACCOUNT =
  /balance|billing|credit|quota|(rate|usage).limit|api.?key|\blog ?in\b|authenticat|oauth|revoked|expired|\(not set:/i;
/** What Waybill adds to any 403. */
const LOGIN_HINT = / \(a worker sees a key only if .*/;

export interface Unfit {
  kind: 'blocked';
  why: string;
  unfit: 'model' | 'task';
}

/** The ending of a new conversation whose first request the server turned down for its model or its size. */
export function unfitEnding({ ending, answer, responses }: WorkResult): Unfit | null {
  if (ending.kind !== 'blocked' && ending.kind !== 'cut-off') return null;
  // A program that fails can print anything, and a model that has answered is not refused.
  if (answer || responses?.length || /^it (exited|was) /.test(ending.why)) return null;
  const why = ending.why.replace(LOGIN_HINT, '');
  if (OF_THE_ACCOUNT.test(why)) return null;
  if (CONTEXT_FULL.test(why)) return { kind: 'blocked', why: 'the prompt is too long for it', unfit: 'task' };
  if (NO_SUCH_MODEL.test(why))
    return { kind: 'blocked', why: 'the server has no such model for this account (404)', unfit: 'model' };
  return REFUSED.some((form) => form.test(why)) ? { kind: 'blocked', why: ending.why, unfit: 'model' } : null;
}
