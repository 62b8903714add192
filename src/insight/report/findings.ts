import { clip, count, dollars, listSome, number } from '../../core/text.js';
import type { BillFigures, Cause } from './bill-figures.js';
import type { ControllerFigures } from './controller-figures.js';
import type { DispatchFigures } from './dispatch-figures.js';
import { costOf, percent } from './figures-text.js';
import type { OutcomeFigures } from './outcome-figures.js';
import { MANY_RESUMES } from './resumed.js';
import type { RouteFigures } from './route-figures.js';
import type { RoutingFigures } from './routing-figures.js';
import { sum } from './sums.js';
import type { UnknownFigures } from './unknown-figures.js';
import type { UsageFigures } from './usage-figures.js';

export interface Figures {
  usage: UsageFigures;
  bill: BillFigures;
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
  /** What the thing that was seen cost, which is no saving. Null where that is unknown. */
  usd: number | null;
  /** The command that acts on it. */
  command: string;
}

/** What was seen, the words that lead to the command, the command's arguments, and the money. */
type Draft = [seen: string, lead: string, args: string, usd?: number | null];
type Drafts = Record<string, Draft | false | undefined | null>;

/** Fewer commands than this are quicker to run than to hand out. */
const WORTH_HANDING_OUT = 10;
/** Of the controllers' cost. */
const WORTH_A_LOOK = 0.02;
/** With less to a turn, no conversation is near the smallest safe window. */
const LONG_CONTEXT = 150_000;

const some = (amount: number): string => count(amount, 'dispatch', 'dispatches');

function aboutUngated({ ungated, ungateable }: RoutingFigures, ran: number, isHooked: () => boolean): Draft {
  const cost = `(cost ${costOf(ungated)})`;
  if (ungateable.count === ungated.count) {
    const seen = `Workflows, forked skills or the like started ${some(ungated.count)}, which no hook can gate ${cost}.`;
    return [seen, 'Name their models in their own files, or give such work to', 'run', ungated.costUsd];
  }
  if (ungated.count === ran && ungateable.count === 0 && !isHooked())
    return [`No dispatch passed a gate, so none was checked ${cost}.`, 'Set one up:', 'init', ungated.costUsd];
  const seen = `${some(ungated.count)} ran with no gate ${cost}.`;
  return [seen, 'If any is newer than your set-up, run', 'doctor', ungated.costUsd];
}

function aboutDispatches({ routing, outcomes, routes, dispatches, usage }: Figures, isHooked: () => boolean): Drafts {
  const { ignoredGate, inheritedDear, dearByDefault } = routing;
  const { waiting, falseDone, oftenResumed } = outcomes;
  const [resumed] = oftenResumed.most;
  const [unhonoured] = routing.notHonoured;
  const workflow = usage.bySpender.find(({ spender }) => spender === 'workflow');
  return {
    waiting: waiting > 0 && [`Waiting for a person: ${some(waiting)}.`, 'See', 'log --waiting'],
    'ignored-gate': ignoredGate.count > 0 && [
      `The host ignored the gate and ran ${some(ignoredGate.count)} that it had denied.`,
      'Run',
      'doctor',
      ignoredGate.costUsd,
    ],
    'not-honoured': unhonoured && [
      `${some(unhonoured.count)} meant for ${unhonoured.chosen} ran on ${unhonoured.ran} (${costOf(unhonoured)}).`,
      'A setting may override the model: run',
      'doctor',
      unhonoured.costUsd,
    ],
    'false-done': falseDone?.count
      ? [
          `${number(falseDone.count)} of ${count(falseDone.of, 'checked attempt')} said "done" while the check failed.`,
          'See',
          'log',
        ]
      : null,
    inherited: inheritedDear.count > 0 && [
      `${number(inheritedDear.count)} of ${some(dispatches.ran.count)} named no model and inherited Opus or Fable (cost ${costOf(inheritedDear)}).`,
      'Weigh a rung lower:',
      'tune inherited',
      inheritedDear.costUsd,
    ],
    'dear-by-default': dearByDefault.count > 0 && [
      `${some(dearByDefault.count)} ran on Opus or Fable with no model in the call (cost ${costOf(dearByDefault)}). The logs don't say whether an agent's file chose it.`,
      'Check the files of the roles that are listed by',
      'report --full',
      dearByDefault.costUsd,
    ],
    ungated: routing.ungated.count > 0 && aboutUngated(routing, dispatches.ran.count, isHooked),
    resumed: resumed && [
      `A worker was resumed ${number(resumed.times)} times, each time with all its earlier context${oftenResumed.count > 1 ? `, and ${number(oftenResumed.count - 1)} more at least ${MANY_RESUMES} times` : ''} (cost ${dollars(oftenResumed.pricedUsd)}).`,
      'A new brief or a dearer model may do better. See',
      `log ${resumed.id}`,
      oftenResumed.pricedUsd,
    ],
    mismatch: routes.mismatch && [
      `The gate sent ${some(routes.mismatch.sentByGate)} offsite, and Waybill ran ${number(routes.mismatch.runs)}.`,
      'Compare them in',
      'log',
    ],
    workflows: workflow && [
      `Workflow agents, which no gate sees, cost ${dollars(workflow.costUsd)}.`,
      'Name their model in the script, or give such work to',
      'run',
      workflow.costUsd,
    ],
  };
}

function aboutControllers({ bill, controller, unknown }: Figures): Drafts {
  const usdOf = (...causes: Cause[]): number => sum(bill.parts, ({ cause, usd }) => (causes.includes(cause) ? usd : 0));
  const ifDear = (what: string, usd: number, lead: string, args: string): Draft | false =>
    usd > bill.totalUsd * WORTH_A_LOOK && [
      `${what} cost ${dollars(usd)}, ${percent(usd / bill.totalUsd)} of the controllers' bill.`,
      lead,
      args,
      usd,
    ];
  const [run] = controller.commandRuns;
  const [tool] = bill.toolOutput;
  const unpriced = unknown.unpriced.map(({ model }) => model);
  const isLong = controller.contextByTurn.some(({ main }) => (main ?? 0) > LONG_CONTEXT);
  return {
    'base-context': ifDear('The base context', usdOf('base-context'), 'Look for unused parts:', 'tune tools'),
    'tool-output': ifDear(
      `Carrying tool output, above all ${clip(tool?.tool ?? '', 30)}'s,`,
      usdOf('tool-output'),
      isLong ? 'Weigh a cap or a smaller window:' : 'Weigh a cap:',
      isLong ? 'tune output window' : 'tune output',
    ),
    reread:
      isLong &&
      ifDear(
        'Carrying long conversations',
        usdOf('conversation', 'reports'),
        'Weigh compacting sooner:',
        'tune window',
      ),
    'cache-lost': ifDear(
      'Pauses that outlasted a five-minute cache',
      bill.cacheLost.find(({ why }) => why === 'idle')?.usd ?? 0,
      'Weigh keeping it for an hour:',
      'tune cache',
    ),
    'command-run': run &&
      run.commands >= WORTH_HANDING_OUT && [
        `A controller ran ${number(run.commands)} near-identical commands itself (${clip(run.example, 40)}).`,
        'Hand such work out with a contract:',
        'run',
      ],
    unpriced: unpriced.length > 0 && [
      `No price is known for ${listSome(unpriced, 2)}.`,
      'Add it to prices.yaml in WAYBILL_HOME, and run',
      'report',
    ],
  };
}

/** What to act on, by the money that it concerns. No finding claims a saving. */
export function findingsOf(report: Figures, isHooked: () => boolean): Finding[] {
  return Object.entries({ ...aboutDispatches(report, isHooked), ...aboutControllers(report) })
    .flatMap(([id, draft]) => {
      if (!draft) return [];
      const [seen, lead, args, usd = null] = draft;
      return [{ id, text: `${seen} ${lead} \`waybill ${args}\`.`, usd, command: `waybill ${args}` }];
    })
    .sort((a, b) => (b.usd ?? -1) - (a.usd ?? -1));
}
