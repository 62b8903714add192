import { clip, count, number } from '../core/text.js';
import type { Calendar } from '../insight/calendar.js';
import type { Replay, RuleEffect } from '../insight/replay.js';
import type { ControllerReplay } from '../insight/replay-controller.js';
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

export function controllerSections(replay: ControllerReplay, calendar: Calendar): Section[] {
  const { calls, turns, conversations, byRule } = replay;
  const counts = byRule.map((effect) => [
    effect.rule,
    effect.action,
    ...[effect.count, effect.turns, effect.conversations].map(number),
  ]);
  const unknown = byRule
    .filter(({ unevaluated }) => unevaluated > 0)
    .map(({ rule, unevaluated }) => `${rule} lacked a fact on ${count(unevaluated, 'call')}.`);
  const examples = byRule.flatMap(({ rule, examples: firings }) =>
    firings.map(({ at, session, tool, call }) =>
      `${rule}, ${calendar.dayOf(Date.parse(at))}, in ${session.slice(0, 8)}: ${tool} ${clip(call, 90)}`.trim(),
    ),
  );
  return [
    {
      title: "Rules on the controller's own work",
      blocks: [
        `The logs that remain hold ${count(calls, 'tool call')} of a controller's, in ${count(turns, 'turn')} of ${count(conversations, 'conversation')}.`,
        ...table(['Rule', 'Action', 'Fired', 'Turns', 'Conversations'], counts, 2),
        ...(unknown.length > 0 ? [unknown] : []),
        ...(examples.length > 0 ? ['The newest firings, to judge whether they are apt:', examples] : []),
      ],
    },
  ];
}
