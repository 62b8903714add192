// In a shared tree a worker can throw away what is not its own. This finds the rest of that, and keeps it for `waybill undo`.
import { join } from 'node:path';
import { isWaybillError } from '../../core/errors.js';
import { listSome } from '../../core/text.js';
import type { ToolLog } from '../../core/worker.js';
import { touchedBy } from '../../evidence/attribution.js';
import type { Frozen } from '../../evidence/freeze.js';
import type { Inspected } from '../../evidence/inspect.js';
import { discardedBy } from '../../evidence/sweeps.js';
import { inspectLoss, permitting } from '../../inspect/index.js';
import { attemptsOf } from '../../ledger/attempts.js';
import { briefs, dispatches } from '../../ledger/dispatches.js';
import { undoRecordsOf } from '../../tree/change.js';
import { recordChange } from '../../tree/record.js';
import type { Context } from '../context.js';
import { frozenOf } from '../same-work.js';
import { SNAPSHOT_MS } from './check-writes.js';

interface Subject {
  dispatchId: string;
  frozen: Frozen;
  toolLog: ToolLog | null;
}

/** Adds the loss of work that was accepted while this dispatch ran, which its own snapshot never held. Returns alarms. */
export async function keepLostWork(context: Context, subject: Subject, inspection: Inspected): Promise<string[]> {
  const { ledger, env } = context;
  const { dispatchId, frozen, toolLog } = subject;
  const { root, snapshot, contract, cwd } = frozen;
  const { tree: to, weakened } = inspection;
  if (!snapshot || !to || frozen.inspects === false) return [];
  const options = { env, deadline: Date.now() + SNAPSHOT_MS };
  const known = new Set(
    attemptsOf(ledger, dispatchId).flatMap(({ judgement }) =>
      (judgement?.weakened ?? []).flatMap(({ kind, path }) => (kind === 'work-lost' ? [path] : [])),
    ),
  );
  const discarded = toolLog && discardedBy(toolLog);
  const discards = (path: string): boolean => known.has(path) || Boolean(discarded?.(path));
  const wrote = toolLog ? touchedBy(toolLog, [root, join(root, cwd)]) : () => false;
  const isPermitted = permitting({ root, permit: contract.permit, commands: { cwd } });
  const lostFrom = new Map(
    weakened.flatMap(({ kind, path }) => (kind === 'work-lost' ? [[path, snapshot] as const] : [])),
  );

  try {
    for (const { id, before, tree: from, paths: theirs } of acceptedMeanwhile(context, dispatchId, root)) {
      const paths = theirs.filter((path) => discards(path) || wrote(join(root, path)));
      if (paths.length === 0) continue;
      const loss = {
        whose: `the accepted changes of dispatch ${id}`,
        discards,
        isGiven: () => false,
        mayNeed: () => true,
        mayDelete: () => true,
      };
      for (const finding of await inspectLoss({ root, before, from, to, paths }, loss, options)) {
        if (!lostFrom.has(finding.path))
          weakened.push({ ...finding, refutes: finding.refutes && !isPermitted(finding) });
        lostFrom.set(finding.path, from);
      }
    }
    const isKept = undoRecordsOf(ledger.home, dispatchId).length > 0;
    const lost = weakened.filter(({ kind, refutes }) => kind === 'work-lost' && refutes);
    for (const from of new Set(lostFrom.values())) {
      const paths = lost
        .map(({ path }) => path)
        .filter((path) => lostFrom.get(path) === from && !(isKept && known.has(path)));
      await recordChange(context, { dispatchId, root, from, to, paths, ...options });
    }
    for (const finding of lost) finding.detail += `; \`waybill undo ${dispatchId}\` does that`;
    const names = listSome(
      lost.map(({ path }) => path),
      5,
    );
    return lost.length > 0
      ? [`the worker reverted work that was not its own in ${names}; \`waybill undo ${dispatchId}\` restores that`]
      : [];
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return [`what the worker may have reverted could not be recorded: ${error.message}`];
  }
}

/** Keeps the snapshot of accepted work, so that its loss at another worker's hand can be found and put right. */
export function rememberAccepted({ ledger }: Context, dispatchId: string, { tree, own }: Inspected): void {
  const frozen = frozenOf(ledger, dispatchId);
  if (!frozen || !tree || own.length === 0) return;
  // A dispatch that starts later has this work in its own snapshot.
  const underWay = "project = ? AND id != ? AND (verdict = 'running' OR (next = 'escalate' AND resolvedAt IS NULL))";
  if (dispatches.where(ledger, underWay, frozen.root, dispatchId).length > 0)
    briefs.update(ledger, dispatchId, { frozen: { ...frozen, accepted: { tree, paths: own } } });
}

/** Oldest first, so that the latest state of a file is the one to restore. */
function acceptedMeanwhile({ ledger }: Context, dispatchId: string, root: string) {
  const since = dispatches.get(ledger, dispatchId)?.startedAt ?? Date.now();
  return dispatches
    .where(
      ledger,
      "project = ? AND verdict = 'accepted' AND endedAt >= ? AND id != ? ORDER BY endedAt",
      root,
      since,
      dispatchId,
    )
    .flatMap(({ id }) => {
      const { accepted, snapshot: before } = frozenOf(ledger, id) ?? {};
      return accepted && before ? [{ id, before, ...accepted }] : [];
    });
}
