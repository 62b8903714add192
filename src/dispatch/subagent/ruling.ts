// What the controller and the person are told of the gate's decision.
import type { GateDecision } from '../../core/policy/gate.js';
import { isModel } from '../../core/policy/ladder.js';
import { clip, count } from '../../core/text.js';
import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';
import type { BriefReading, Call } from './call.js';
import { rungName, shortName, show } from './screen.js';

const DENIALS_BEFORE_TELLING = 3;

export interface Admitted {
  id: string;
  call: Call;
  reading: BriefReading;
  decision: GateDecision;
}

/** Shows where an admitted call goes, and returns what the controller is to read. Nothing when it goes as it is. */
export function announceRoute(context: Context, admitted: Admitted): string | undefined {
  const { id, call, reading, decision } = admitted;
  const { policy } = context.inForce;
  const { continues, tell = [] } = reading;
  // A line from inside a worker is shown later, away from its call.
  const name = call.parentAgent ? ` [${clip(call.description, 40)}]` : '';
  if (policy.mode === 'observe') {
    const would = whatWouldHappen(admitted);
    if (would) show(context, decision.worker ? 'step' : 'problem', `observing only, would ${would}${name}`);
    return undefined;
  }

  const { worker, rule, passedOver } = continues ? { ...continues, rule: null, passedOver: undefined } : decision;
  const lines = [...(passedOver ? [passedOver] : []), ...tell];
  if (continues) {
    const on = worker ? rungName(worker) : shortName(call.model);
    const left = continues.items.length > 0 ? `, with ${count(continues.items.length, 'item')}` : '';
    show(
      context,
      'step',
      `${continues.reason === 'escalation' ? 'escalated to' : 'trying again on'} ${on}${left}.${name}`,
    );
    lines.unshift(`continues${worker ? ` on ${on}` : ''}`);
  } else if (worker) {
    show(
      context,
      'step',
      `sent to ${instead(admitted, shortName)} (rule ${rule})${passedOver ? `; ${passedOver}` : ''}.${name}`,
    );
    lines.unshift(`runs on ${instead(admitted, String)} (rule ${rule})`);
  }
  if (lines.length === 0) return undefined;
  return `Waybill: dispatch ${continues?.dispatchId ?? id}${continues || worker ? ' ' : ': '}${lines.join('; ')}.`;
}

/** `haiku, not opus`, or where the model stays, `low effort, not medium`. */
function instead({ call, decision }: Admitted, named: (model: string) => string): string {
  const worker = rungName(decision.worker ?? '');
  if (call.model && !isModel(call.model, decision.model ?? '')) return `${worker}, not ${named(call.model)}`;
  return call.effort && decision.effort && call.effort !== decision.effort ? `${worker}, not ${call.effort}` : worker;
}

function whatWouldHappen(admitted: Admitted): string | null {
  const { reading, decision } = admitted;
  const { action, rule, worker, message } = decision;
  if (action === 'deny') return `deny this (rule ${rule}): ${inBrief(reading.facts?.fault || message)}`;
  if (action === 'ask') return `ask you (rule ${rule}): ${inBrief(message)}`;
  if (action === 'offsite') return `send this offsite, to ${worker} (rule ${rule}).`;
  return worker && `send this to ${instead(admitted, shortName)} (rule ${rule}).`;
}

/** What the controller reads of a denied dispatch. However quiet the screen is kept, it shows the third alike. */
export function denialFor(context: Context, id: string, runTool: string): string {
  const { ledger, tellUser } = context;
  const { rule, reason, fault, action, session } = dispatches.get(ledger, id) as DispatchRow;
  const alike = ledger.get<{ total: number }>(
    `SELECT count(*) AS total FROM dispatches JOIN briefs ON dispatchId = id
     WHERE session = ? AND verdict = 'denied' AND rule = ? AND prompt IS (SELECT prompt FROM briefs WHERE dispatchId = ?)`,
    session,
    rule,
    id,
  );
  if (alike && alike.total >= DENIALS_BEFORE_TELLING) {
    tellUser(`the same dispatch has been denied ${alike.total} times by rule ${rule}. See \`waybill log ${id}\`.`);
  } else {
    show(context, 'problem', `denied (rule ${rule}): ${inBrief(fault || reason)}`);
  }
  const opening = `Waybill denied this dispatch (rule ${rule}): ${reason?.trimEnd()}`;
  if (action !== 'offsite') return fault ? `${opening}\nThe fault: ${fault}` : opening;
  return `${opening}. Call the tool ${runTool} with {"dispatch": "${id}"}. If you have no such tool, run \`waybill run --dispatch ${id}\`. Either returns one verified digest.`;
}

/** The first sentence. What follows it is for the controller. */
function inBrief(text: string | null): string {
  return clip(
    (text ?? '')
      .split(/(?<=\.)\s|\n/, 1)
      .join()
      .replace(/[^.?!]$/, '$&.'),
    140,
  );
}
