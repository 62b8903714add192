import { count, dollars, number } from '../../core/text.js';
import { compact, costOf, percent, usageCost } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { type TableBlock, table } from '../document.js';

export function dispatchCount(amount: number): string {
  return count(amount, 'dispatch', 'dispatches');
}

export function headline({ scope, usage, dispatches, controller }: Report): string {
  const [first, last] = [usage.byDay[0]?.day, usage.byDay.at(-1)?.day];
  const days = first ? `${first === last ? first : `${first} to ${last}`} (${scope.timezone})` : '';
  const where = [days, scope.project].filter(Boolean).join(', ');
  const cost = usage.requests > 0 ? ` All usage: ${usageCost(usage)} API-equivalent` : '';
  const own =
    controller.costShare === null ? '' : `, ${percent(controller.costShare)} of it the controllers' own turns`;
  const { total, ran } = dispatches;
  const denied = total > ran.count ? ` (${number(total - ran.count)} denied)` : '';
  const handedOut = total > 0 ? `${dispatchCount(total)}${denied}, cost ${costOf(ran)}.` : 'No dispatches.';
  return `${where ? `${where}: ` : ''}${handedOut}${cost && `${cost}${own}.`}`;
}

function firstRows(rows: string[][], most: number): string[][] {
  if (rows.length <= most) return rows;
  const more = (rows[0] ?? []).map((_, index) => (index === 0 ? `and ${number(rows.length - most + 1)} more` : ''));
  return [...rows.slice(0, most - 1), more];
}

export function modelTable({ dispatches }: Report, most = Infinity): TableBlock[] {
  const rows = dispatches.byModel.map(({ model, count: began, share, costUsd, costShare }) => [
    model ?? 'not recorded',
    number(began),
    percent(share),
    dollars(costUsd),
    costShare === null ? '-' : percent(costShare),
  ]);
  return table(['Model', 'Dispatches', 'Share', 'Cost', 'Cost share'], firstRows(rows, most));
}

export function roleTable({ dispatches }: Report, most = Infinity): TableBlock[] {
  const rows = dispatches.byRoleAndClass.map((row) => [
    row.role ?? 'none',
    row.class,
    number(row.count),
    costOf(row),
    dollars(row.meanUsd),
  ]);
  return table(['Role', 'Class', 'Dispatches', 'Cost', 'Mean'], firstRows(rows, most), 2);
}

export function usageTable({ usage }: Report, most = Infinity): TableBlock[] {
  const rows = usage.byModel.map((row) => {
    const { input, output, cacheWrite5m, cacheWrite1h, cacheRead } = row.tokens;
    return [row.model, ...[input, output, cacheWrite5m + cacheWrite1h, cacheRead].map(compact), usageCost(row)];
  });
  return table(['Model', 'Input', 'Output', 'Cache write', 'Cache read', 'Cost'], firstRows(rows, most));
}

export function verdictsText({ outcomes }: Report): string {
  return outcomes.verdicts
    .map(({ verdict, count: amount }) => `${number(amount)} ${verdict ?? 'not judged'}`)
    .join(', ');
}
