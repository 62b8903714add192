import { clip, count, dollars, listSome, number } from '../../core/text.js';
import type { ControllerFigures } from './controller-figures.js';
import type { DispatchFigures } from './dispatch-figures.js';
import { costOf, percent } from './figures-text.js';
import type { OutcomeFigures } from './outcome-figures.js';
import type { RouteFigures } from './route-figures.js';
import type { RoutingFigures } from './routing-figures.js';
import type { UnknownFigures } from './unknown-figures.js';
import type { UsageFigures } from './usage-figures.js';

export interface Figures {
  usage: UsageFigures;
  dispatches: DispatchFigures;
  routing: RoutingFigures;
  outcomes: OutcomeFigures;
  routes: RouteFigures;
  controller: ControllerFigures;
  unknown: UnknownFigures;
}

export interface Finding {
  id: string;
  /** What was seen, and what to do about it. */
  text: string;
}

/** Fewer commands than this are quicker to run than to hand out. */
const WORTH_HANDING_OUT = 10;

/** What to act on, most pressing first. No finding claims a saving. */
export function findingsOf(report: Figures): Finding[] {
  const { routing, outcomes, routes, controller, unknown, dispatches, usage } = report;
  const some = (amount: number): string => count(amount, 'dispatch', 'dispatches');
  const { ignoredGate, inheritedDear, ungated } = routing;
  const [unhonoured] = routing.notHonoured;
  const [run] = controller.commandRuns;
  const workflow = usage.bySpender.find(({ spender }) => spender === 'workflow');
  const unpriced = unknown.unpriced.map(({ model }) => model);
  const findings: Record<string, string | false | undefined | null> = {
    waiting: outcomes.waiting > 0 && `Waiting for a person: ${some(outcomes.waiting)}. See \`waybill log --waiting\`.`,
    'ignored-gate':
      ignoredGate.count > 0 &&
      `The host ignored the gate and ran ${some(ignoredGate.count)} that it had denied. Run \`waybill doctor\`.`,
    'not-honoured':
      unhonoured &&
      `${some(unhonoured.count)} meant for ${unhonoured.chosen} ran on ${unhonoured.ran} (${costOf(unhonoured)}). A setting may override the model: run \`waybill doctor\`.`,
    'false-done': outcomes.falseDone?.count
      ? `${number(outcomes.falseDone.count)} of ${count(outcomes.falseDone.of, 'checked attempt')} said "done" while the check failed. See \`waybill log\`.`
      : null,
    inherited:
      inheritedDear.count > 0 &&
      `${number(inheritedDear.count)} of ${some(dispatches.ran.count)} named no model and inherited Opus or Fable (cost ${costOf(inheritedDear)}). See what a policy would change: \`waybill policy replay\`.`,
    ungated:
      ungated.count > 0 &&
      (ungated.count === dispatches.ran.count
        ? 'No dispatch passed a gate, so none was checked. Set one up: `waybill init`.'
        : `${some(ungated.count)} ran with no gate (cost ${costOf(ungated)}). If any is newer than your set-up, run \`waybill doctor\`.`),
    mismatch:
      routes.mismatch &&
      `The gate sent ${some(routes.mismatch.sentByGate)} offsite, and Waybill ran ${number(routes.mismatch.runs)}. Compare them in \`waybill log\`.`,
    'command-run':
      run &&
      run.commands >= WORTH_HANDING_OUT &&
      `A controller ran ${number(run.commands)} near-identical commands itself (${clip(run.example, 40)}). A contract could hand them out.`,
    unpriced:
      unpriced.length > 0 && `No price is known for ${listSome(unpriced, 2)}. Add it to prices.yaml in WAYBILL_HOME.`,
    workflows:
      workflow &&
      `Workflow agents, which no gate sees, cost ${dollars(workflow.costUsd)}. Name their model in the script.`,
    reread:
      (controller.reread.costShare ?? 0) > 0.5 &&
      `Re-reading context is ${percent(controller.reread.costShare)} of the controllers' cost. Start a new conversation for a new task.`,
  };
  return Object.entries(findings).flatMap(([id, text]) => (text ? [{ id, text }] : []));
}
