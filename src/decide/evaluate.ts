import { evaluationProblem, mayRunAway, withDeadline } from '../core/cel.js';
import { count } from '../core/text.js';
import { joinSources, some } from './join.js';
import type { DecisionPlan } from './load.js';
import type { Excluded, Figure, FigureType, Gap, Input, Outcome } from './outcome.js';
import { type Facts, Item, type Rule } from './rules.js';

/** For one rule over all candidates. Only a runaway pattern comes near it. */
const DEADLINE = { milliseconds: 3000, perCandidate: 0.5 };

/** A rule's answer in a form that `<` sorts. Null is unknown. */
type RuleValue = number | string | boolean | null;

/** The decision itself. It reads nothing but its arguments, which is what lets a replay repeat it. */
export function evaluateDecision(plan: DecisionPlan, inputs: Record<string, Input>, now: Date): Outcome {
  const { exclude, rank } = plan.rules;
  const { keys, facts, gaps, assumptions } = joinSources(plan, inputs);
  const rankedBy = rank.map(({ id, order, type }) => ({ id, order, type }));
  if (!keys) return { pick: null, tie: [], ranking: [], excluded: [], gaps, candidates: null, rankedBy, assumptions };

  const ask = (rule: Rule, places: readonly number[], effect: (all: boolean) => string): RuleValue[] => {
    const { answers, why } = answersOf(rule, facts, places, now);
    const unknown = places.filter((_, index) => answers[index] === null).map((place) => keys[place] as string);
    if (unknown.length > 0) gaps.push(ruleGap(rule, why, unknown, unknown.length === places.length, effect));
    return answers;
  };

  const everyone = [...keys.keys()];
  const protections = exclude.map((rule) =>
    ask(rule, everyone, (all) => `it excludes ${all ? 'them all' : 'any such candidate'}`),
  );
  const excluded: Excluded[] = [];
  const eligible = everyone.filter((place) => {
    if (protections.every((answers) => answers[place] === false)) return true;
    const ids = (fits: (answer?: RuleValue) => boolean): string[] =>
      exclude.filter((_, rule) => fits(protections[rule]?.[place])).map(({ id }) => id);
    excluded.push({
      key: keys[place] as string,
      rules: ids((answer) => answer !== false),
      unknown: ids((answer) => answer === null),
    });
    return false;
  });

  const sortKeys = rank.map((rule) => ({
    ...rule,
    answers: ask(rule, eligible, (all) => (all ? 'it was skipped' : 'it sorts any such candidate last')),
  }));
  const compare = (a: number, b: number): number => {
    for (const { answers, order } of sortKeys) {
      const [left = null, right = null] = [answers[a], answers[b]];
      if (left === right) continue;
      if (left === null || right === null) return left === null ? 1 : -1;
      return left < right === (order === 'asc') ? -1 : 1;
    }
    return 0;
  };
  // The sort is stable, so ties keep their input order.
  const order = [...eligible.keys()].sort(compare);
  const ranking = order.map((index) => ({
    key: keys[eligible[index] as number] as string,
    figures: Object.fromEntries(sortKeys.map(({ id, type, answers }) => [id, figureOf(answers[index] ?? null, type)])),
  }));
  const tied = ranking.filter((_, index) => compare(order[0] as number, order[index] as number) === 0);
  const tie = tied.length > 1 ? tied.map(({ key }) => key) : [];
  return {
    pick: ranking[0]?.key ?? null,
    tie,
    ranking,
    excluded,
    gaps,
    candidates: keys.length,
    rankedBy,
    assumptions,
  };
}

function answersOf(
  rule: Rule,
  facts: Facts,
  places: readonly number[],
  now: Date,
): { answers: RuleValue[]; why: string } {
  const context = { item: new Item(facts), now };
  let why: string | undefined;
  const answer = (place: number): RuleValue => {
    context.item.place = place;
    try {
      const value = rule.evaluate(context);
      if (typeof value === 'boolean' || typeof value === 'string') return value;
      if (!Number.isFinite(Number(value))) throw new Error('it gives no finite value');
      return Number(value);
    } catch (error) {
      why ??= evaluationProblem(error).replace(/^No such key: (.+)/, '`$1` is unknown');
      return null;
    }
  };
  // Each unknown answer is an error, and its stack would cost more than the rule.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    const milliseconds = Math.ceil(DEADLINE.milliseconds + DEADLINE.perCandidate * places.length);
    const work = (): RuleValue[] => places.map(answer);
    return { answers: mayRunAway(rule.expression) ? withDeadline(milliseconds, work) : work(), why: why ?? '' };
  } catch (error) {
    return { answers: places.map(() => null), why: evaluationProblem(error) };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

function ruleGap({ id }: Rule, why: string, unknown: string[], all: boolean, effect: (all: boolean) => string): Gap {
  const whom = all ? 'any candidate' : `${count(unknown.length, 'candidate')} (${some(unknown)})`;
  const message = `The rule \`${id}\` has no answer for ${whom}, so ${effect(all)}: ${why}.`;
  return { kind: 'rule', message, source: null, rules: [id] };
}

function figureOf(answer: RuleValue, type: FigureType): Figure {
  if (typeof answer !== 'number') return answer;
  if (type === 'timestamp') return new Date(answer).toISOString();
  return type === 'duration' ? Math.round(answer) / 1000 : answer;
}
