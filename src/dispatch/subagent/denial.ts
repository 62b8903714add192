import { type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import type { Context } from '../context.js';

const DENIALS_BEFORE_TELLING = 3;

/** What the controller reads of a denied dispatch. A denial stays a denial, but the third alike tells the user too. */
export function denialFor({ ledger, tellUser }: Context, id: string, runTool: string): string {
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
  }
  const opening = `Waybill denied this dispatch (rule ${rule}): ${reason?.trimEnd()}`;
  if (action !== 'offsite') return fault ? `${opening}\nThe fault: ${fault}` : opening;
  return `${opening}. Call the tool ${runTool} with {"dispatch": "${id}"}. If you have no such tool, run \`waybill run --dispatch ${id}\`. Either returns one verified digest.`;
}
