import { inScope } from '../../ledger/bounds.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CONTEXT_TURNS } from '../../ledger/threads.js';
import type { Scope } from '../scope.js';
import { attemptsInScope } from './outcome-figures.js';
import { quantile, ratio, sum } from './sums.js';
import { type UsageCell, usageOf } from './usage-figures.js';

/** Prompt tokens, main agent beside worker. */
export interface SideBySide {
  main: number | null;
  worker: number | null;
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
  tools: { tool: string; calls: number; outputBytes: number }[];
  /** In characters. */
  reports: { count: number; median: number | null; p95: number | null; longest: number | null };
  /** The longest runs of near-identical shell commands. */
  commandRuns: { commands: number; example: string; at: string; session: string; project: string | null }[];
}

const LONGEST_RUNS = 5;

function contextByTurn(ledger: Ledger, scope: Scope): ControllerFigures['contextByTurn'] {
  const { where, values } = inScope(scope, 'startedAt', 'project');
  const curvesOf = (kinds: string): number[][] => {
    const sql = `SELECT '[' || group_concat(contexts) || ']' AS curves FROM threads WHERE ${where} AND kind IN (${kinds})`;
    return JSON.parse(ledger.get<{ curves: string | null }>(sql, ...values)?.curves ?? '[]');
  };
  const [mains, workers] = [curvesOf("'main'"), curvesOf("'worker', 'workflow', 'offsite'")];
  return CONTEXT_TURNS.map((turn, index) => {
    const [main = [], worker = []] = [mains, workers].map((curves) =>
      curves.filter((curve) => curve.length > index).map((curve) => curve[index] ?? 0),
    );
    return {
      turn,
      main: quantile(main, 0.5),
      worker: quantile(worker, 0.5),
      mainConversations: main.length,
      workerConversations: worker.length,
    };
  }).filter(({ main, worker }) => main !== null || worker !== null);
}

function reportLengths(ledger: Ledger, scope: Scope): ControllerFigures['reports'] {
  const { where, values } = attemptsInScope(scope);
  const sql = `SELECT json_group_array(length(report)) AS lengths FROM attempts INDEXED BY attemptsInBrief WHERE length(report) > 0 AND ${where}`;
  const lengths: number[] = JSON.parse(ledger.get<{ lengths: string }>(sql, ...values)?.lengths ?? '[]');
  return {
    count: lengths.length,
    median: quantile(lengths, 0.5),
    p95: quantile(lengths, 0.95),
    longest: quantile(lengths, 1),
  };
}

export function controllerFigures(ledger: Ledger, scope: Scope, usage: readonly UsageCell[]): ControllerFigures {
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
  const byTurn = contextByTurn(ledger, scope);
  const { where, values } = inScope(scope, 'at', 'project');
  const ofMain = `CROSS JOIN threads ON id = threadId WHERE kind = 'main' AND ${where}`;
  return {
    turns: sum(own, ({ turns }) => turns),
    pricedUsd,
    costShare: own.length > 0 ? ratio(pricedUsd, usageOf(usage).pricedUsd) : null,
    baseContext: { main: byTurn[0]?.main ?? null, worker: byTurn[0]?.worker ?? null },
    meanContext: { main: meanContext(own), worker: meanContext(workers) },
    contextByTurn: byTurn,
    reread: { tokens: tokens.cacheRead, pricedUsd: rereadUsd, costShare: ratio(rereadUsd, pricedUsd) },
    tools: ledger
      .all<ControllerFigures['tools'][number]>(
        `SELECT tool, sum(calls) AS calls, sum(outputBytes) AS outputBytes FROM toolUse ${ofMain} GROUP BY 1 ORDER BY 3 DESC, 2 DESC`,
        ...values,
      )
      .map((row) => ({ ...row })),
    reports: reportLengths(ledger, scope),
    commandRuns: ledger
      .all<Omit<ControllerFigures['commandRuns'][number], 'at'> & { at: number }>(
        `SELECT commands, example, at, session, project FROM commandRuns ${ofMain} ORDER BY commands DESC, at DESC LIMIT ${LONGEST_RUNS}`,
        ...values,
      )
      .map((run) => ({ ...run, at: new Date(run.at).toISOString() })),
  };
}
