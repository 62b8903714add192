// What the verdict, the screen and Waybill's own escalation all need to know of the call that takes a dispatch up again.
import type { AttemptRow } from '../../ledger/attempts.js';
import type { DispatchRow } from '../../ledger/dispatches.js';

/** A fork can't be given another model, and only a workflow can start a workflow's agent. */
export function roleToContinue({ role }: DispatchRow): string | null {
  return role === 'fork' || role === 'workflow-subagent' ? 'general-purpose' : role;
}

/** The start of the gap that says why Waybill's own call was refused. */
export function notSentUp({ worker, modelChosen }: AttemptRow): string {
  return `Waybill could not send it up from ${worker ?? modelChosen}: `;
}

export function whyNotSentUp({ gaps }: DispatchRow, attempt: AttemptRow): string | undefined {
  const start = notSentUp(attempt);
  return gaps.findLast((gap) => gap.startsWith(start))?.slice(start.length);
}
