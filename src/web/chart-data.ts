/** What the server hands to each chart that the browser draws. */
export interface ChartData {
  shares: { model: string; share: number; costShare: number | null }[];
  days: { day: string; controllerUsd: number; workersUsd: number }[];
  context: { turn: number; main: number | null; worker: number | null }[];
  saving: { estimate: number; low: number; high: number; tone: string };
}
