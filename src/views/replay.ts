import { number } from '../core/text.js';
import type { Calendar } from '../insight/calendar.js';
import type { Replay, RuleEffect } from '../insight/replay.js';
import { groupBy, modelName } from '../insight/report/sums.js';
import { type Section, table } from './document.js';
import { dispatchCount } from './report/shared.js';

function wouldHave({ action, to }: RuleEffect): string {
  if (action === 'deny') return 'denied';
  if (action === 'ask') return 'asked you first';
  return `${action === 'offsite' ? 'sent offsite' : action === 'atMost' ? 'moved down' : 'moved up'} to ${to}`;
}

export function replaySections(replay: Replay, policyName: string, calendar: Calendar): Section[] {
  const { total, denied, rerouted, asked, unchanged, byRule, idleRules } = replay;
  const asks = asked > 0 ? `, asked you about ${number(asked)}` : '';
  const unknown = [
    ...groupBy(replay.unevaluated, ({ count, why }) => [count, why]).map(
      (alike) =>
        `${dispatchCount(alike[0].count)} passed over ${alike.map(({ rule }) => rule).join(', ')}: ${alike[0].why.replace(/^it /, alike.length > 1 ? 'each ' : 'it ')}`,
    ),
    ...replay.gaps.map(({ gap, count }) => `${dispatchCount(count)}: ${gap}`),
  ];
  const examples = byRule.map((effect): Section => {
    const rows = effect.examples.map(({ id, startedAt, role, model, description }) => [
      id,
      calendar.dayOf(Date.parse(startedAt)),
      role ?? '',
      model ? modelName(model) : 'unknown',
      description ?? '',
    ]);
    return {
      title: `Rule ${effect.rule}: ${number(effect.count)} ${wouldHave(effect)}`,
      blocks: table(['Example', 'Day', 'Role', 'Ran on', 'Description'], rows, 5),
    };
  });
  return [
    {
      blocks: [
        `Of ${dispatchCount(total)}, ${policyName} would have denied ${number(denied)}, rerouted ${number(rerouted)}${asks} and left ${number(unchanged)} as they were.`,
      ],
    },
    ...examples,
    ...(unknown.length > 0 ? [{ title: 'Not known', blocks: [unknown] }] : []),
    {
      blocks: [
        ...(idleRules.length > 0 ? [`Rules that would have changed nothing: ${idleRules.join(', ')}.`] : []),
        ...(unchanged === total ? ['To try other rules, name a policy file or a --preset.'] : []),
        'No check was run, and no limit applied. This is no saving: another model may need more turns, or fail. `waybill savings` measures that.',
      ],
    },
  ];
}
