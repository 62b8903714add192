import { createHash } from 'node:crypto';
import type { Contract } from '../core/contract/schema.js';
import type { Frozen } from '../evidence/freeze.js';
import { briefs, type DispatchRow, dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';

export function fingerprintOf({ step, check, guard }: Contract): string {
  const words = (text = ''): string => text.trim().replace(/\s+/g, ' ');
  return createHash('sha256')
    .update(`${words(step)}\0${words(check ?? guard)}`)
    .digest('hex')
    .slice(0, 24);
}

export function frozenOf(ledger: Ledger, dispatchId: string): Frozen | null {
  return (briefs.get(ledger, dispatchId)?.frozen as Frozen | null | undefined) ?? null;
}

/**
 * Unfinished dispatches that this contract sends again, newest first: the same step and check, and no new items.
 * One rule is often fanned out over several batches of items, and those are different work.
 */
export function earlierSendings(ledger: Ledger, frozen: Frozen): DispatchRow[] {
  const open = "(next IN ('escalate', 'person') OR verdict = 'blocked') AND resolvedAt IS NULL";
  return dispatches
    .where(
      ledger,
      `fingerprint = ? AND project = ? AND ${open} ORDER BY startedAt DESC`,
      fingerprintOf(frozen.contract),
      frozen.root,
    )
    .filter(({ id }) => {
      const first = frozenOf(ledger, id);
      if (!first || first.cwd !== frozen.cwd) return false;
      if (JSON.stringify(first.contract.items) === JSON.stringify(frozen.contract.items)) return true;
      const listed = new Set([...first.items, ...first.alreadyDone]);
      return frozen.items.length > 0 && frozen.items.every((item) => listed.has(item));
    });
}

/** The denial for work that waits for a person. */
export function waitingRefusal({ id, reason }: DispatchRow): { rule: string; message: string } {
  return {
    rule: 'waits-for-a-person',
    message: `This work is dispatch ${id}, which waits for a person: ${reason}. Do not send it again. Tell the user, who can read \`waybill log ${id}\` and then run \`waybill resolve ${id}\`.`,
  };
}
