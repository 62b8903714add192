// How hard a model thinks, in the words that all hosts share, and which of those each model takes.
import type { HostName } from './vocabulary.js';

/** Cheapest first. */
export const EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra'] as const;
export type Effort = (typeof EFFORTS)[number];

/** What an effort that nobody has set is ranked as. */
export const USUAL_EFFORT: Effort = 'medium';

/** `persistent` is Codex's own, above all the others. */
export const KNOWN_EFFORTS: readonly string[] = [...EFFORTS, 'persistent'];

/** Positive when `effort` is the dearer. */
export function compareEfforts(effort: string | null | undefined, other: string): number {
  const rankOf = (each: string): number => KNOWN_EFFORTS.indexOf(KNOWN_EFFORTS.includes(each) ? each : USUAL_EFFORT);
  return rankOf(effort ?? USUAL_EFFORT) - rankOf(other);
}

/** What is asked for the effort: a host, or an API by its protocol. */
export type EffortTaker = HostName | 'anthropic' | 'openai';

const span = (from: Effort, to: Effort): Effort[] => EFFORTS.slice(EFFORTS.indexOf(from), EFFORTS.indexOf(to) + 1);

/** The first pattern that matches the model holds. */
function levelsByModel(taker: EffortTaker): [RegExp, Effort[]][] {
  const any = /^/;
  switch (taker) {
    case 'claude-code':
    case 'anthropic':
      return [
        [/claude-(3|haiku-4|sonnet-4-5|(sonnet|opus)-4(-[01])?([-@]\d{8}|$))/, []],
        [/claude-opus-4-5/, span('low', 'high')],
        [/claude-\w+-4-6/, [...span('low', 'high'), 'max']],
        [any, span('low', 'max')],
      ];
    case 'codex':
      return [
        [/^gpt-5(\.[0-5])?($|-)/, span('low', 'xhigh')],
        [/^gpt-.*-luna/, span('low', 'max')],
        [/^gpt-|^$/, span('low', 'ultra')],
        [any, span('none', 'max')],
      ];
    case 'gemini':
      return [
        [/^gemini-3-pro/, ['low', 'high']],
        [any, span('low', 'high')],
      ];
    case 'openai':
      return [[any, span('none', 'max')]];
  }
}

/** The effort itself if the model has it, else the nearest below, else the model's lowest. Null if it has no such setting. */
export function fitEffort(taker: EffortTaker, model: string | null | undefined, effort?: string | null): Effort | null {
  if (!effort) return null;
  const [, levels = []] = levelsByModel(taker).find(([pattern]) => pattern.test(model ?? '')) ?? [];
  return levels.findLast((level) => compareEfforts(effort, level) >= 0) ?? levels[0] ?? null;
}

interface Thinker {
  kind: HostName | 'api' | 'command';
  model?: string;
  effort?: Effort;
  baseUrl?: string;
  protocol?: 'anthropic' | 'openai';
}

export function protocolOf({ protocol, baseUrl }: Thinker): 'anthropic' | 'openai' {
  return protocol ?? (baseUrl ? 'openai' : 'anthropic');
}

/** The effort to ask of a worker. `model` is what runs when it names none. Null leaves the effort to its host. */
export function effortOf(spec: Thinker | undefined, model?: string | null): Effort | null {
  if (!spec || spec.kind === 'command') return null;
  return fitEffort(spec.kind === 'api' ? protocolOf(spec) : spec.kind, spec.model ?? model, spec.effort);
}
