/** What the server hands to each chart that the browser draws. A saved report has no addresses. */
export interface ChartData {
  shares: { model: string; share: number; costShare: number | null; began?: string; paid?: string }[];
  /** A bar's dates are added to the two addresses. */
  days: { days: { day: string; controllerUsd: number; workersUsd: number }[]; controllers?: string; workers?: string };
  context: { turn: number; main: number | null; worker: number | null }[];
  turnContexts: { contexts: number[]; compactions: number[] };
  /** Each turn's dollars, by part. */
  turnCosts: { parts: string[]; costs: number[][] };
  quota: {
    windows: { name: string; points: { at: number; usedPercent: number; resetsAt: number | null }[] }[];
    spent?: string;
  };
  saving: { estimate: number; low: number; high: number; tone: string };
}
