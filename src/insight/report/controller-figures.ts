import { type Bounds, inScope } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CONTEXT_TURNS } from '../../ledger/threads.js';
import { during, type OfProject, type SummedTable, summedBy } from '../tables.js';
import { BEGAN_THEN } from './cells.js';
import { WITH_ATTEMPTS } from './outcome-figures.js';
import { quantile, ratio, sum } from './sums.js';
import { type UsageCell, usageOf } from './usage-figures.js';

/** Prompt tokens, main agent beside worker. */
export interface SideBySide {
  main: number | null;
  worker: number | null;
}

export interface ToolSums {
  tool: string;
  calls: number;
  outputBytes: number;
}

/** The prompt at one of `CONTEXT_TURNS`, of every conversation that got that far. */
export interface Contexts {
  side: keyof SideBySide;
  turn: number;
  prompts: number[];
}

interface ControllerReadings {
  reportLengths: { lengths: number[] }[];
  usage: UsageCell[];
  contexts: Contexts[];
  tools: ToolSums[];
}

export interface ControllerFigures {
  turns: number;
  /** What the main agents' own turns cost, where priced, and its share of all priced usage. */
  pricedUsd: number;
  costShare: number | null;
  /** The median prompt of a first turn: what an agent costs before it does anything. */
  baseContext: SideBySide;
  meanContext: SideBySide;
  /** The median prompt at a turn, over the conversations that got that far. */
  contextByTurn: ({ turn: number; mainConversations: number; workerConversations: number } & SideBySide)[];
  /** Context that main agents read again from the cache, and its share of their cost. */
  reread: { tokens: number; pricedUsd: number; costShare: number | null };
  tools: ToolSums[];
  /** In characters. */
  reports: { count: number; median: number | null; p95: number | null; longest: number | null };
  /** The longest runs of near-identical shell commands. */
  commandRuns: { commands: number; example: string; at: string; session: string; project: string | null }[];
}

const LONGEST_RUNS = 5;

const OF_MAIN = "CROSS JOIN threads ON id = threadId WHERE kind = 'main'";

export const CONTEXTS: SummedTable<Contexts> = {
  amounts: ['prompts'],
  read: (ledger, { since, until }) =>
    ledger
      .all<OfProject<{ side: Contexts['side']; curves: string }>>(
        `SELECT iif(kind = 'main', 'main', 'worker') AS side, project, host, '[' || group_concat(contexts) || ']' AS curves
         FROM threads WHERE ${during('startedAt')} AND kind != 'side' AND contexts IS NOT NULL GROUP BY 1, 2, 3`,
        since,
        until,
      )
      .flatMap(({ side, project, host, curves: listed }) => {
        const curves: number[][] = JSON.parse(listed);
        return CONTEXT_TURNS.flatMap((turn, index) => {
          const prompts = curves.filter((curve) => curve.length > index).map((curve) => curve[index] ?? 0);
          return prompts.length > 0 ? [{ project, host, side, turn, prompts }] : [];
        });
      }),
};

export const REPORT_LENGTHS: SummedTable<{ lengths: number[] }> = {
  amounts: ['lengths'],
  read: (ledger, { since, until }) =>
    ledger
      .all<OfProject<{ lengths: string }>>(
        `WITH reports AS MATERIALIZED (
           SELECT project, host, length(report) AS length FROM ${WITH_ATTEMPTS} WHERE length(report) > 0 AND ${BEGAN_THEN})
         SELECT project, host, json_group_array(length) AS lengths FROM reports GROUP BY project, host`,
        since,
        until,
      )
      .map(({ project, host, lengths }) => ({ project, host, lengths: JSON.parse(lengths) })),
};

export const TOOLS = summedBy<ToolSums>(
  `SELECT tool, project, host, sum(calls) AS calls, sum(outputBytes) AS outputBytes
   FROM toolUse ${OF_MAIN} AND ${during('at')} GROUP BY 1, 2, 3`,
  ['calls', 'outputBytes'],
);

function contextByTurn(contexts: readonly Contexts[]): ControllerFigures['contextByTurn'] {
  return CONTEXT_TURNS.map((turn) => {
    const promptsOf = (side: Contexts['side']): number[] =>
      contexts.find((row) => row.side === side && row.turn === turn)?.prompts ?? [];
    const [main, worker] = [promptsOf('main'), promptsOf('worker')];
    return {
      turn,
      main: quantile(main, 0.5),
      worker: quantile(worker, 0.5),
      mainConversations: main.length,
      workerConversations: worker.length,
    };
  }).filter(({ main, worker }) => main !== null || worker !== null);
}

function reportFigures(lengths: readonly number[]): ControllerFigures['reports'] {
  return {
    count: lengths.length,
    median: quantile(lengths, 0.5),
    p95: quantile(lengths, 0.95),
    longest: quantile(lengths, 1),
  };
}

export function controllerFigures(ledger: Ledger, scope: Bounds, readings: ControllerReadings): ControllerFigures {
  const { usage, contexts, tools, reportLengths } = readings;
  const own = usage.filter(({ spender }) => spender === 'controller');
  const workers = usage.filter(({ spender }) => spender !== 'controller' && spender !== 'side');
  const meanContext = (cells: readonly UsageCell[]): number | null => {
    const mean = ratio(
      sum(cells, ({ context }) => context),
      sum(cells, ({ turns }) => turns),
    );
    return mean && Math.round(mean);
  };
  const { pricedUsd, tokens } = usageOf(own);
  const rereadUsd = sum(own, ({ cacheReadUsd }) => cacheReadUsd ?? 0);
  const byTurn = contextByTurn(contexts);
  const { where, values } = inScope(scope, 'at', 'project');
  return {
    turns: sum(own, ({ turns }) => turns),
    pricedUsd,
    costShare: own.length > 0 ? ratio(pricedUsd, usageOf(usage).pricedUsd) : null,
    baseContext: { main: byTurn[0]?.main ?? null, worker: byTurn[0]?.worker ?? null },
    meanContext: { main: meanContext(own), worker: meanContext(workers) },
    contextByTurn: byTurn,
    reread: { tokens: tokens.cacheRead, pricedUsd: rereadUsd, costShare: ratio(rereadUsd, pricedUsd) },
    tools: tools.toSorted((a, b) => b.outputBytes - a.outputBytes || b.calls - a.calls),
    reports: reportFigures(reportLengths[0]?.lengths ?? []),
    commandRuns: ledger
      .all<Omit<ControllerFigures['commandRuns'][number], 'at'> & { at: number }>(
        `SELECT commands, example, at, session, project FROM commandRuns ${OF_MAIN} AND ${where} ORDER BY commands DESC, at DESC LIMIT ${LONGEST_RUNS}`,
        ...values,
      )
      .map((run) => ({ ...run, at: new Date(run.at).toISOString() })),
  };
}
