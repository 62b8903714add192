import type { Contract } from '../contract/schema.js';
import { clipMiddle, count, listSome } from '../text.js';
import type { Problem } from '../verdict/findings.js';
import type { Judgement } from '../verdict/judge.js';
import { END_MARKER } from './answer-table.js';

const FORM = `| item | status | files | verified | questions |
|---|---|---|---|---|
| <item> | done, failed or blocked | <files changed> | <a command that you ran, and its exit code> | <only if you need a decision> |
${END_MARKER}`;

/** Failures shown with their output. The rest are named only. */
const OUTPUTS_SHOWN = 5;

/** An item on a line of its own. Only a name that would break the line is quoted. */
function listed(item: string): string {
  return /[\r\n]|^\s|\s$/.test(item) ? JSON.stringify(item) : item;
}

/** What a worker is told after its brief: its items, what must not change, and the form of its report. */
export function workerInstructions(
  contract: Contract,
  items: readonly string[],
  protectedPaths: readonly string[] = [],
): string {
  const offLimits = [...(contract.protect ?? []), ...protectedPaths];
  return [
    items.length > 0 && `Your ${count(items.length, 'item')}:\n${items.map((item) => `- ${listed(item)}`).join('\n')}`,
    contract.scope &&
      (contract.scope.length === 0 ? 'Change no file.' : `Change nothing outside: ${contract.scope.join(', ')}.`),
    offLimits.length > 0 && `Do not change: ${listSome(offLimits, 20)}.`,
    contract.scope?.length !== 0 &&
      `Remove, skip or weaken no test, silence no checker, empty no file, and revert no one else's changes${contract.permit?.length ? `, except as permitted: ${contract.permit.join(', ')}` : ', unless the check asks for it'}.`,
    'Waybill checks the work itself when you stop, so claim only what is true.',
    items.length > 0
      ? `End your last message with this table, one row for each item:\n${FORM}`
      : "Answer in the form that the brief asks for. If you can't go on without a decision, end with a line `BLOCKED: <your question>`.",
  ]
    .filter(Boolean)
    .join('\n');
}

export function describeProblems(problems: readonly Problem[]): string {
  let shown = 0;
  return problems
    .map(({ item, text, output }) => {
      const line = `- ${item === null ? '' : `${listed(item)}: `}${text}`;
      if (!output || (item !== null && shown++ >= OUTPUTS_SHOWN)) return line;
      return `${line}\n${clipMiddle(output, item === null ? 2000 : 400).replace(/^/gm, '    ')}`;
    })
    .join('\n');
}

function checkLine({ ran, problems }: Judgement): string | false {
  const check = ran.find(({ kind }) => kind === 'check');
  return check !== undefined && problems.some(({ item }) => item !== null) && `The check is \`${check.command}\`.`;
}

/** The one send-back: every gap at once. Only a worker's last message is delivered, so it asks for the whole report. */
export function sendBackMessage(judgement: Judgement, hasItems: boolean): string {
  return [
    `Waybill did not accept this work: ${judgement.reason}. You have one more turn.`,
    checkLine(judgement),
    describeProblems(judgement.problems),
    hasItems
      ? `Put these right and leave the rest alone. Then send the whole report again, with a short row for every item that you were given:\n${FORM}`
      : 'Put this right, then send your whole answer again.',
  ]
    .filter(Boolean)
    .join('\n');
}

/** What a fresh worker is told of the attempt before it. */
export function handoverMessage(judgement: Judgement): string {
  return [
    `An earlier attempt at this work was not accepted: ${judgement.reason}.`,
    checkLine(judgement),
    describeProblems(judgement.problems),
  ]
    .filter(Boolean)
    .join('\n');
}
