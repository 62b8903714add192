// The line that a person reads of a judged attempt. The price list is slow to load, so the hook loads this apart.
import { clip, count, dollars, number } from '../../core/text.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { summarize } from '../../core/verdict/weakened.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { dispatchCost, type Prices } from '../../ledger/costs.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { loadPrices } from '../../ledger/prices/prices.js';
import type { Context } from '../context.js';
import { frozenOf } from '../same-work.js';
import { type Conversation, HELD_DISPATCHES } from './conversation.js';
import { whyNotSentUp } from './next-call.js';
import { nextRung } from './rungs.js';
import { rungName, shortName, show } from './screen.js';

/** Such as `refuted on haiku, 2 of 3 files not done ($0.02). Going up to sonnet.` */
export function showVerdict(context: Context, conversation: Conversation, attempt: AttemptRow): void {
  const dispatch = dispatches.get(context.ledger, attempt.dispatchId) as DispatchRow;
  const refusal = attempt.next === 'escalate' && whyNotSentUp(dispatch, attempt);
  // The verdict itself was shown before Waybill made its call.
  if (refusal) {
    show(context, 'problem', `not sent up, and left to the controller: ${refusal}.`);
    return;
  }
  const judgement = attempt.judgement as Judgement;
  const { verdict, alarms = [], weakened = [] } = judgement;
  const isNoted = verdict !== 'unverified' && weakened.length > 0 && !weakened.some(({ refutes }) => refutes);
  const notes = isNoted ? [`its change has ${summarize(weakened)}`, ...alarms] : alarms;
  const effort = attempt.effortChosen ? ` at ${attempt.effortRan ?? attempt.effortChosen} effort` : '';
  const model = shortName(attempt.modelRan ?? attempt.modelChosen) + effort;
  const observed = context.inForce.policy.mode === 'observe' ? 'observing only, would tell the controller: ' : '';
  const finding = `${verdict} on ${model}, ${whatWasFound(context, attempt, judgement)} (${costSoFar(context, attempt)}).`;
  const line = [
    `${observed}${finding}`,
    whatFollows(context, conversation, attempt),
    ...notes.map((alarm) => `Note: ${alarm}.`),
    hadCompany(context, conversation, dispatch) && `[${clip(dispatch.description || dispatch.id, 40)}]`,
  ]
    .filter(Boolean)
    .join(' ');
  // Nothing else tells the person that work has stopped for them.
  if (attempt.next === 'person') context.tellUser(line);
  else show(context, verdict === 'accepted' && notes.length === 0 ? 'step' : 'problem', line);
}

function whatWasFound({ ledger }: Context, attempt: AttemptRow, judgement: Judgement): string {
  const { verdict, reason, problems, ran, citations, weakened = [] } = judgement;
  if (verdict === 'refuted' && weakened.some(({ refutes }) => refutes)) return clip(reason, 160);
  if (verdict === 'unverified' && weakened.length > 0) return `its change has ${summarize(weakened)}`;
  if (verdict === 'unverified' && citations.length > 0) return `${count(citations.length, 'citation')} can't be true`;
  const { items = [], fileItems = [] } = frozenOf(ledger, attempt.dispatchId) ?? {};
  const all = count(items.length, fileItems.length > 0 ? 'file' : 'item');
  if (verdict === 'accepted') {
    if (items.length > 0) return `${all} done`;
    return ran.length > 1 ? 'the check and the guard pass' : 'the check passes';
  }
  const undone = new Set(problems.flatMap(({ item }) => item ?? [])).size;
  if (verdict === 'refuted' && undone > 0 && judgement.violations.length === 0)
    return `${number(undone)} of ${all} not done`;
  return clip(reason.replace(/\s+/g, ' '), 120);
}

/** What the dispatch had cost by the end of this attempt. */
function costSoFar({ ledger }: Context, { dispatchId, id }: AttemptRow): string {
  const cost = dispatchCost(ledger, pricesIn(ledger.home), dispatchId);
  const own = [...cost.attempts].filter(([attemptId]) => attemptId <= id).map(([, each]) => each);
  const usd = own.reduce((sum, { pricedUsd }) => sum + pricedUsd, 0);
  const amount = usd >= 0.01 ? `$${usd.toFixed(2)}` : dollars(usd);
  if (cost.costUsd === null && own.some(({ costUsd }) => costUsd === null))
    return usd > 0 ? `at least ${amount}` : 'cost unknown';
  return amount;
}

/** A broken price file is for `doctor` to name. It must not hold up a verdict. */
function pricesIn(home: string): Prices {
  try {
    return loadPrices(home);
  } catch {
    return () => null;
  }
}

function whatFollows(context: Context, conversation: Conversation, attempt: AttemptRow): string {
  const { next, dispatchId } = attempt;
  if (next === 'send-back') return 'Sent back once.';
  if (next === 'person')
    return `It waits for you: \`waybill log ${dispatchId}\`, then \`waybill resolve ${dispatchId}\`.`;
  const above = next === 'escalate' && nextRung(context, conversation, attempt).worker;
  return above ? `Going up to ${rungName(above)}.` : '';
}

/** A line needs its dispatch's name only when another was under way beside it. */
function hadCompany({ ledger }: Context, { session }: Conversation, { id, startedAt }: DispatchRow): boolean {
  const beside = `id IN (${HELD_DISPATCHES}) AND id != ? AND verdict != 'denied' AND coalesce(endedAt >= ?, 1) LIMIT 1`;
  return dispatches.where(ledger, beside, session, id, startedAt).length > 0;
}
