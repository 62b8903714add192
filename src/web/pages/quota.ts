import { basename } from 'node:path';
import { html } from 'hono/html';
import { groupsOf } from '../../core/groups.js';
import { dollars } from '../../core/text.js';
import type { QuotaSeries } from '../../insight/quota-history.js';
import type { QuotaPeriod } from '../../insight/report/quota-figures.js';
import { address } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import { behind, type Content, card, chart, fold, link, table, time } from '../parts.js';

const WINDOWS: Record<string, string> = { five_hour: 'Five hours', seven_day: 'Seven days' };
const nameOf = ({ window }: { window: string }): string => WINDOWS[window] ?? window.replaceAll('_', ' ');

function usesOf(periods: readonly QuotaPeriod[], id: string): Content {
  const rows = periods
    .toSorted((a, b) => b.resetsAt.localeCompare(a.resetsAt))
    .map((period) => {
      const { host, from, resetsAt, usedPercent, partial, topProject } = period;
      const during = { since: from, until: resetsAt, project: '' };
      const cost = (usd: number): string => (partial && usd === 0 ? 'unknown' : `${dollars(usd)}${partial ? '+' : ''}`);
      return [
        html`${nameOf(period)}<small>to ${time(resetsAt)}${topProject && `, most in ${basename(topProject)}`}</small>`,
        `${usedPercent}%`,
        link('bill', { ...during, host }, cost(period.controllersUsd)),
        behind({ ...during, host: period.workersUsd > 0 ? '' : host }, cost(period.subagentsUsd + period.workersUsd)),
      ];
    });
  const note = html`<p class="note">The highest reading before each reset, beside the usage in this machine’s logs.</p>`;
  return (
    rows.length > 0 && fold(id, 'What used it', [note, table(['Window', '#Used', '#Controllers', '#Workers'], rows)])
  );
}

/** One for each account. */
export function quotaCards(history: readonly QuotaSeries[], periods: readonly QuotaPeriod[]): Content {
  return [...groupsOf(history, ({ host, account }) => `${host} ${account}`).values()].map((windows) => {
    const [{ host, account }] = windows;
    const isOneOfSeveral = history.some((other) => other.host === host && other.account !== account);
    const title = `${hostTitle(host)} quota${isOneOfSeveral ? `, ${basename(account)}` : ''}`;
    const data = {
      windows: windows.map((series) => ({ name: nameOf(series), points: series.points })),
      spent: address('bill', { since: '', until: '', project: '', host }),
    };
    const rows = windows.map((series) => {
      const { usedPercent, at, resetsAt } = series.last;
      return [nameOf(series), time(at), resetsAt === null ? 'unknown' : time(resetsAt), `${usedPercent}%`];
    });
    return card(
      title,
      [
        chart('quota', data, `${title}, used over time`, windows.map(nameOf)),
        table(['Window', 'Last read', 'Its reset?', '#Used'], rows),
        usesOf(
          periods.filter((period) => period.host === host && period.account === account),
          `uses-${host}-${account}`,
        ),
      ],
      { note: 'As the host gave it, for the whole account: every project and machine counts.' },
    );
  });
}
