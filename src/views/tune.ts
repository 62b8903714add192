import { relative } from 'node:path';
import { HOST_FACTS } from '../core/hosts.js';
import { count, dollars } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { percent } from '../insight/report/figures-text.js';
import { ratio } from '../insight/report/sums.js';
import type { Observation } from '../insight/tune/observed.js';
import { LEVERS } from '../insight/tune/proposal.js';
import type { Gain, Lever, Tuning } from '../insight/tune/tune.js';
import type { Planned } from '../setup/tune/apply.js';
import { type Made, nameOfSetting } from '../setup/tune/settings-text.js';
import type { Undone } from '../setup/tune/undo.js';
import { asText, type Section, table } from './document.js';

const GOOD_FIT = 0.05;
export const ABOUT_RANGES =
  'Each range runs from pessimistic to likely assumptions. None counts a change in the quality of the work.';

/** Signed shares of a bill. */
function span(shares: { low: number; high: number } | null): string {
  if (!shares) return 'unknown';
  const [low, high] = [shares.low, shares.high].map((share) => percent(Math.abs(share) < 0.0005 ? 0 : share));
  return low === high ? `${low}` : `${low} to ${high}`;
}

export function gainText({ usd }: Gain, billUsd: number): string {
  return span(usd && { low: usd.low / billUsd, high: usd.high / billUsd });
}

export function adviceOf({ recommended, usd, changes }: Lever): string {
  if (recommended) return 'recommended';
  if (!usd) return "can't tell";
  if (usd.high <= 0) return usd.high < 0 ? 'would cost more' : 'nothing to gain here';
  if (usd.low < 0) return 'may cost more';
  return changes.some(({ applies }) => applies) ? 'not recommended' : 'nothing to gain here';
}

export function basisOf({ history, fit, billUsd }: Tuning): string[] {
  const { project, conversations, firstDay, lastDay, unpricedTurns } = history;
  const unpriced =
    unpricedTurns > 0 ? [`${count(unpricedTurns, 'turn')} with no known price left out. See \`waybill report\`.`] : [];
  if (billUsd === 0)
    return [
      `There is no priced history to replay${project ? ` in ${project}` : ''}, so nothing can be estimated.`,
      ...unpriced,
    ];
  const error = (ratio(fit.modelledUsd, fit.loggedUsd) ?? 1) - 1;
  const days = firstDay === lastDay ? `on ${firstDay}` : `between ${firstDay} and ${lastDay}`;
  return [
    `An estimate, from a replay of ${count(conversations, 'conversation')} in ${project ?? 'all projects'}${firstDay ? `, begun ${days}` : ''}. At today's prices and your present settings they would cost ${dollars(billUsd)}. With no change and the prices of the time, the replay gives ${dollars(fit.modelledUsd)} for a logged ${dollars(fit.loggedUsd)}.`,
    ...(Math.abs(error) > GOOD_FIT ? [`That is ${percent(Math.abs(error))} out, so the figures below are rough.`] : []),
    ...unpriced,
  ];
}

/** `flags` are those that the command to apply them needs too. */
export function tuningSections(tuning: Tuning, flags = ''): Section[] {
  const { levers, combined, billUsd } = tuning;
  const hosts = new Set(levers.flatMap(({ changes }) => changes.flatMap(({ host }) => host ?? [])));
  const details = levers.flatMap(({ id, changes }) =>
    changes.map((change) => {
      const whose =
        change.host && (hosts.size > 1 || change.host !== 'claude-code') ? `, ${HOST_FACTS[change.host].title}` : '';
      const own = changes.length > 1 && change.applies ? ` (${gainText(change, billUsd)})` : '';
      return `${id}${whose}${own}: ${change.summary} ${change.caution ?? ''}`;
    }),
  );
  const { usd } = combined;
  const named = levers.length < LEVERS.length ? ` ${combined.levers.join(' ')}` : '';
  const advice =
    usd && combined.levers.length > 0
      ? `${combined.levers.length > 1 ? 'Together the recommended levers' : 'The recommended lever'} would have saved ${gainText(combined, billUsd)}, or ${dollars(usd.low)} to ${dollars(usd.high)}. Apply: \`waybill tune --apply${named}${flags}\`.`
      : `Nothing is recommended. To take a lever all the same: \`waybill tune --apply ID${flags}\`.`;
  const rows = levers.map((lever) => [lever.id, adviceOf(lever), gainText(lever, billUsd)]);
  return [
    { blocks: [...basisOf(tuning), ...table(['Lever', 'Advice', 'Would save'], rows, 2), details] },
    {
      blocks: [advice, ...(billUsd > 0 ? [ABOUT_RANGES] : [])],
    },
  ];
}

function near(file: string): string {
  const way = relative(process.cwd(), file);
  return way.startsWith('..') ? file : way;
}

const leverOf = ({ lever, host }: { lever: string; host: HostName | null }): string =>
  host ? `${lever}, ${HOST_FACTS[host].title}` : lever;

function editLine({ path, was, now, isItem }: Made): string {
  const [name, from, to] = [nameOfSetting(path), JSON.stringify(was), JSON.stringify(now)];
  if (isItem) return `${name}: add ${to}`;
  if (now === undefined) return `${nameOfSetting(path.slice(0, -1))}: remove ${from}`;
  return `${name}: ${to}${was === undefined ? '' : ` (was ${from})`}`;
}

export function formatPlan(planned: readonly Planned[]): string {
  const parts = planned.map(({ row, file, undo }) => {
    const estimate = row.predicted ? `Estimated saving: ${span(row.predicted)} of the bill.` : 'Its saving is unknown.';
    const isNewPolicy = !row.host && undo.began === undo.before;
    return [
      asText([{ blocks: [`${leverOf(row)}: ${row.summary} ${estimate}`] }]),
      `  ${near(file)}${isNewPolicy ? ', which starts as the policy that `waybill init` writes' : ''}`,
      ...undo.made.map((made) => `    ${editLine(made)}`),
    ].join('\n');
  });
  return parts.join('\n\n');
}

export function formatUndone(undone: readonly Undone[]): string {
  return undone
    .flatMap((each) => [
      `Undid ${leverOf(each)}: ${near(each.file)}`,
      ...each.kept.map((name) => `  Kept ${name}, which has been changed since.`),
    ])
    .join('\n');
}

/** For `savings`. */
export function observedSections(observations: readonly Observation[]): Section[] {
  if (observations.length === 0) return [];
  const lines = observations.map(({ levers, project, appliedAt, undoneAt, predicted, observed, before, after }) => {
    const when = `${appliedAt.slice(0, 10)}${undoneAt ? ` to ${undoneAt.slice(0, 10)}` : ''}`;
    const spell = ({ usdPerTurn, conversations }: Observation['before']): string =>
      `${dollars(usdPerTurn)} in ${count(conversations, 'conversation')}`;
    const seen =
      after.conversations === 0
        ? 'nothing observed yet'
        : `observed ${percent(observed)}. A turn cost ${spell(before)} before, and ${spell(after)} after`;
    return `${levers.join(', ')} (${project ?? 'all projects'}, from ${when}): predicted saving ${span(predicted)}, ${seen}.`;
  });
  const caveat =
    'These have no control. The work and the models changed too, so a difference shows neither a saving nor a loss.';
  return [{ title: 'Settings from tune: no control', blocks: [lines, caveat] }];
}
