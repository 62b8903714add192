import type { ModelResponse } from '../../core/usage.js';

export type Speed = Pick<ModelResponse, 'fast' | 'serviceTier'>;

/** Codex logs its `fast` setting as `priority`, OpenAI's older name for that tier. */
export function speedOf(tier: string | null | undefined): Speed {
  if (!tier || ['default', 'auto', 'standard'].includes(tier)) return {};
  if (tier === 'priority' || tier === 'fast') return { fast: true };
  return { serviceTier: tier === 'flex' ? 'flex' : 'other' };
}
