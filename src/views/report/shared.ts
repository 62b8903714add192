import { count, dollars, number } from '../../core/text.js';
import { compact, costOf, meanOf, percent, usageCost } from '../../insight/report/figures-text.js';
import type { Report } from '../../insight/report/report.js';
import { type TableBlock, table } from '../document.js';

export function dispatchCount(amount: number): string {
  return count(amount, 'dispatch', 'dispatches');
}

/** Workers that left no log are in no total of usage, so the controllers' share of it is too high. */
function usageInBrief({ usage, controller: { costShare }, unknown: { noWorkerLog } }: Report): string {
  if (usage.requests === 0) return '';
  if (noWorkerLog === 0) {
    const own = costShare === null ? '' : `, ${percent(costShare)} of it the controllers' own turns`;
    return ` All usage: ${usageCost(usage)} API-equivalent${own}.`;
  }
  const all = ` All usage: ${usageCost(usage).replace(/\d$/, '$&+')} API-equivalent`;
  const missing = `${dispatchCount(noWorkerLog)} left no worker log`;
  if (costShare === null) return `${all}: ${missing}.`;
  return costShare === 1
    ? `${all}. The controllers' share of it is unknown: ${missing}.`
    : `${all}, at most ${percent(costShare)} of it the controllers' own turns: ${missing}.`;
}

export function headline(report: Report): string {
  const { scope, usage, dispatches } = report;
  const [first, last] = [usage.byDay[0]?.day, usage.byDay.at(-1)?.day];
  const days = first ? `${first === last ? first : `${first} to ${last}`} (${scope.timezone})` : '';
  const where = [days, scope.project].filter(Boolean).join(', ');
  const { total, ran } = dispatches;
  const denied = total > ran.count ? ` (${number(total - ran.count)} denied)` : '';
  const known = ran.costUsd !== null && ran.costed < ran.count ? ` (known for ${number(ran.costed)})` : '';
  const floor = ran.costed === 0 && ran.costUsd !== null && report.unknown.noWorkerLog === ran.count;
  const cost = `${costOf(ran)}${floor ? ' (last turns only)' : known}`;
  const handedOut = total > 0 ? `${dispatchCount(total)}${denied}, cost ${cost}.` : 'No dispatches.';
  return `${where ? `${where}: ` : ''}${handedOut}${usageInBrief(report)}`;
}

function firstRows(rows: string[][], most: number): string[][] {
  if (rows.length <= most) return rows;
  const more = (rows[0] ?? []).map((_, index) => (index === 0 ? `and ${number(rows.length - most + 1)} more` : ''));
  return [...rows.slice(0, most - 1), more];
}

export function modelTable({ dispatches }: Report, most = Infinity): TableBlock[] {
  const hasGaps = dispatches.ran.costed < dispatches.ran.count;
  const rows = dispatches.byModel.map((row) => [
    row.model ?? 'not recorded',
    number(row.count),
    percent(row.share),
    row.count > 0 ? costOf(row) : dollars(row.costUsd),
    row.costShare === null ? '-' : percent(row.costShare),
    ...(hasGaps ? [`${number(row.costed)} of ${number(row.count)}`] : []),
  ]);
  const heads = ['Model', 'Dispatches', 'Share', 'Cost', 'Cost share', ...(hasGaps ? ['Cost known'] : [])];
  return table(heads, firstRows(rows, most));
}

export function roleTable({ dispatches }: Report, most = Infinity): TableBlock[] {
  const rows = dispatches.byRoleAndClass.map((row) => [
    row.role ?? 'none',
    row.class,
    number(row.count),
    costOf(row),
    meanOf(row),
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
