import { basename } from 'node:path';
import { clip, number, oneLine } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { shortName } from '../dispatch/subagent/screen.js';
import type { ListedDispatch, QuotaWindow, Status } from '../insight/status.js';

const HOSTS: Record<HostName, string> = { 'claude-code': 'Claude', codex: 'Codex', gemini: 'Gemini' };
const WINDOWS: Record<string, string> = { five_hour: '5h', seven_day: '7d' };
/** From here on, when a window resets is worth its room in the line. */
const NEARLY_SPENT = 80;
const MINUTE_MS = 60_000;

/** Such as `2 running · $0.42 today · Claude 5h 37%`. */
export function formatStatusLine(status: Status): string {
  const { running, waiting, quota } = status;
  const fullest = quota.filter((window) => quota.find((each) => accountName(each) === accountName(window)) === window);
  const parts = [
    waiting > 0 && `${number(waiting)} waiting`,
    running > 0 && `${number(running)} running`,
    `${costToday(status)} today`,
    ...fullest.map((window) => `${used(window)}${window.usedPercent >= NEARLY_SPENT ? resets(window) : ''}`),
  ];
  return oneLine(parts.filter(Boolean).join(' · '));
}

/** What runs, what waits, the last verdicts, and every window of quota. */
export function formatStatus(status: Status): string {
  const { running = [], waiting = [], judged = [] } = status.dispatches ?? {};
  const rows = (listed: ListedDispatch[], total: number, detail: (each: ListedDispatch) => string): string[] => [
    ...listed.map((each) => `${each.id}  ${nameOf(each)}: ${detail(each)}`),
    ...(total > listed.length ? [`and ${number(total - listed.length)} more`] : []),
  ];
  const sections: [string, string[]][] = [
    ['Running', rows(running, status.running, (each) => `${runsOn(each)} for ${since(each.startedAt)}`.trimStart())],
    ['Waiting for you (`waybill log ID`, then `waybill resolve ID`)', rows(waiting, status.waiting, outcome)],
    ['Last verdicts', rows(judged, 0, outcome)],
    ['Quota', status.quota.map((window) => `${used(window)}${resets(window)}, read ${since(window.readAt)} ago`)],
  ];
  const idle = status.running + status.waiting === 0 ? ' Nothing runs or waits.' : '';
  return [
    `Dispatches have cost ${costToday(status)} today, at list prices.${idle}`,
    ...sections
      .filter(([, lines]) => lines.length > 0)
      .map(([title, lines]) => [title, ...lines.map((line) => `  ${clip(line, 160)}`)].join('\n')),
  ].join('\n\n');
}

function costToday({ todayUsd, pricedUsd }: Status): string {
  const amount = `$${pricedUsd.toFixed(2)}`;
  if (todayUsd === null) return pricedUsd < 0.01 ? 'an unknown sum' : `at least ${amount}`;
  return todayUsd > 0 && todayUsd < 0.005 ? '<$0.01' : amount;
}

function accountName({ host, account, own }: QuotaWindow): string {
  return own ? HOSTS[host] : `${HOSTS[host]} (${basename(account)})`;
}

/** Rounded down, so that 100% means spent. */
function used(quota: QuotaWindow): string {
  const window = WINDOWS[quota.window] ?? quota.window.replaceAll('_', ' ');
  return oneLine(`${accountName(quota)} ${window} ${Math.floor(quota.usedPercent)}%`);
}

function resets({ resetsAt }: QuotaWindow): string {
  return resetsAt ? `, resets in ${span(Date.parse(resetsAt) - Date.now())}` : '';
}

function nameOf({ description, project }: ListedDispatch): string {
  return oneLine(`${clip(description ?? 'unnamed', 40)}${project ? ` (${basename(project)})` : ''}`);
}

function runsOn({ model }: ListedDispatch): string {
  return model ? `on ${oneLine(shortName(model))}` : '';
}

function outcome(dispatch: ListedDispatch): string {
  const { verdict, why, endedAt } = dispatch;
  const said = [verdict, runsOn(dispatch), endedAt && `${since(endedAt)} ago`].filter(Boolean).join(' ');
  return oneLine(why ? `${said}; ${why}` : said);
}

function since(time: string): string {
  return span(Date.now() - Date.parse(time));
}

function span(ms: number): string {
  if (ms < MINUTE_MS) return `${Math.max(0, Math.floor(ms / 1000))}s`;
  const minutes = Math.round(ms / MINUTE_MS);
  if (minutes < 60) return `${minutes}m`;
  const hours = Math.floor(minutes / 60);
  return hours < 24 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}
