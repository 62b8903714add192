import * as Plot from '@observablehq/plot';
import type { ChartData } from '../chart-data.js';
import { AXIS, COLOURS, compact, date, dollars, onDays, percent } from './chart-style.js';
import { quota, turnContexts, turnCosts } from './time-charts.js';

const [FIRST, SECOND] = COLOURS;
const DAY_MS = 86_400_000;
const BASE = {
  style: { fontSize: '12px', fontFamily: 'inherit', overflow: 'visible' },
  marginTop: 12,
  marginRight: 12,
};

function shares(rows: ChartData['shares'], width: number): Plot.PlotOptions {
  const bars = rows.flatMap(({ model, share, costShare, began, paid }) => [
    { model, fill: FIRST, value: share, href: began, name: `Dispatches that began on ${model}` },
    { model, fill: SECOND, value: costShare, href: paid, name: `Dispatches that ran on ${model}` },
  ]);
  const label = (model: string): string => (model.length > 18 ? `${model.slice(0, 17)}…` : model);
  const marginLeft = Math.min(width / 2.6, 14 + 7 * Math.max(...rows.map(({ model }) => label(model).length)));
  const place = { fy: 'model', y: 'fill', href: 'href' };
  return {
    height: Math.min(rows.length * 76, Math.max(220, rows.length * 42)),
    marginLeft,
    marginRight: 44,
    marginTop: 0,
    marginBottom: 0,
    x: { axis: null },
    y: { axis: null, domain: [FIRST, SECOND], padding: 0.12 },
    fy: { ...AXIS, domain: rows.map(({ model }) => model), tickFormat: label, padding: 0.28 },
    marks: [
      Plot.barX(bars, { ...place, x: 'value', fill: 'fill', rx: 3, ariaLabel: 'name' }),
      Plot.text(bars, {
        ...place,
        x: ({ value }) => value ?? 0,
        text: ({ value }) => (value === null ? 'unknown' : value > 0 && value < 0.005 ? '<1%' : percent(value)),
        textAnchor: 'start',
        dx: 6,
        fill: 'var(--text)',
      }),
    ],
  };
}

/** By day, or by week or month where days would be too thin to see. */
function days({ days: rows, controllers, workers }: ChartData['days'], width: number): Plot.PlotOptions {
  const [first, last] = [rows[0], rows.at(-1)].map((row) => Date.parse(row?.day ?? '')) as [number, number];
  const span = (last - first) / DAY_MS + 1;
  const unit = span <= width / 6 ? 'day' : span <= width ? 'week' : 'month';
  const interval = Plot.utcInterval(unit);
  const sums = new Map<number, { at: Date; from: string; to: string; controllers: number; workers: number }>();
  for (const { day, controllerUsd, workersUsd } of rows) {
    const at = interval.floor(new Date(day));
    const sum = sums.get(+at) ?? { at, from: day, to: day, controllers: 0, workers: 0 };
    sums.set(+at, { ...sum, to: day, controllers: sum.controllers + controllerUsd, workers: sum.workers + workersUsd });
  }
  const bars = [...sums.values()].map((bar) => ({ ...bar, total: bar.controllers + bar.workers }));
  const domain = interval.range(interval.floor(new Date(Math.min(first, last - 6 * DAY_MS))), new Date(last + 1));
  const every = Math.ceil(domain.length / (width / 90));
  const name = (at: Date): string => (unit === 'month' ? at.toISOString().slice(0, 7) : date(at));
  const title = (bar: (typeof bars)[number]): string =>
    `${unit === 'week' ? 'Week of ' : ''}${name(bar.at)}\nControllers ${dollars(bar.controllers)}\nWorkers ${dollars(bar.workers)}`;
  const leadingTo = (page: string | undefined, who: string): Plot.BarYOptions => ({
    href: ({ from, to }) => onDays(page, from, to),
    ariaLabel: ({ at }) => `${who}, ${name(at)}`,
  });
  return {
    height: 220,
    marginLeft: 52,
    marginBottom: unit === 'day' ? 26 : 40,
    x: {
      ...AXIS,
      type: 'band',
      domain,
      ticks: domain.filter((_, index) => index % every === 0),
      tickFormat: name,
      padding: 0.2,
      label: unit === 'day' ? null : `a bar for each ${unit}`,
    },
    y: { ...AXIS, grid: true, ticks: 4, nice: true, tickFormat: dollars },
    marks: [
      Plot.barY(bars, { x: 'at', y1: 0, y2: 'controllers', fill: FIRST, ...leadingTo(controllers, 'Controllers') }),
      Plot.barY(bars, { x: 'at', y1: 'controllers', y2: 'total', fill: SECOND, ...leadingTo(workers, 'Workers') }),
      Plot.tip(bars, Plot.pointerX({ x: 'at', y: 'total', title, pointerEvents: 'none' })),
    ],
  };
}

function context(rows: ChartData['context']): Plot.PlotOptions {
  const points = rows
    .flatMap(({ turn, main, worker }) => [
      { turn, tokens: main, colour: FIRST },
      { turn, tokens: worker, colour: SECOND },
    ])
    .filter(({ tokens }) => tokens !== null);
  const place = { x: 'turn', y: 'tokens' };
  return {
    height: 200,
    marginLeft: 48,
    marginBottom: 40,
    x: { ...AXIS, type: 'point', label: 'turn', padding: 0.3 },
    y: { ...AXIS, grid: true, ticks: 4, zero: true, nice: true, tickFormat: compact },
    marks: [
      Plot.line(points, { ...place, stroke: 'colour', strokeWidth: 2, marker: 'circle' }),
      Plot.tip(
        points,
        Plot.pointer({ ...place, title: ({ turn, tokens }) => `Turn ${turn}: ${compact(tokens)} tokens` }),
      ),
    ],
  };
}

function saving({ estimate, low, high, tone }: ChartData['saving']): Plot.PlotOptions {
  const colour = tone === 'plain' ? 'var(--muted)' : `var(--${tone})`;
  return {
    height: 112,
    marginLeft: 20,
    marginRight: 20,
    marginTop: 22,
    marginBottom: 26,
    x: { ...AXIS, domain: [Math.min(-1, low), 1], nice: true, ticks: 5, grid: true, tickFormat: percent },
    marks: [
      Plot.ruleX([0], { stroke: 'var(--text)' }),
      Plot.text(['← costs more'], { x: () => 0, frameAnchor: 'top', textAnchor: 'end', dx: -8, dy: -18 }),
      Plot.text(['saves →'], { x: () => 0, frameAnchor: 'top', textAnchor: 'start', dx: 8, dy: -18 }),
      Plot.ruleY([0], { y: null, x1: () => low, x2: () => high, stroke: colour, strokeWidth: 12, strokeOpacity: 0.35 }),
      Plot.dotX([estimate], { r: 7, fill: colour, stroke: 'var(--card)', strokeWidth: 2 }),
      Plot.textX([estimate], {
        text: percent,
        dy: -18,
        fill: 'var(--text)',
        stroke: 'var(--card)',
        strokeWidth: 5,
        fontWeight: 600,
      }),
    ],
  };
}

const CHARTS = { shares, days, context, saving, turnContexts, turnCosts, quota };

export function drawCharts(): void {
  for (const holder of document.querySelectorAll<HTMLElement>('[data-chart]')) {
    const width = holder.clientWidth;
    const options = CHARTS[holder.dataset.chart as keyof ChartData](JSON.parse(holder.dataset.values ?? ''), width);
    holder.replaceChildren(Plot.plot({ ...BASE, width, color: { type: 'identity' }, ...options }));
  }
}
