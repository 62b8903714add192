// What the controller has done since it was last prompted, and what the rules make of its next call.
import {
  type ControllerDecision,
  type ControllerFacts,
  type ControllerRule,
  matchController,
} from '../../core/policy/controller.js';
import type { Step } from './call.js';

/** A rule denies this many of the controller's responses in one turn, and then gives way. So no denial can loop. */
export const MOST_DENIALS = 3;

export interface Denial {
  rule: string;
  /** The response that made the call. Its calls count as one try, since the controller has read none of their denials. */
  response: string;
  exact: string;
}

export class Turn {
  readonly #alike = new Map<string, Map<string, Step>>();
  readonly #denials: Denial[] = [];
  #reads = 0;

  /** Notes a call, and gives the counts with it. One command run again and again, such as the tests, counts once. */
  add(step: Step): Pick<ControllerFacts, 'repeats' | 'sameEdits' | 'reads'> {
    const { kind, like, exact } = step;
    const alike = this.#alike.get(like) ?? new Map<string, Step>();
    if (like) this.#alike.set(like, alike.set(exact, step));
    if (step.reads) this.#reads++;
    return {
      repeats: kind === 'command' ? alike.size : 0,
      sameEdits: kind === 'edit' ? alike.size : 0,
      reads: this.#reads,
    };
  }

  /** The other calls that did the same as this one, and were let through. */
  doneLike({ like, exact }: Step): Step[] {
    const notDone = new Set([exact, ...this.#denials.map((denial) => denial.exact)]);
    return [...(this.#alike.get(like)?.values() ?? [])].filter((step) => !notDone.has(step.exact));
  }

  noteDenial(denial: Denial): void {
    this.#denials.push(denial);
  }

  /** Which try this denial would be, from 1, and whether it is the first to answer its response. */
  tryOf({ rule, response, exact }: Denial): { nth: number; isFirst: boolean } {
    const earlier = this.#denials.filter((denial) => denial.rule === rule);
    const responses = new Set(earlier.map((denial) => denial.response));
    // A log that has stopped growing names one response for ever.
    const again = earlier.filter((denial) => denial.exact === exact).length;
    const isFirst = !responses.has(response);
    return { nth: Math.max(responses.size + Number(isFirst), again + 1), isFirst };
  }
}

export interface Memory {
  /** True the first time that it is asked of a rule in this conversation. */
  mayTell(rule: string): boolean;
  /** The response that made this call. */
  response(): string;
}

export interface Ruling extends ControllerDecision {
  denial?: Denial & ReturnType<Turn['tryOf']>;
  /** Rules that match, and have denied enough. */
  gaveWay: string[];
}

/** The first rule that matches and has something left to say decides. The caller notes its denial. */
export function ruleOn(
  rules: readonly ControllerRule[],
  facts: ControllerFacts,
  { exact }: Step,
  turn: Turn,
  memory: Memory,
): Ruling {
  const passed: Omit<Ruling, 'rule'> = { unevaluated: [], gaveWay: [] };
  for (const candidate of rules) {
    const { rule, unevaluated } = matchController([candidate], facts);
    passed.unevaluated.push(...unevaluated);
    if (!rule || (rule.action === 'tell' && !memory.mayTell(rule.id))) continue;
    if (rule.action !== 'deny') return { ...passed, rule };
    const denial = { rule: rule.id, response: memory.response(), exact };
    const place = turn.tryOf(denial);
    if (place.nth <= MOST_DENIALS) return { ...passed, rule, denial: { ...denial, ...place } };
    passed.gaveWay.push(rule.id);
  }
  return { ...passed, rule: null };
}
