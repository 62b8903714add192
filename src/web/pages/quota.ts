import { basename } from 'node:path';
import { groupsOf } from '../../core/groups.js';
import type { QuotaSeries } from '../../insight/quota-history.js';
import { address } from '../address.js';
import { hostTitle } from '../filter-bar.js';
import { type Content, card, chart, table, time } from '../parts.js';

const WINDOWS: Record<string, string> = { five_hour: 'Five hours', seven_day: 'Seven days' };
const nameOf = ({ window }: QuotaSeries): string => WINDOWS[window] ?? window.replaceAll('_', ' ');

/** One for each account. */
export function quotaCards(history: readonly QuotaSeries[]): Content {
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
      ],
      { note: 'As the host gave it, for the whole account: every project and machine counts.' },
    );
  });
}
