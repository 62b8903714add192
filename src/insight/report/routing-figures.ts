import { familyOf, isModel } from '../../core/policy/ladder.js';
import { type Cell, countOf, type Tally, tally } from './cells.js';
import { atEffort, groupBy, modelName, mostFirst, sum } from './sums.js';

export interface RoutingFigures {
  /** Named no model, and ran on the parent's with no rule choosing it. */
  inherited: Tally;
  /** Those of them that ran on Opus or Fable. */
  inheritedDear: Tally;
  /** Named no model in the call, and ran on Opus or Fable. A log does not say whether an agent's file chose that. */
  dearByDefault: Tally;
  /** `observed`: the policy only observed, and nothing was changed. */
  rerouted: ({ rule: string | null; from: string | null; to: string | null; observed: boolean } & Tally)[];
  denied: { rule: string | null; observed: boolean; count: number }[];
  /** The gate or the call chose one model, and another ran. */
  notHonoured: ({ chosen: string; ran: string } & Tally)[];
  /** Dispatches in which one worker changed its model, as after a resume. */
  drifted: number;
  /** Denied, and run by the host all the same. */
  ignoredGate: Tally;
  /** No gate saw them before they ran. */
  ungated: Tally;
  /** Those of them that the hook recorded all the same: no tool call started them, as for a workflow's agents. */
  ungateable: Tally;
}

function isSame(one: string, other: string): boolean {
  return isModel(one, other) || isModel(other, one) || modelName(one) === modelName(other);
}

function wasMoved({ action, modelAsked, modelChosen }: Cell): boolean {
  return (
    (action === 'atMost' || action === 'atLeast') && modelChosen !== null && !isSame(modelChosen, modelAsked ?? '')
  );
}

/** A rule may change the effort and leave the model. */
function wasRerouted(cell: Cell): boolean {
  const { source, action, effortChosen } = cell;
  return (
    wasMoved(cell) || (source === 'hook' && effortChosen !== null && (action === 'atMost' || action === 'atLeast'))
  );
}

function ruleChoseModel({ mode, action }: Cell): boolean {
  return mode === 'enforce' && (action === 'atMost' || action === 'atLeast');
}

const ranDear = ({ modelRan }: Cell): boolean => ['opus', 'fable'].includes(familyOf(modelRan) ?? '');

function chosenFor(cell: Cell): string | null {
  if (cell.mode !== 'observe' && cell.verdict !== 'denied' && wasMoved(cell)) return cell.modelChosen;
  return cell.modelNamed && cell.modelAsked !== 'inherit' ? cell.modelAsked : null;
}

export function routingFigures(cells: readonly Cell[]): RoutingFigures {
  const ran = cells.filter((cell) => cell.ran);
  const inherited = ran
    .filter((cell) => !ruleChoseModel(cell))
    .filter(
      ({ route, modelNamed, modelAsked, modelRan }) =>
        route !== 'offsite' && modelNamed === 0 && modelAsked && modelRan && isSame(modelRan, modelAsked),
    );
  const ungated = ran.filter(({ gated, route }) => !gated && route !== 'offsite');
  const denied = cells.filter(
    ({ verdict, mode, action }) =>
      verdict === 'denied' || (mode === 'observe' && (action === 'deny' || action === 'offsite')),
  );
  const unhonoured = ran.flatMap((cell) => {
    const chosen = chosenFor(cell);
    return chosen && cell.modelRan && !isSame(cell.modelRan, chosen)
      ? [{ ...cell, pair: { chosen, ran: modelName(cell.modelRan) } }]
      : [];
  });
  const move = ({ rule, modelAsked, modelChosen, effortChosen, mode }: Cell) => ({
    rule,
    from: modelAsked && modelName(modelAsked),
    to: atEffort(modelChosen, effortChosen),
    observed: mode === 'observe',
  });
  return {
    inherited: tally(inherited),
    inheritedDear: tally(inherited.filter(ranDear)),
    dearByDefault: tally(ran.filter((cell) => cell.source === 'log' && cell.modelNamed === null && ranDear(cell))),
    rerouted: groupBy(ran.filter(wasRerouted), move)
      .map((group) => ({ ...move(group[0]), ...tally(group) }))
      .sort(mostFirst),
    denied: groupBy(denied, ({ rule, verdict }) => [rule, verdict === 'denied'])
      .map((group) => ({ rule: group[0].rule, observed: group[0].verdict !== 'denied', count: countOf(group) }))
      .sort(mostFirst),
    notHonoured: groupBy(unhonoured, ({ pair }) => pair)
      .map((group) => ({ ...group[0].pair, ...tally(group) }))
      .sort(mostFirst),
    drifted: sum(cells, ({ drifted }) => drifted),
    ignoredGate: tally(ran.filter(({ verdict }) => verdict === 'denied')),
    ungated: tally(ungated),
    ungateable: tally(ungated.filter(({ source }) => source === 'hook')),
  };
}
