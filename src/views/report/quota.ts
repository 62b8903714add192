import { basename } from 'node:path';
import { groupsOf } from '../../core/groups.js';
import { HOST_FACTS } from '../../core/hosts.js';
import { clip, dollars } from '../../core/text.js';
import type { QuotaPeriod } from '../../insight/report/quota-figures.js';
import type { Report } from '../../insight/report/report.js';
import { type Block, table } from '../document.js';

const TITLES = ['Reset', 'Top project', 'Used', 'Controllers', 'Subagents', 'Workers'];

/** The periods of each window, under its name. The account is named only where a host has several. */
function byWindow(quota: readonly QuotaPeriod[]): [string, QuotaPeriod[]][] {
  const nameOf = ({ host, account, window }: QuotaPeriod): string => {
    const isOneOfSeveral = quota.some((other) => other.host === host && other.account !== account);
    return `${HOST_FACTS[host].title}${isOneOfSeveral ? ` (${account})` : ''} ${window.replaceAll('_', '-')}`;
  };
  return [...groupsOf(quota, nameOf)];
}

export function quotaBlocks({ quota, scope }: Report): Block[] {
  const clock = new Intl.DateTimeFormat('sv', { timeZone: scope.timezone, dateStyle: 'short', timeStyle: 'short' });
  const rowOf = (period: QuotaPeriod): string[] => [
    clock.format(new Date(period.resetsAt)).slice('2026-'.length),
    clip(basename(period.topProject ?? '-'), 16),
    `${period.usedPercent}%`,
    ...[period.controllersUsd, period.subagentsUsd, period.workersUsd].map((usd) => {
      if (period.partial) return usd > 0 ? `${dollars(usd)}+` : 'unknown';
      return usd > 0 ? dollars(usd) : '-';
    }),
  ];
  return [
    ...byWindow(quota).flatMap(([name, periods]) => [`${name} window:`, ...table(TITLES, periods.map(rowOf), 2)]),
    "Used is the highest reading before each reset, for the whole account. The costs are of this machine's logs, and workers are those that Waybill started.",
  ];
}

/** The newest period of each window, such as `Codex five-hour 42%`. */
export function quotaInBrief({ quota }: Report): string[] {
  return byWindow(quota).map(([name, periods]) => `${name} ${periods.at(-1)?.usedPercent}%`);
}
