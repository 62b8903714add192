// A worker is often stopped because it is doing harm. It gets no verdict, but its edits stay in the tree.
import { isWaybillError } from '../../core/errors.js';
import { clip, oneLine } from '../../core/text.js';
import { describeWeakening, summarize, summarizeUnsure } from '../../core/verdict/weakened.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import type { Context } from '../context.js';
import { addGap } from '../lifecycle.js';
import { frozenOf } from '../same-work.js';
import { baselineOf, dropBaselineOf } from './baselines.js';
import { SNAPSHOT_MS } from './check-writes.js';
import type { Conversation } from './conversation.js';
import { keepLostWork, readEdits } from './edits.js';
import { show } from './screen.js';

const FINDINGS_TOLD = 10;

/** Inspects what a stopped worker left, and shows the person any finding. Returns what the controller is to read. */
export async function inspectStopped(
  context: Context,
  conversation: Conversation,
  attempt: AttemptRow,
): Promise<string | undefined> {
  const { ledger, env, inForce } = context;
  const { dispatchId, startedAt } = attempt;
  const frozen = attempt.place ? null : frozenOf(ledger, dispatchId);
  const baseline = frozen?.snapshot
    ? { root: frozen.root, tree: frozen.snapshot, head: frozen.head ?? null, takenAt: startedAt }
    : baselineOf(ledger, attempt);
  const toolLog = conversation.toolLogOf?.(attempt);
  if (!baseline || !toolLog || inForce.policy.inspect === 'off') return undefined;
  try {
    const options = { env, deadline: Date.now() + SNAPSHOT_MS, inspects: true };
    const edits = await readEdits(conversation, baseline, toolLog, options);
    if (!edits || edits.findings.length + edits.unsure.length === 0) return undefined;
    const kept = await keepLostWork(context, dispatchId, baseline, edits);
    const undo = kept.length > 0 ? ` \`waybill undo ${dispatchId}\` restores what was lost.` : '';
    const unsure = edits.unsure.length > 0 ? [summarizeUnsure(edits.unsure)] : [];
    const found = edits.findings.length > 0 ? [`left ${summarize(edits.findings)}`] : [];
    show(context, 'problem', `a worker was stopped, and ${[...found, ...unsure].join('; ')}.${undo}`);
    if (inForce.policy.mode !== 'enforce') return undefined;
    const lines = [...edits.findings.slice(0, FINDINGS_TOLD).map(describeWeakening), ...unsure].map(
      (each) => `- ${clip(oneLine(each), 300)}`,
    );
    return [`Waybill: dispatch ${dispatchId} was stopped, and its edits have these.${undo}`, ...lines].join('\n');
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    addGap(ledger, dispatchId, `its edits could not be inspected: ${error.message}`);
    return undefined;
  } finally {
    dropBaselineOf(ledger, attempt);
  }
}
