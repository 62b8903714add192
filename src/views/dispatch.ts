import { stringify } from 'yaml';
import { describeProblems } from '../core/report/instructions.js';
import { clip, count, dollars, number, oneLine } from '../core/text.js';
import { describeWeakening } from '../core/verdict/weakened.js';
import type { Dispatch, DispatchDetail } from '../dispatch/describe.js';
import { localTime, shortModel, tokenLine, verdictWord } from '../insight/dispatch-text.js';
import type { WaysForward } from '../insight/ways-forward.js';
import { formatTable } from './table.js';

const LINES_SHOWN = 12;

export function formatDispatchList(listed: readonly Dispatch[], total: number): string {
  const text = ['ID', 'WHEN', 'WHAT', 'RAN ON', 'VERDICT'].map((title) => ({ title }));
  const rows = listed.map((dispatch) => {
    const last = dispatch.attempts.at(-1);
    return [
      dispatch.id,
      localTime(dispatch.startedAt).slice(5),
      dispatch.description || dispatch.role || dispatch.class,
      shortModel(last?.model.ran ?? last?.worker ?? dispatch.model.ran ?? '-'),
      wouldHave(dispatch) ?? `${verdictWord(dispatch)}${dispatch.unapplied ? '*' : ''}`,
      String(dispatch.attempts.length),
      dispatch.attempts.length === 0 ? '-' : dollars(dispatch.costUsd),
    ];
  });
  const table = formatTable([...text, { title: 'TRIES', align: 'right' }, { title: 'COST', align: 'right' }], rows);
  const part = total > listed.length ? `The newest ${number(listed.length)} of ${number(total)}. ` : '';
  const observed = listed.some(wouldHave)
    ? '"would" is what the rules would have done. Observe mode changed nothing.\n'
    : '';
  const starred = listed.some(({ unapplied }) => unapplied) ? '* Its work is not applied.\n' : '';
  return `${table}\n\n${starred}${observed}${part}Costs are API-equivalent. \`waybill log ID\` shows one.`;
}

/** What enforcing would have changed, for a dispatch that was only observed. */
function wouldHave({ mode, source, action, model, effort }: Dispatch): string | null {
  if (mode !== 'observe' || source !== 'hook') return null;
  if (action === 'deny' || action === 'ask') return `would ${action}`;
  if (action === 'offsite') return 'would go offsite';
  if (model.chosen && model.chosen !== model.asked) return `would use ${shortModel(model.chosen)}`;
  return effort.chosen && `would use ${effort.chosen} effort`;
}

export function formatWays({ unapplied, ways }: WaysForward): string {
  const width = Math.max(...ways.map(({ command }) => command.length));
  const lines = ways.map(({ command, does }) => `  ${command.padEnd(width)}  ${does}`);
  return [unapplied ?? 'What you can do:', ...lines].join('\n');
}

export function formatDispatch(dispatch: DispatchDetail, forward?: WaysForward): string {
  const { id, model, effort, action, rule, contract, resolved, attempts } = dispatch;
  const would = dispatch.mode === 'observe' ? ' (observed only)' : '';
  const asked = `${model.asked ?? 'unknown'}${model.named === false && dispatch.source !== 'run' ? ' (inherited)' : ''}`;
  const kind = [dispatch.class, dispatch.checkable && 'checkable', dispatch.items && count(dispatch.items, 'item')];
  const { tokens } = dispatch;
  const fields: [string, unknown][] = [
    ['Verdict', `${dispatch.verdict ?? 'not judged'}${dispatch.why ? `: ${dispatch.why.trimEnd()}` : ''}`],
    [
      'Next',
      dispatch.next === 'person'
        ? `it waits for you${forward ? '' : `: waybill resolve ${id} --note "..."`}`
        : dispatch.next !== 'none' && dispatch.next,
    ],
    ['Patch', !forward && dispatch.unapplied && 'not applied'],
    ['Resolved', resolved && `${localTime(resolved.at)}${resolved.note ? `: ${resolved.note}` : ''}`],
    [
      'From',
      [localTime(dispatch.startedAt), dispatch.source, dispatch.host, dispatch.role, dispatch.route]
        .filter(Boolean)
        .join(', '),
    ],
    ['Project', dispatch.project],
    ['Class', kind.filter(Boolean).join(', ')],
    ['Fault', dispatch.fault],
    [
      'Gate',
      dispatch.gated
        ? `${action}, ${rule ? `by rule ${rule}` : 'no rule matched'}${would}${dispatch.arm === 'holdout' ? ', held out' : ''}`
        : 'ungated',
    ],
    [
      'Model',
      (model.asked ?? model.chosen ?? model.ran)
        ? `asked ${asked}, chosen ${model.chosen ?? '-'}, ran ${model.ran ?? (attempts.length > 0 ? 'unknown' : '-')}`
        : 'unknown',
    ],
    [
      'Effort',
      Object.values(effort).some(Boolean) &&
        `asked ${effort.asked ?? 'unknown'}, chosen ${effort.chosen ?? '-'}, ran ${effort.ran ?? (attempts.length > 0 ? 'unknown' : '-')}`,
    ],
    [
      'Cost',
      attempts.length > 0 && `${dollars(dispatch.costUsd)}${dispatch.costUsd === null ? '' : ' API-equivalent'}`,
    ],
    // An attempt that was stopped before it began used nothing, which says nothing of the others.
    ['Tokens', tokens && (dispatch.costUsd !== null || Object.values(tokens).some(Boolean)) && tokenLine(tokens)],
    ...dispatch.gaps.map((gap): [string, unknown] => ['Gap', gap]),
  ];
  const head = fields.flatMap(([name, value]) =>
    value ? [`${name.padEnd(9)}${String(value).replaceAll('\n', `\n${' '.repeat(9)}`)}`] : [],
  );
  return [
    [`Dispatch ${id}${dispatch.description ? `: ${dispatch.description}` : ''}`, ...head].join('\n'),
    forward?.ways.length && formatWays(forward),
    contract
      ? `Contract\n${excerpt(stringify(contract, { lineWidth: 0 }), '  ')}`
      : dispatch.prompt && `Prompt\n${excerpt(dispatch.prompt, '  ')}`,
    ...attempts.map(formatAttempt),
    attempts.some(({ report }) => report) && `\`waybill log ${id} --json\` has every report and check output whole.`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function formatAttempt(attempt: DispatchDetail['attempts'][number], index: number): string {
  const { worker, model, reason, chunk, evidence, report, patch, place, endedAt } = attempt;
  const who =
    worker && model.ran && worker !== model.ran
      ? `${worker} (${model.ran})`
      : (worker ?? model.ran ?? 'an unknown model');
  const effort = attempt.effort.chosen ? ` at ${attempt.effort.ran ?? attempt.effort.chosen} effort` : '';
  const verdict = attempt.verdict ?? (endedAt ? 'not judged' : 'running');
  return [
    `Attempt ${index + 1}: ${reason}${chunk === null ? '' : `, chunk ${chunk}`}, on ${who}${effort}, cost ${dollars(attempt.costUsd)}`,
    `  ${verdict}${attempt.why ? `: ${attempt.why}` : ''}${attempt.falseDone ? '. The worker had said done.' : ''}`,
    ...(evidence?.ran ?? []).map(
      ({ kind, command, failed, error }) => `  ${kind}: ${command}  (${error ?? (failed > 0 ? 'fails' : 'passes')})`,
    ),
    excerpt(
      (evidence?.weakened ?? [])
        .map((each) => `${each.refutes ? 'Found' : 'Noted'}: ${oneLine(describeWeakening(each))}`)
        .join('\n'),
      '  ',
    ).trimEnd(),
    excerpt(describeProblems(evidence?.problems.filter(({ weakening }) => !weakening) ?? []), '  ').trimEnd(),
    ...(evidence?.questions ?? []).map((question) => `  Question: ${question}`),
    ...(evidence?.notes ?? []).map((note) => `  Note: ${note}`),
    place &&
      `  Where: ${[place.machine, place.account, place.baseUrl, place.sandboxed && 'sandboxed'].filter(Boolean).join(', ')}`,
    patch && `  Patch: ${patch}`,
    report && `  Report:\n${excerpt(report, '    ', 6)}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function excerpt(text: string, indent: string, most = LINES_SHOWN): string {
  const lines = text.trimEnd().split('\n');
  const rest = lines.length > most + 1 ? [`… ${count(lines.length - most, 'more line')}`] : [];
  return [...lines.slice(0, rest.length > 0 ? most : undefined), ...rest]
    .map((line) => indent + clip(line, 300))
    .join('\n');
}
