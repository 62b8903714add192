import { type ConditionalPrice, calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import { DAY_MS } from '../tariffs.js';
import type { PriceList } from './price-list.js';

/**
 * A model's dated and tiered prices in @pydantic/genai-prices. Discounts for the time of day are left out.
 * `providerId` is by default the model's maker.
 */
export function cataloguePrices(model: string, providerId?: string): PriceList | null {
  const { prices: listed, price_variants: variants = [] } =
    calcPrice({ input_tokens: 0 }, model, { providerId })?.model ?? {};
  if (!listed) return null;
  const periods = Array.isArray(listed) ? listed : [{ prices: listed }];
  if (periods[0]?.prices.input_mtok === undefined) return null;

  return (day, promptOver, tier) => {
    const ofTier = variants.filter(({ when }) => when.service_tier === tier && Object.keys(when).length === 1);
    const changed = tier ? pricesOn(day, ofTier) : {};
    if (!changed) return null;
    const prices: ModelPrice = { ...(pricesOn(day, periods) ?? periods[0]?.prices), ...changed };
    const rate = (name: string): number | undefined => {
      const price = prices[name];
      if (typeof price !== 'object') return price;
      return price.tiers.findLast(({ start }) => start <= promptOver)?.price ?? price.base;
    };
    return {
      input: rate('input_mtok') ?? 0,
      output: rate('output_mtok') ?? 0,
      cacheRead: rate('cache_read_mtok'),
      cacheWrite5m: rate('cache_write_mtok'),
      cacheWrite1h: rate('cache_write_1h_mtok'),
      webSearches: rate('web_searches_kcount'),
    };
  };
}

function pricesOn(day: number, periods: readonly ConditionalPrice[]): ModelPrice | undefined {
  return periods.findLast(
    ({ constraint }) =>
      !constraint || (constraint.type === 'start_date' && Date.parse(constraint.start_date) / DAY_MS <= day),
  )?.prices;
}
