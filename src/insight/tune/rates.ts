import { familyOf } from '../../core/policy/ladder.js';
import type { Prices, Rates } from '../../ledger/costs.js';
import type { Ledger } from '../../ledger/ledger.js';
import { DAY_MS, PROMPT_TIERS, SPEED, type Tariff } from '../../ledger/tariffs.js';

/** For a request that was logged under a tariff, were its prompt of this size. Null where it has no price. */
export type RatesAt = (tariff: number, context: number) => Rates | null;

/** What Claude Code 2.1.358 runs for each alias. */
const CURRENT: Readonly<Record<string, string>> = {
  haiku: 'claude-haiku-5-5',
  sonnet: 'claude-sonnet-5-6',
  opus: 'claude-opus-5-6',
  fable: 'claude-fable-5-2',
};
/** A model that has not been used for this long has given way to its successor. */
const RETIRED_DAYS = 30;

/** The ledger's tariffs, at the prices of their own day and of today. */
export class RateCard {
  readonly models: string[] = [];
  readonly #logged: (Rates | null)[] = [];
  readonly #tariffs: Tariff[] = [];
  readonly #inUse = new Set<string>();
  readonly #byModel = new Map<string | undefined, RatesAt>();
  readonly #prices: Prices;
  readonly #today: number;

  constructor(ledger: Ledger, prices: Prices, now: number) {
    this.#prices = prices;
    this.#today = Math.floor(now / DAY_MS);
    for (const { id, ...tariff } of ledger.all<Tariff & { id: number }>('SELECT * FROM tariffs')) {
      this.#tariffs[id] = tariff;
      this.models[id] = tariff.model;
      this.#logged[id] = prices(tariff);
      if (tariff.day > this.#today - RETIRED_DAYS) this.#inUse.add(tariff.model);
    }
  }

  readonly asLogged: RatesAt = (tariff) => this.#logged[tariff] ?? null;

  /** With `instead`, as if that model, or alias, had answered. */
  today(instead?: string): RatesAt {
    const made = this.#byModel.get(instead);
    if (made) return made;
    const known: (Rates | null)[][] = this.#tariffs.map(() => []);
    const ratesAt: RatesAt = (tariff, context) => {
      let tier = 0;
      while (context > (PROMPT_TIERS[tier] ?? Infinity)) tier++;
      const ofTariff = known[tariff] ?? [];
      if (ofTariff[tier] === undefined) ofTariff[tier] = this.#price(tariff, PROMPT_TIERS[tier - 1] ?? 0, instead);
      return ofTariff[tier] ?? null;
    };
    this.#byModel.set(instead, ratesAt);
    return ratesAt;
  }

  #price(id: number, promptOver: number, instead: string | undefined): Rates | null {
    const [tariff, logged] = [this.#tariffs[id], this.#logged[id]];
    if (!tariff || !logged) return null;
    const own = { ...tariff, day: this.#today, promptOver };
    const successor = this.#inUse.has(own.model) ? undefined : CURRENT[familyOf(own.model) ?? ''];
    const other = instead
      ? { ...own, model: CURRENT[instead] ?? instead, fast: SPEED.standard }
      : { ...own, model: successor ?? own.model };
    return this.#prices(other) ?? this.#prices(own) ?? logged;
  }
}
