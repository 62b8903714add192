import { clip, number } from '../core/text.js';
import {
  armRows,
  cautionsOf,
  conclusionOf,
  HOW_TO_MEASURE,
  NOTHING_ROUTED,
  outcomeName,
  redoSummary,
  rungRows,
  settingOf,
} from '../insight/savings/describe.js';
import { WINDOW_BASIS, windowConclusion, windowRows, windowSetting } from '../insight/savings/describe-window.js';
import type { RuleSaving, Savings } from '../insight/savings/savings.js';
import type { WindowSaving } from '../insight/savings/window.js';
import { type Section, table } from './document.js';
import { observedSections } from './tune.js';

const MOST_REDOS = 5;
const NOTHING_MATCHES =
  'Nothing matches: no dispatch in this scope was sent to a cheaper model. Widen --since, --until, --project or --host.';

function ruleSection(rule: RuleSaving): Section {
  const outcomes = rule.routed.outcomes
    .filter(({ count }) => count > 0)
    .map(({ outcome, count }) => `${number(count)} ${outcomeName(outcome, rule)}`);
  const cautions = cautionsOf(rule);
  return {
    title: `${clip(rule.rule, 28)}: ${rule.verdict} (${settingOf(rule)})`,
    blocks: [
      conclusionOf(rule),
      ...(cautions.length > 0 ? [cautions] : []),
      ...table(['', 'Routed', ...(rule.holdout ? ['Held out'] : [])], armRows(rule)),
      ...table(['Rung', 'Tries', 'Passed', 'Cost of a try'], rungRows(rule)),
      ...(outcomes.length > 0 ? [`Routed: ${outcomes.join(', ')}.`] : []),
    ],
  };
}

function windowSection(window: WindowSaving): Section {
  return {
    title: `The window: ${window.verdict} (${windowSetting(window)})`,
    blocks: [windowConclusion(window), ...table(['', 'Lower window', 'Held out'], windowRows(window)), WINDOW_BASIS],
  };
}

/** `isNarrowed`: it is of some dates, a project or a host, so what it lacks may well be elsewhere. */
export function savingsSections({ rules, windows, tunings, redos }: Savings, isNarrowed = false): Section[] {
  const shown = redos.latest
    .slice(0, MOST_REDOS)
    .map(({ dispatchId, description, suspected, kind, evidence, quotes, byDispatch }) => {
      const name = description ? `${dispatchId} "${clip(description, 40)}"` : dispatchId;
      const example = quotes[0] ? ` For one: \`${clip(quotes[0], 60)}\`` : '';
      return `${name}, ${suspected ? 'suspected' : kind}${byDispatch ? ` by ${byDispatch}` : ''}: ${evidence}${example}`;
    });
  const more = redos.found + redos.suspected > MOST_REDOS ? ['`waybill ui` and --json list more.'] : [];
  const closing = [
    rules.length === 0 && (isNarrowed ? NOTHING_MATCHES : NOTHING_ROUTED),
    ((rules.length === 0 && !isNarrowed) || rules.some(({ holdout }) => !holdout)) && HOW_TO_MEASURE,
    rules.length > 0 &&
      "Costs are API-equivalent, with every send-back, escalation and linked redo, and the controller's turns on escalations. Brackets hold 95% intervals.",
  ].filter((line) => typeof line === 'string');
  const blocks = [redoSummary(redos), ...(shown.length > 0 ? [shown] : []), ...more];
  const redone = isNarrowed && redos.observed === 0 ? [] : [{ title: 'Silent redos', blocks }];
  const compared = [...rules.map(ruleSection), ...windows.map(windowSection), ...observedSections(tunings)];
  return rules.length === 0
    ? [...compared, { blocks: closing }, ...redone]
    : [...compared, ...redone, { blocks: closing }];
}
