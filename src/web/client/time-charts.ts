// Charts of one conversation's turns, and of a plan's quota.
import * as Plot from '@observablehq/plot';
import type { ChartData } from '../chart-data.js';
import { AXIS, COLOURS, compact, dollars, onDays } from './chart-style.js';

const PIXELS_FOR_A_BAR = 3;
/** Another machine may have used the plan in a longer silence, so no line crosses one. */
const LONGEST_SILENCE_MS = 6 * 3_600_000;

/** Both charts of a conversation have it, so that their turns line up. */
function byTurn(turns: number, width: number): Plot.PlotOptions {
  const ticks = Math.min(turns, Math.round(width / 110));
  const tickFormat = (turn: number): string => (Number.isInteger(turn) ? String(turn) : '');
  return {
    height: 200,
    marginLeft: 52,
    marginBottom: 38,
    x: { ...AXIS, label: 'turn', labelArrow: false, domain: [0.5, turns + 0.5], ticks, tickFormat },
  };
}

export function turnContexts({ contexts, compactions }: ChartData['turnContexts'], width: number): Plot.PlotOptions {
  const points = contexts.map((tokens, index) => ({ turn: index + 1, tokens }));
  const place = { x: 'turn', y: 'tokens' };
  return {
    ...byTurn(contexts.length, width),
    y: { ...AXIS, grid: true, ticks: 4, zero: true, nice: true, tickFormat: compact },
    marks: [
      Plot.areaY(points, { ...place, fill: COLOURS[0], fillOpacity: 0.14 }),
      Plot.line(points, { ...place, stroke: COLOURS[0], strokeWidth: 2, marker: points.length < 40 && 'circle' }),
      Plot.ruleX(compactions, { strokeDasharray: '3 3' }),
      Plot.tip(
        points,
        Plot.pointerX({ ...place, title: ({ turn, tokens }) => `Turn ${turn}: ${compact(tokens)} tokens` }),
      ),
    ],
  };
}

/** Where turns are too many for a bar each, a bar is the mean of a few. */
export function turnCosts({ parts, costs }: ChartData['turnCosts'], width: number): Plot.PlotOptions {
  const size = Math.ceil(costs.length / (width / PIXELS_FOR_A_BAR));
  const bars = Array.from({ length: Math.ceil(costs.length / size) }, (_, index) => {
    const turns = costs.slice(index * size, (index + 1) * size);
    const means = parts.map((_, part) => turns.reduce((sum, turn) => sum + (turn[part] ?? 0), 0) / turns.length);
    return { first: index * size + 1, last: index * size + turns.length, means, total: means.reduce((a, b) => a + b) };
  });
  const pieces = bars.flatMap(({ first, last, means }) =>
    means.map((usd, part) => ({ from: first - 0.42, to: last + 0.42, usd, fill: COLOURS[part] })),
  );
  const title = ({ first, last, means }: (typeof bars)[number]): string =>
    [
      first === last ? `Turn ${first}` : `Turns ${first} to ${last}, mean`,
      ...parts.map((name, part) => `${name} ${dollars(means[part] ?? 0)}`),
    ].join('\n');
  const frame = byTurn(costs.length, width);
  return {
    ...frame,
    x: { ...frame.x, label: size > 1 ? `turn; a bar is the mean of ${size}` : 'turn' },
    y: { ...AXIS, grid: true, ticks: 4, nice: true, tickFormat: dollars },
    marks: [
      Plot.rectY(pieces, { x1: 'from', x2: 'to', y: 'usd', fill: 'fill' }),
      Plot.tip(bars, Plot.pointerX({ x: ({ first, last }) => (first + last) / 2, y: 'total', title })),
    ],
  };
}

export function quota({ windows, spent }: ChartData['quota'], width: number): Plot.PlotOptions {
  const dayOf = (at: number): string => new Date(at).toLocaleDateString('sv');
  const points = windows.flatMap(({ name, points: readings }, index) => {
    let stretch = 0;
    return readings.map(({ at, usedPercent }, place) => {
      const before = readings[place - 1];
      if (before && (at - before.at > LONGEST_SILENCE_MS || at >= (before.resetsAt ?? Infinity))) stretch++;
      const href = onDays(spent, dayOf(at), dayOf(at));
      return {
        at: new Date(at),
        usedPercent,
        name,
        line: `${index} ${stretch}`,
        colour: COLOURS[index % COLOURS.length],
        href,
      };
    });
  });
  const place = { x: 'at', y: 'usedPercent' };
  const title = ({ name, usedPercent, at }: (typeof points)[number]): string =>
    `${name}: ${usedPercent}%\n${at.toLocaleString('sv').slice(0, 16)}`;
  const top = points.reduce((most, { usedPercent }) => Math.max(most, usedPercent), 100);
  return {
    height: 200,
    marginLeft: 44,
    marginBottom: 38,
    x: { ...AXIS, type: 'time', ticks: Math.round(width / 100), inset: 6 },
    y: { ...AXIS, grid: true, ticks: 4, domain: [0, top], tickFormat: (used: number) => `${used}%` },
    marks: [
      Plot.line(points, { ...place, z: 'line', stroke: 'colour', strokeWidth: 2 }),
      Plot.dot(points, { ...place, fill: 'colour', r: points.length > 200 ? 1.5 : 3, href: 'href' }),
      Plot.tip(points, Plot.pointer({ ...place, title, pointerEvents: 'none' })),
    ],
  };
}
