// A verdict is owed to the controller until it has been told. Telling is one transaction, so it is told once.
import { familyOf, isModel } from '../../core/policy/ladder.js';
import { describeProblems } from '../../core/report/instructions.js';
import { clip, listSome, number } from '../../core/text.js';
import type { Judgement } from '../../core/verdict/judge.js';
import { describeWeakening } from '../../core/verdict/weakened.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import { amendAttempt } from '../lifecycle.js';
import { continueBlock } from './call.js';
import { attemptsIn, type Conversation, latestAttempt, UNTOLD, type WorkerIds } from './conversation.js';
import { roleToContinue, whyNotSentUp } from './next-call.js';
import { nextRung } from './rungs.js';
import { rungName } from './screen.js';

export interface Delivery extends WorkerIds {
  /** The text that the host gave the controller, where it is known. */
  delivered?: string;
  /** What the controller must hear of a worker that has no verdict. */
  note?: string;
}

/** An event that can put text before an agent. */
export interface Occasion {
  /** Null for the main agent. */
  listener: string | null;
  /** The workers whose results it brings. */
  deliveries?: readonly Delivery[];
  /** A verdict that is better told at an event that is sure to come. */
  canWait?(attempt: AttemptRow): boolean;
}

/** Claude Code moves added context of over 10,000 characters to a file. */
const RECOVERED_CHARACTERS = 6000;
const SHOWN = 10;

/** What the listener is owed, which the person is shown too. Null when all is well. */
export async function tellVerdicts(
  context: Context,
  conversation: Conversation,
  occasion: Occasion,
): Promise<string | null> {
  const { ledger } = context;
  const arrived = (occasion.deliveries ?? []).flatMap(({ delivered, ...ids }) => {
    const attempt = latestAttempt(ledger, conversation.session, ids);
    return attempt?.judgement ? [{ attempt, delivered }] : [];
  });
  const owed = (): AttemptRow[] =>
    owedTo(
      context,
      conversation,
      occasion,
      arrived.map(({ attempt }) => attempt.dispatchId),
    );
  // Loaded first: once a verdict counts as told, nothing may fail before it is handed over.
  const isNews = (attempt: AttemptRow): boolean => linesFor(context, conversation, attempt).length > 0;
  const screen = owed().some(isNews) ? await import('./verdict-line.js') : null;

  const lines = ledger.transaction(() =>
    owed().flatMap((attempt) => {
      const told = linesFor(context, conversation, attempt);
      amendAttempt(ledger, attempt.id, { told: true });
      if (told.length > 0) screen?.showVerdict(context, conversation, attempt);
      // The worker has heard of a send-back, and the controller needs only its outcome.
      return attempt.next === 'send-back' ? [] : told;
    }),
  );
  // After an escalation of Waybill's own, the first worker's call returns the last worker's report.
  const lastWords = arrived.filter(({ attempt }) => attemptsOf(ledger, attempt.dispatchId).at(-1)?.id === attempt.id);
  lines.push(...lastWords.flatMap(({ attempt, delivered }) => recoveredLines(attempt, delivered)));
  return lines.length > 0 && context.inForce.policy.mode === 'enforce' ? lines.join('\n') : null;
}

/** The verdicts on the listener's own workers. The main agent also hears those that a finished worker never did. */
function owedTo(
  { ledger }: Context,
  { session }: Conversation,
  { listener, canWait }: Occasion,
  arrived: readonly string[],
): AttemptRow[] {
  return attemptsIn(ledger, session, UNTOLD).filter((attempt) => {
    if (arrived.includes(attempt.dispatchId)) return true;
    if (attempt.next !== 'send-back' && canWait?.(attempt)) return false;
    const agentId = dispatches.get(ledger, attempt.dispatchId)?.parentAgent ?? null;
    return agentId === listener || (listener === null && latestAttempt(ledger, session, { agentId })?.endedAt != null);
  });
}

function linesFor(context: Context, conversation: Conversation, attempt: AttemptRow): string[] {
  const dispatch = dispatches.get(context.ledger, attempt.dispatchId) as DispatchRow;
  const judgement = attempt.judgement as Judgement;
  const { verdict, reason, citations, questions, notes, weakened = [] } = judgement;
  const hasContract = wasHeldToContract(dispatch);
  const details = [
    ...(hasContract || judgement.ran.some(({ failed }) => failed > 0) ? problemLines(judgement) : []),
    ...(!hasContract && weakened.length > 0
      ? [`Its change has these. Keep only what you meant:\n${bullets(weakened.map(describeWeakening))}`]
      : []),
    ...(citations.length > 0 ? [`Do not rely on these citations:\n${bullets(citations)}`] : []),
    ...(questions.length > 0 ? [`The worker asks:\n${bullets(questions, 30)}`] : []),
    ...notes.map((note) => `Note: ${note}.`),
    ...(conversation.isOwnCall?.(attempt.callId) ? [sentUpLine(attempt)] : []),
    ...modelLines(attempt, dispatch),
    ...effortLines(attempt),
  ];
  const quiet = !hasContract && verdict === 'unverified';
  if (quiet && details.length === 0) return [];
  const name = `Waybill: dispatch ${dispatch.id}${dispatch.description ? ` (${clip(dispatch.description, 60)})` : ''}`;
  const next = hasContract ? nextLines(context, conversation, attempt, dispatch) : resendLines(attempt, dispatch);
  return [quiet ? `${name}:` : `${name} is ${verdict}: ${reason}.`, ...details, ...next];
}

function wasHeldToContract({ class: workClass, verdict, mode }: DispatchRow): boolean {
  return workClass === 'mechanical' && verdict !== 'denied' && mode === 'enforce';
}

function bullets(lines: readonly string[], most = SHOWN): string {
  const more = lines.length > most ? [`and ${number(lines.length - most)} more, in \`waybill log\``] : [];
  return [...lines.slice(0, most), ...more].map((line) => `- ${clip(line, 300)}`).join('\n');
}

function problemLines({ problems, verdict }: Judgement): string[] {
  const items = problems.flatMap(({ item }) => item ?? []);
  const whole = verdict === 'blocked' ? [] : problems.filter(({ item }) => item === null).slice(0, 3);
  return [
    ...(items.length > 0 ? [`Not done: ${listSome(items, SHOWN)}.`] : []),
    ...(whole.length > 0 ? [describeProblems(whole)] : []),
  ];
}

function sentUpLine({ worker, modelChosen }: AttemptRow): string {
  return `Note: its first worker failed, and Waybill sent what was left up to ${worker ?? modelChosen}. No other result will come.`;
}

function modelLines({ modelChosen, modelRan, reason }: AttemptRow, dispatch: DispatchRow): string[] {
  const gateChose = dispatch.mode === 'enforce' && (reason === 'escalation' || modelChosen !== dispatch.modelAsked);
  if (!gateChose || !modelChosen || !modelRan || isModel(modelRan, modelChosen)) return [];
  // An alias that the user has mapped to another vendor's model is honoured, though no name shows it.
  if (familyOf(modelChosen) && !familyOf(modelRan)) return [];
  return [
    `Note: the gate chose ${modelChosen}, and the host ran ${modelRan}. A setting overrides the model; \`waybill doctor\` looks for it.`,
  ];
}

function effortLines({ effortChosen: chosen, effortRan: ran }: AttemptRow): string[] {
  if (!chosen || !ran || chosen === ran) return [];
  return [`Note: the gate chose ${chosen} effort, and the host ran ${ran}. A setting or the model overrides it.`];
}

/** The worker's log can hold more than the host passed on. A host that cuts a long answer on purpose says where the rest is. */
function recoveredLines({ report, ending, dispatchId }: AttemptRow, delivered: string | undefined): string[] {
  const size = (text: string): number => text.replace(/[^\p{L}\p{N}]+/gu, '').length;
  if (delivered === undefined || !report || ending?.kind !== 'whole' || size(delivered) >= size(report) * 0.9)
    return [];
  if (report.length > RECOVERED_CHARACTERS)
    return [`Waybill: the answer above is not whole. \`waybill log ${dispatchId} --report\` prints all of it.`];
  return [`Waybill: the answer above is not whole. This is the worker's own text, from its log:\n${report}`];
}

function nextLines(context: Context, conversation: Conversation, attempt: AttemptRow, dispatch: DispatchRow): string[] {
  const { id, gaps } = dispatch;
  const role = roleToContinue(dispatch);
  const agent = role === dispatch.role ? `${role ?? 'the same agent'} again` : role;
  const ownCall = conversation.callToContinue?.(id);
  const call = ownCall ?? `call ${agent} with this as its prompt:\n${continueBlock(id)}`;
  const above = nextRung(context, conversation, attempt);
  const passed =
    attempt.ending?.kind === 'blocked' && attempt.ending.unfit
      ? `${attempt.worker ?? attempt.modelRan} is passed over. `
      : '';
  const refusal = attempt.next === 'escalate' && whyNotSentUp(dispatch, attempt);
  if (refusal)
    return [`Waybill tried to send it up, and was refused: ${refusal}. Only if that no longer holds, ${call}`];
  if (attempt.next === 'escalate')
    return [`${passed}To send what is left up to ${rungName(above.worker ?? 'the next rung')}, ${call}`];
  if (attempt.next === 'person') {
    const why =
      gaps.findLast((gap) => gap.startsWith('stopped by')) ?? `${'why' in above ? above.why : 'no rung took it'}.`;
    return [`It waits for a person: ${why} Do not send it again; tell the user, who can read \`waybill log ${id}\`.`];
  }
  const answer = `put any answer ${ownCall ? 'in the message' : 'after the block'}`;
  return attempt.verdict === 'blocked' ? [`Once that is settled (${answer}), ${call}`] : [];
}

/** Work with no contract is never escalated, but the gate need not choose the same model twice. */
function resendLines({ ending, worker, modelChosen }: AttemptRow, { modelAsked }: DispatchRow): string[] {
  const gateErred = ending?.kind === 'blocked' && ending.unfit && modelChosen !== modelAsked;
  return gateErred ? [`If you send it again, ${worker} is passed over.`] : [];
}
