import { groupsOf } from '../../core/groups.js';
import type { Rates } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type BaseKind, tracesDuring } from '../../ledger/traces.js';
import { addCauses, Causes, DEAREST_CALLS, type DearCall, type Tariffs } from '../bill/causes.js';
import type { Loss } from '../bill/turn-costs.js';
import type { SummedTable } from '../tables.js';
import { ratio, sum } from './sums.js';
import type { UsageCell } from './usage-figures.js';

const CAUSES = [
  'base-context',
  'tool-output',
  'reports',
  'conversation',
  'cache-lost',
  'output',
  'compactions',
  'advisers',
  'not-explained',
] as const;
export type Cause = (typeof CAUSES)[number];

/** Why the controllers cost what they did. Only priced usage is in it. */
export interface BillFigures {
  /** The controllers' own turns, and the compactions that are logged apart or not at all. `parts` sums to it. */
  totalUsd: number;
  /** Dearest first, as are the lists below. Each of those sums to its part. */
  parts: { cause: Cause; usd: number; share: number | null }[];
  /** `other`: what the log does not itemise. */
  baseContext: { kind: Exclude<BaseKind, 'mcp-notes'> | 'other'; name: string | null; usd: number }[];
  toolOutput: { tool: string; usd: number }[];
  cacheLost: { why: Loss; times: number; usd: number }[];
  /** No log has the estimated part, so it is in no other figure of the report. */
  compactions: { count: number; loggedUsd: number; estimatedUsd: number };
  dearestCalls: (Omit<DearCall, 'at'> & { at: string })[];
}

/** `of` tells apart the rows of one cause. The dearest calls are a row of their own. */
export interface CauseSum {
  cause: Cause | 'calls';
  of: string;
  usd: number;
  times: number;
  calls: DearCall[];
}

/** Less than this is left over from rounding. */
const DUST = 1e-9;

/** From the priced views, which must be open. */
export function tariffsOf(ledger: Ledger): Tariffs {
  const [rates, models]: [(Rates | null)[], string[]] = [[], []];
  for (const row of ledger.all<Rates & { id: number; model: string }>('SELECT * FROM rates')) {
    rates[row.id] = row.input === null ? null : { ...row };
    models[row.id] = row.model;
  }
  return { rates, models };
}

export function rowsOf(causes: Causes): CauseSum[] {
  const row = (cause: CauseSum['cause'], usd: number, of = '', times = 0, calls: DearCall[] = []): CauseSum => ({
    cause,
    of,
    usd,
    times,
    calls,
  });
  return [
    ...[...causes.base].map(([piece, usd]) => row('base-context', usd, piece)),
    ...[...causes.tools].map(([tool, usd]) => row('tool-output', usd, tool)),
    ...[...causes.losses].map(([why, { usd, times }]) => row('cache-lost', usd, why, times)),
    ...(['reports', 'conversation', 'output', 'advisers'] as const).map((cause) => row(cause, causes[cause])),
    row('compactions', causes.compactions.loggedUsd, 'logged', causes.compactions.times),
    row('compactions', causes.compactions.estimatedUsd, 'estimated'),
    row('calls', 0, '', 0, causes.calls),
  ];
}

export const CAUSE_SUMS: SummedTable<CauseSum> = {
  amounts: ['usd', 'times', 'calls'],
  read(ledger, period) {
    const traces = tracesDuring(ledger, period);
    if (traces.length === 0) return [];
    const tariffs = tariffsOf(ledger);
    return [...groupsOf(traces, ({ project, host }) => `${host} ${project}`).values()].flatMap((own) => {
      const [{ project, host }] = own;
      const causes = new Causes();
      for (const trace of own) addCauses(causes, trace, tariffs, period);
      return rowsOf(causes).map((row) => Object.assign(row, { project, host }));
    });
  },
};

export function billFigures({
  causes,
  usage,
}: {
  causes: CauseSum[];
  usage: Pick<UsageCell, 'spender' | 'compacts' | 'requests' | 'usd'>[];
}): BillFigures {
  const dearestFirst = (a: { usd: number }, b: { usd: number }): number => b.usd - a.usd;
  const rowsFor = (cause: CauseSum['cause']): CauseSum[] =>
    causes.filter((row) => row.cause === cause).sort((a, b) => dearestFirst(a, b) || a.of.localeCompare(b.of));
  const usdOf = (rows: readonly { usd: number | null }[]): number => sum(rows, ({ usd }) => usd ?? 0);
  const apart = usage.filter(({ compacts }) => compacts);
  const estimatedUsd = usdOf(rowsFor('compactions').filter(({ of }) => of === 'estimated'));
  const totalUsd = usdOf(usage.filter(({ spender }) => spender === 'controller')) + usdOf(apart) + estimatedUsd;
  const unexplained = totalUsd - usdOf(causes) - usdOf(apart);
  const more: Partial<Record<Cause, number>> = {
    compactions: usdOf(apart),
    'not-explained': unexplained > totalUsd * DUST ? unexplained : 0,
  };
  return {
    totalUsd,
    parts: CAUSES.map((cause) => {
      const usd = usdOf(rowsFor(cause)) + (more[cause] ?? 0);
      return { cause, usd, share: ratio(usd, totalUsd) };
    }).sort(dearestFirst),
    baseContext: rowsFor('base-context').map(({ of, usd }) => ({
      kind: of.slice(0, of.indexOf(' ')) as BillFigures['baseContext'][number]['kind'],
      name: of.slice(of.indexOf(' ') + 1) || null,
      usd,
    })),
    toolOutput: rowsFor('tool-output').map(({ of, usd }) => ({ tool: of, usd })),
    cacheLost: rowsFor('cache-lost').map(({ of, times, usd }) => ({ why: of as Loss, times, usd })),
    compactions: {
      count: sum(rowsFor('compactions'), ({ times }) => times) + sum(apart, ({ requests }) => requests),
      loggedUsd: usdOf(rowsFor('compactions').filter(({ of }) => of === 'logged')) + usdOf(apart),
      estimatedUsd,
    },
    dearestCalls: (rowsFor('calls')[0]?.calls ?? [])
      .toSorted((a, b) => dearestFirst(a, b) || a.at - b.at)
      .slice(0, DEAREST_CALLS)
      .map((call) => ({ ...call, at: new Date(call.at).toISOString() })),
  };
}
