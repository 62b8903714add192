import { patternWords } from '../contract/patterns.js';
import { type Finding, warning } from '../finding.js';
import type { Policy } from './policy.js';

/** Programs that run code which their arguments hold or name. */
const RUNS_CODE =
  /^(?:\*|node|npx|npm|pnpm|yarn|bunx?|deno|python[\d.]*|uvx?|ruby|perl|php|(?:ba|z|da)?sh|env|xargs|find|sed|awk|git|make|go|cargo|rg|pytest)$/;

const LIKELY_A_RESERVE = 25;

/** What is valid in a policy, and seldom what its author meant. */
export function cautionsOf({ checks, ladder, limits, rules }: Policy): Finding[] {
  const open = checks.allow.filter((pattern) => {
    const [program = '', ...args] = patternWords(pattern);
    return RUNS_CODE.test(program.replace(/^.*\//, '')) && (args.at(-1) ?? program) === '*';
  });
  const astray = rules.filter(({ action, value }) => ['atMost', 'atLeast'].includes(action) && !ladder.includes(value));
  const { quotaPercent = 100 } = limits;
  const backwards = warning(
    'policy-limits',
    `limits.quotaPercent stops every worker once ${quotaPercent}% of a plan is used.`,
    `It is the share that may be used: to keep ${quotaPercent}% for yourself, write ${100 - quotaPercent}.`,
  );
  return [
    ...(quotaPercent <= LIKELY_A_RESERVE ? [backwards] : []),
    ...open.map((pattern) =>
      warning(
        'policy-checks',
        `checks.allow has ${JSON.stringify(pattern)}, whose arguments can run any code as you.`,
        'End it with <paths>, which takes no option, or list each whole command.',
      ),
    ),
    ...[...new Set(astray.map(({ value }) => value))].map((worker) => {
      const names = astray.filter(({ value }) => value === worker).map(({ id }) => id);
      return warning(
        'policy-ladder',
        `${worker} is not on the ladder, yet is the bound of ${names.join(' and ')}.`,
        'Put it on the ladder, or name a rung under `rules`.',
      );
    }),
  ];
}
