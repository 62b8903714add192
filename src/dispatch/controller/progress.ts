// The facts that only a host's log has: which turn this is, how large the context is, and what the turn has cost.
import { addTokens, type ModelResponse, promptTokens, TOKEN_KINDS } from '../../core/usage.js';
import type { Prices } from '../../ledger/costs.js';
import { tariffOf } from '../../ledger/kept-prices.js';
import type { ToolCall } from './call.js';

export type LogEvent =
  | { kind: 'turn'; id: string }
  | { kind: 'response'; response: ModelResponse }
  | { kind: 'call'; call: ToolCall; at: number }
  | { kind: 'compacted' };

/** Plain JSON, so that the next call's hook can go on from it. */
export interface Progress {
  /** Bytes of the log that are folded in. */
  offset: number;
  turn?: string;
  contextTokens?: number;
  /** It may be logged again, with more usage. */
  latest?: ModelResponse;
  /** The tools that it called. */
  tools: string[];
  /** The turn's earlier responses, summed by tariff. */
  earlier: ModelResponse[];
}

export function noProgress(offset = 0): Progress {
  return { offset, tools: [], earlier: [] };
}

export function advance(progress: Progress, event: LogEvent): void {
  if (event.kind === 'compacted') progress.contextTokens = undefined;
  if (event.kind === 'call' && !progress.tools.includes(event.call.tool)) progress.tools.push(event.call.tool);
  if (event.kind === 'turn' && event.id !== progress.turn)
    Object.assign(progress, { turn: event.id, latest: undefined, tools: [], earlier: [] });
  if (event.kind !== 'response') return;

  const { response } = event;
  const { latest, earlier } = progress;
  if (latest && latest.key !== response.key) {
    const tariff = JSON.stringify(tariffOf(latest));
    const sum = earlier.find((each) => JSON.stringify(tariffOf(each)) === tariff);
    if (sum) addTokens(sum.tokens, latest.tokens);
    else earlier.push(latest);
    progress.tools = [];
  }
  // The context sets the price tier, so it must outlast the summing.
  const context = response.context ?? promptTokens(response.tokens);
  progress.latest = { ...response, context };
  if (context > 0) progress.contextTokens = context;
}

export function responsesIn({ earlier, latest }: Progress): ModelResponse[] {
  return latest ? [...earlier, latest] : earlier;
}

/** Unknown when any of them has no price. */
export function usdOf(responses: readonly ModelResponse[], prices: Prices): number | undefined {
  let usd = 0;
  for (const response of responses) {
    const rates = prices(tariffOf(response));
    if (!rates) return undefined;
    for (const kind of TOKEN_KINDS) usd += (response.tokens[kind] * rates[kind]) / 1e6;
  }
  return usd;
}
