import { type ModelResponse, promptTokens } from '../core/usage.js';
import type { Ledger } from './ledger.js';

export const DAY_MS = 86_400_000;

/** The prompt sizes past which some vendor charges a whole request at a higher rate. */
export const PROMPT_TIERS = [100_000, 128_000, 200_000, 256_000, 272_000, 512_000] as const;

export const SPEED = { standard: 0, fast: 1, flex: 2, other: 3 } as const;

/** All that the price of a token depends on. */
export interface Tariff {
  model: string;
  /** Days since the epoch, in UTC. */
  day: number;
  /** The highest of `PROMPT_TIERS` that the prompt passed, or 0. */
  promptOver: number;
  /** One of `SPEED`. */
  fast: number;
  usOnly: 0 | 1;
}

const COLUMNS = 'model, day, promptOver, fast, usOnly';

const knownDuring = new WeakMap<object, Map<string, Map<number, number>>>();

/** Gives the id of each response's tariff. It remembers ids, so it must not outlive a rollback. */
export function tariffFinder(ledger: Ledger): (response: ModelResponse) => number {
  const { underWay } = ledger;
  const known = (underWay && knownDuring.get(underWay)) ?? new Map<string, Map<number, number>>();
  if (underWay) knownDuring.set(underWay, known);
  return ({ model, at, tokens, context, fast, serviceTier, usOnly = false }) => {
    const speed = SPEED[fast ? 'fast' : (serviceTier ?? 'standard')];
    const prompt = context ?? promptTokens(tokens);
    const tier = prompt > PROMPT_TIERS[0] ? PROMPT_TIERS.findLastIndex((size) => prompt > size) : -1;
    const day = Math.floor(at / DAY_MS);
    const code = day * 64 + (tier + 1) * 8 + speed * 2 + Number(usOnly);
    const ofModel = known.get(model) ?? new Map<number, number>();
    let id = ofModel.get(code);
    if (id === undefined) {
      const values = [model, day, PROMPT_TIERS[tier] ?? 0, speed, Number(usOnly)];
      id =
        ledger.get<{ id: number }>(`SELECT id FROM tariffs WHERE (${COLUMNS}) = (?, ?, ?, ?, ?)`, ...values)?.id ??
        ledger.insert(`INSERT INTO tariffs (${COLUMNS}) VALUES (?, ?, ?, ?, ?)`, ...values);
      known.set(model, ofModel.set(code, id));
    }
    return id;
  };
}
