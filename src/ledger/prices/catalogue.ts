import { type ConditionalPrice, calcPrice, type ModelPrice } from '@pydantic/genai-prices';
import { DAY_MS } from '../tariffs.js';
import type { PriceList } from './price-list.js';

/** A model's dated and tiered prices in @pydantic/genai-prices. Discounts for the time of day are left out. */
export function cataloguePrices(model: string): PriceList | null {
  const listed = calcPrice({ input_tokens: 0 }, model)?.model.prices;
  if (!listed) return null;
  const periods = (Array.isArray(listed) ? listed : [{ prices: listed }]).flatMap(
    ({ constraint, prices }: ConditionalPrice): { from: number; prices: ModelPrice }[] => {
      if (!constraint) return [{ from: -Infinity, prices }];
      return constraint.type === 'start_date' ? [{ from: Date.parse(constraint.start_date) / DAY_MS, prices }] : [];
    },
  );
  if (periods[0]?.prices.input_mtok === undefined) return null;

  return (day, promptOver) => {
    const prices = (periods.findLast(({ from }) => from <= day) ?? periods[0])?.prices;
    const rate = (name: string): number | undefined => {
      const price = prices?.[name];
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
