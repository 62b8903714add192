// Replays a whole history under the present settings and under changed ones, and gives the difference as a range.
import { HOSTS, type HostName } from '../../core/vocabulary.js';
import { HOST } from '../../hosts/index.js';
import type { Lifetime, Side } from '../../hosts/tuning.js';
import { BASE_BYTES_PER_TOKEN } from '../bill/causes.js';
import { sum } from '../report/sums.js';
import type { Conversation } from './conversations.js';
import type { RateCard } from './rates.js';
import { type Assumptions, LIKELY, PESSIMISTIC, replay, type Terms } from './replay.js';

/** One host's settings, as far as they bear on cost. */
export interface Settings extends Partial<Record<Side, Lifetime | null>> {
  window?: number;
  cap?: number;
  /** Pieces of the base context, each as its kind, a space and its name. */
  removed?: ReadonlySet<string>;
  /** By dispatch, the model that its worker is moved to, and the share of such dispatches that are held out. */
  moved?: { to: ReadonlyMap<string, string>; holdout: number };
}

export type ByHost = Partial<Record<HostName, Settings>>;

/** A gain in dollars, which is negative for a loss. */
export interface Range {
  low: number;
  high: number;
}

/** Whether the log holds the definitions of the host's own tools. */
export const hasDefinitions = ({ base }: Conversation): boolean => base.some(([kind]) => kind === 'system');

/** Where a log holds no definitions, today's sizes stand in. */
function removedTokens(conversation: Conversation, removed: ReadonlySet<string>): number {
  const { optional } = HOST[conversation.host].controls.tools;
  const projected = hasDefinitions(conversation) ? [] : Object.entries(optional);
  const bytes =
    sum(conversation.base, ([kind, name, size]) => (removed.has(`${kind} ${name}`) ? size : 0)) +
    sum(projected, ([name, size]) => (removed.has(`tool ${name}`) ? size : 0));
  return bytes / BASE_BYTES_PER_TOKEN;
}

/** Whether a change can alter a conversation's cost at all. Most can't, and are not replayed. */
function reaches(change: Settings, { host, side, dispatchId, peak }: Conversation): boolean {
  if (side === null) return false;
  if (peak > (change.window ?? Infinity) - HOST[host].controls.window.margin || change[side] !== undefined) return true;
  return side === 'worker' ? change.moved?.to.has(dispatchId ?? '') === true : Boolean(change.cap ?? change.removed);
}

export class Estimator {
  /** At today's prices and present settings. */
  readonly billUsd: number;
  readonly #baselines: { assumed: Assumptions; costs: number[] }[];

  constructor(
    readonly conversations: readonly Conversation[],
    readonly present: ByHost,
    readonly card: RateCard,
  ) {
    this.#baselines = [LIKELY, PESSIMISTIC].map((assumed) => ({
      assumed,
      costs: conversations.map((each) => this.#cost(each, present[each.host] ?? {}, assumed)),
    }));
    this.billUsd = sum(this.#baselines[0]?.costs ?? [], (usd) => usd);
  }

  gainOf(changes: ByHost): Range {
    const changed: ByHost = Object.fromEntries(
      HOSTS.map((host) => [host, { ...this.present[host], ...changes[host] }]),
    );
    const gains = this.#baselines.map(({ assumed, costs }) =>
      this.conversations.reduce((gain, each, index) => {
        if (!reaches(changes[each.host] ?? {}, each)) return gain;
        return gain + (costs[index] as number) - this.#cost(each, changed[each.host] ?? {}, assumed);
      }, 0),
    );
    return { low: Math.min(...gains), high: Math.max(...gains) };
  }

  #cost(conversation: Conversation, settings: Settings, assumed: Assumptions): number {
    const { host, side, dispatchId } = conversation;
    if (side === null) return replay(conversation, { ratesAt: this.card.today() }, assumed);
    const { margin, keeps, onlyAtPrompts } = HOST[host].controls.window;
    const { window = Infinity, removed, moved } = settings;
    const terms: Terms = {
      ratesAt: this.card.today(),
      window: { trigger: window - margin, keeps, onlyAtPrompts },
      lifetime: settings[side],
      cap: settings.cap,
      removed: removed && side === 'controller' ? removedTokens(conversation, removed) : 0,
      summaries: true,
    };
    const usd = replay(conversation, terms, assumed);
    const model = moved?.to.get(dispatchId ?? '');
    if (!moved || !model) return usd;
    const below = replay(conversation, { ...terms, ratesAt: this.card.today(model) }, assumed) * assumed.tokensBelow;
    return usd * moved.holdout + below * (1 - moved.holdout);
  }
}
