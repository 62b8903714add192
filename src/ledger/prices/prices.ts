import type { Prices } from '../costs.js';
import { SPEED } from '../tariffs.js';
import { cataloguePrices } from './catalogue.js';
import { readModelId, undated } from './model-id.js';
import { type Override, readOverrides } from './overrides.js';
import type { ListedRates, PriceList } from './price-list.js';
import { FAST_MULTIPLIERS, REGIONAL_MULTIPLIER, SAME_IN_EVERY_REGION, SUPPLEMENT } from './supplement.js';

interface ModelPrices {
  list: PriceList;
  /** By speed: what it multiplies the standard rates by. */
  multipliers: Record<number, number | undefined>;
  regional: boolean;
}

const SERVICE_TIERS: Record<number, 'priority' | 'flex'> = { [SPEED.fast]: 'priority', [SPEED.flex]: 'flex' };

function standardOnly(rates: (promptOver: number) => ListedRates): PriceList {
  return (_day, promptOver, tier) => (tier ? null : rates(promptOver));
}

function overridden({ longPrompt, fast, flex, ...rates }: Override): ModelPrices {
  const long = { webSearches: rates.webSearches, ...(longPrompt ?? rates) };
  return {
    list: standardOnly((promptOver) => (promptOver >= (longPrompt?.over ?? 0) ? long : rates)),
    multipliers: { [SPEED.fast]: fast, [SPEED.flex]: flex, [SPEED.other]: fast },
    regional: false,
  };
}

function resolve(model: string, overrides: Map<string, Override>): ModelPrices | null {
  const { id, names, routed, selfHosted, bedrock } = readModelId(model);
  const own = names.map((name) => overrides.get(name)).find(Boolean);
  if (own) return overridden(own);
  const extra = SUPPLEMENT.get(undated(id));
  const ofMaker = selfHosted ? null : (cataloguePrices(id) ?? (extra && standardOnly(() => extra)));
  const list = ofMaker ?? (routed && cataloguePrices(routed, 'openrouter'));
  if (!list) return null;
  const regional = bedrock !== null && bedrock !== 'global' && !SAME_IN_EVERY_REGION.test(undated(id));
  return { list, multipliers: { [SPEED.fast]: FAST_MULTIPLIERS.get(undated(id)) }, regional };
}

/** Prices from `prices.yaml` in `home`, else from @pydantic/genai-prices, else from the supplement. */
export function loadPrices(home: string): Prices {
  const overrides = readOverrides(home).models;
  const models = new Map<string, ModelPrices | null>();
  return ({ model, day, promptOver, fast, usOnly }) => {
    if (!models.has(model)) models.set(model, resolve(model, overrides));
    const prices = models.get(model);
    const multiplier = fast === SPEED.standard ? 1 : prices?.multipliers[fast];
    const tier = multiplier === undefined ? SERVICE_TIERS[fast] : undefined;
    const listed = (multiplier !== undefined || tier) && prices?.list(day, promptOver, tier);
    if (!prices || !listed) return null;
    const scale = (multiplier ?? 1) * (usOnly || prices.regional ? REGIONAL_MULTIPLIER : 1);
    const { input, output, cacheRead, cacheWrite5m, cacheWrite1h, webSearches } = listed;
    return {
      input: input * scale,
      output: output * scale,
      cacheRead: (cacheRead ?? input) * scale,
      cacheWrite5m: (cacheWrite5m ?? input) * scale,
      cacheWrite1h: (cacheWrite1h ?? cacheWrite5m ?? input) * scale,
      webSearches: (webSearches ?? 0) * 1000,
    };
  };
}

/** By worker: what a budget counts for each attempt of a `command` worker. */
export function pricesPerAttempt(home: string): Record<string, number> {
  return readOverrides(home).workers;
}
