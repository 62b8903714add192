// Gemini CLI has no flag or argument for effort. It takes it from overrides of a model's configuration, in its settings.
import type { Effort } from '../../core/effort.js';

export interface Override {
  match?: { model?: string; overrideScope?: string };
  modelConfig?: { generateContentConfig?: { thinkingConfig?: { thinkingLevel?: string; thinkingBudget?: number } } };
}

/** Gemini 2.5 has no levels, only a budget of tokens. */
const BUDGETS: Partial<Record<Effort, number>> = { low: 1024, medium: 8192, high: 24_576 };

/** One for each generation, whichever an alias turns out to be. `agent` confines them to that subagent. */
export function effortOverrides(effort: Effort, agent?: string): Override[] {
  const configs = {
    'chat-base-3': { thinkingLevel: effort.toUpperCase() },
    'chat-base-2.5': { thinkingBudget: BUDGETS[effort] },
  };
  return Object.entries(configs).map(([model, thinkingConfig]) => ({
    match: { model, ...(agent && { overrideScope: agent }) },
    modelConfig: { generateContentConfig: { thinkingConfig } },
  }));
}

/** The effort that these overrides give an agent. */
export function effortIn(overrides: readonly Override[], agent: string): string | undefined {
  const levels = overrides
    .filter((override) => override?.match?.overrideScope === agent)
    .map(({ modelConfig }) => modelConfig?.generateContentConfig?.thinkingConfig?.thinkingLevel);
  return levels.findLast((level) => typeof level === 'string')?.toLowerCase();
}
