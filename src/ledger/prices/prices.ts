import type { Prices } from '../costs.js';
import { cataloguePrices } from './catalogue.js';
import { type Override, readOverrides } from './overrides.js';
import type { PriceList } from './price-list.js';
import { FAST_MULTIPLIERS, REGIONAL_MULTIPLIER, SAME_IN_EVERY_REGION, SUPPLEMENT } from './supplement.js';

interface ModelPrices {
  list: PriceList;
  fast: number | undefined;
  regional: boolean;
}

const BEDROCK = /^(?:arn:.*\/)?(?:([a-z-]+)\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;

function overridden({ longPrompt, fast, ...rates }: Override): ModelPrices {
  const long = { webSearches: rates.webSearches, ...(longPrompt ?? rates) };
  return { list: (_day, promptOver) => (promptOver >= (longPrompt?.over ?? 0) ? long : rates), fast, regional: false };
}

function resolve(model: string, overrides: Map<string, Override>): ModelPrices | null {
  const written = model.toLowerCase().replace(/\[1m\]$/, '');
  const [, region, bedrockId] = BEDROCK.exec(written) ?? [];
  const id = (bedrockId ?? written).replace('@', '-');
  const undated = id.replace(/-\d{8}$/, '');

  const own = overrides.get(written) ?? overrides.get(id) ?? overrides.get(undated);
  if (own) return overridden(own);
  const extra = SUPPLEMENT.get(undated);
  const list = cataloguePrices(id) ?? (extra && (() => extra));
  if (!list) return null;
  const regional = bedrockId !== undefined && region !== 'global' && !SAME_IN_EVERY_REGION.test(undated);
  return { list, fast: FAST_MULTIPLIERS.get(undated), regional };
}

/** Prices from `prices.yaml` in `home`, else from @pydantic/genai-prices, else from the supplement. */
export function loadPrices(home: string): Prices {
  const overrides = readOverrides(home);
  const models = new Map<string, ModelPrices | null>();
  return ({ model, day, promptOver, fast, usOnly }) => {
    if (!models.has(model)) models.set(model, resolve(model, overrides));
    const prices = models.get(model);
    const speed = fast ? prices?.fast : 1;
    if (!prices || speed === undefined) return null;
    const scale = speed * (usOnly || prices.regional ? REGIONAL_MULTIPLIER : 1);
    const { input, output, cacheRead, cacheWrite5m, cacheWrite1h, webSearches } = prices.list(day, promptOver);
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
