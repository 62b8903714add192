import { count, number, oneLine } from '../core/text.js';
import { describeGap, formatFigure, headline, reasonsOf } from '../decide/describe.js';
import type { Decision } from '../decide/outcome.js';
import type { TestResult } from '../decide/self-test.js';
import { bullets, paragraphs, quoted, UNCLIPPED } from './prose.js';
import { type Column, formatTable } from './table.js';

const ROWS_SHOWN = 30;

export function formatDecision(decision: Decision, all = false): string {
  const { question, ranking, rankedBy, excluded, gaps, assumptions, id, now, ruleHash } = decision;
  const section = <Row>(
    title: string,
    rows: Row[],
    columns: Column[],
    cellsOf: (row: Row, index: number) => string[],
  ): string => {
    if (rows.length === 0) return '';
    const shown = all ? rows : rows.slice(0, ROWS_SHOWN);
    const more =
      shown.length < rows.length ? `\n… and ${number(rows.length - shown.length)} more; --all shows them.` : '';
    return `${title} (${number(rows.length)})\n${formatTable(columns, shown.map(cellsOf), UNCLIPPED)}${more}`;
  };
  const figureColumns = rankedBy.map(
    ({ id, order, type }): Column => ({
      title: `${id} (${order})`,
      align: type === 'number' || type === 'duration' ? 'right' : 'left',
    }),
  );
  return paragraphs(
    [question && oneLine(question), headline(decision)].filter(Boolean).join('\n'),
    bullets('Gaps', gaps.map(describeGap)),
    section(
      'Ranking',
      ranking,
      [{ title: '#', align: 'right' }, { title: 'key' }, ...figureColumns],
      ({ key, figures }, index) => [
        String(index + 1),
        key,
        ...rankedBy.map(({ id, type }) => formatFigure(figures[id] ?? null, type)),
      ],
    ),
    section('Excluded', excluded, [{ title: 'key' }, { title: 'rules' }], (each) => [each.key, reasonsOf(each)]),
    bullets('Assumed', assumptions),
    `As of ${formatFigure(now, 'timestamp')}, rules ${ruleHash.slice(0, 12)}.${id ? `\nRepeat it with: waybill decide --replay ${id}` : ''}`,
  );
}

export function formatNote({ note, gaps }: Decision): string {
  if (!note) return bullets('Gaps', gaps.filter(({ kind }) => kind === 'note').map(describeGap));
  return `Note from ${note.worker} (a model's comment, not part of the result)\n${quoted(note.text)}`;
}

export function formatTests(results: readonly TestResult[]): string {
  const lines = results.flatMap(({ name, passed, problems }) => [
    `${passed ? 'ok  ' : 'FAIL'}  ${oneLine(name)}`,
    ...problems.map((problem) => `      ${oneLine(problem)}`),
  ]);
  return [
    ...lines,
    `${number(results.filter(({ passed }) => passed).length)} of ${count(results.length, 'test')} passed.`,
  ].join('\n');
}
