import { familyOf, isModel, rungAbove, standingOf } from '../../core/policy/ladder.js';
import { describeProblems } from '../../core/report/instructions.js';
import { clip, listSome, number } from '../../core/text.js';
import type { Judgement } from '../../core/verdict/judge.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { attempts } from '../../ledger/writable.js';
import type { Context } from '../context.js';
import { attemptsIn, type Conversation, latestAttempt, type WorkerIds } from './conversation.js';

export interface Delivery extends WorkerIds {
  /** The text that the host gave the controller, where it is known. */
  delivered?: string;
}

/** Claude Code moves added context of over 10,000 characters to a file. */
const RECOVERED_CHARACTERS = 6000;
const SHOWN = 10;

/** What the controller is to read beside these workers' results, each verdict once. Null when all is well. */
export function verdictsFor(
  context: Context,
  conversation: Conversation,
  deliveries: readonly Delivery[],
): string | null {
  const { ledger } = context;
  if (context.inForce.policy.mode === 'observe') return null;
  const tell = (attempt: AttemptRow | undefined, delivered?: string): string[] => {
    if (!attempt?.judgement || attempt.told || attempt.next === 'send-back') return [];
    attempts.update(ledger, attempt.id, { told: true });
    return linesFor(context, conversation, attempt, delivered);
  };
  const lines = ledger.transaction(() => [
    ...deliveries.flatMap((delivery) =>
      tell(latestAttempt(ledger, conversation.session, delivery), delivery.delivered),
    ),
    ...attemptsIn(ledger, conversation.session, "NOT told AND judgement ->> 'checkedAgain'").flatMap((attempt) =>
      tell(attempt),
    ),
  ]);
  return lines.length > 0 ? lines.join('\n') : null;
}

function linesFor(
  context: Context,
  conversation: Conversation,
  attempt: AttemptRow,
  delivered: string | undefined,
): string[] {
  const dispatch = dispatches.get(context.ledger, attempt.dispatchId) as DispatchRow;
  const judgement = attempt.judgement as Judgement;
  const { verdict, reason, citations, questions, notes } = judgement;
  const hasContract = dispatch.class === 'mechanical' && dispatch.verdict !== 'denied' && conversation.verifies;
  const details = [
    ...(hasContract ? problemLines(judgement) : []),
    ...(citations.length > 0 ? [`Do not rely on these citations:\n${bullets(citations)}`] : []),
    ...(questions.length > 0 ? [`The worker asks:\n${bullets(questions, 30)}`] : []),
    ...notes.map((note) => `Note: ${note}.`),
    ...modelLines(attempt, dispatch),
    ...recoveredLines(attempt, delivered),
  ];
  const quiet = !hasContract && verdict === 'unverified';
  if (quiet && details.length === 0) return [];
  const name = `Waybill: dispatch ${dispatch.id}${dispatch.description ? ` (${clip(dispatch.description, 60)})` : ''}`;
  const next = hasContract ? nextLines(context, conversation, attempt, dispatch) : [];
  return [quiet ? `${name}:` : `${name} is ${verdict}: ${reason}.`, ...details, ...next];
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

function modelLines({ modelChosen, modelRan, reason }: AttemptRow, dispatch: DispatchRow): string[] {
  const gateChose = reason === 'escalation' || modelChosen !== dispatch.modelAsked;
  if (!gateChose || !modelChosen || !modelRan || isModel(modelRan, modelChosen)) return [];
  // An alias that the user has mapped to another vendor's model is honoured, though no name shows it.
  if (familyOf(modelChosen) && !familyOf(modelRan)) return [];
  return [
    `Note: the gate chose ${modelChosen}, and the host ran ${modelRan}. A setting or a fork overrides the model; \`waybill doctor\` looks for it.`,
  ];
}

/** The worker's log can hold more than the host passed on. A host that cuts a long answer on purpose says where the rest is. */
function recoveredLines({ report, ending, dispatchId }: AttemptRow, delivered: string | undefined): string[] {
  const size = (text: string): number => text.replace(/[^\p{L}\p{N}]+/gu, '').length;
  if (delivered === undefined || !report || ending?.kind !== 'whole' || size(delivered) >= size(report) * 0.9)
    return [];
  if (report.length > RECOVERED_CHARACTERS)
    return [`The answer above is not whole. \`waybill log ${dispatchId} --report\` prints all of it.`];
  return [`The answer above is not whole. This is the worker's own text, from its log:\n${report}`];
}

function nextLines(
  { inForce: { policy } }: Context,
  { canStart }: Conversation,
  attempt: AttemptRow,
  { id, role, gaps }: DispatchRow,
): string[] {
  const call = `call ${role ?? 'the same agent'} again with this as its prompt:\n\`\`\`waybill\ncontinue: ${id}\n\`\`\``;
  if (attempt.next === 'escalate')
    return [`To send what is left up to ${rungAbove(policy, standingOf(attempt), canStart)}, ${call}`];
  if (attempt.next === 'person') {
    const why = gaps.findLast((gap) => gap.startsWith('stopped by')) ?? 'no dearer worker is left.';
    return [`It waits for a person: ${why} Do not send it again; tell the user, who can read \`waybill log ${id}\`.`];
  }
  return attempt.verdict === 'blocked' ? [`Once that is settled (put any answer after the block), ${call}`] : [];
}
