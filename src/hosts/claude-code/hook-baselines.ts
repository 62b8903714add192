// Where Claude Code's events let Waybill record a tree before an agent edits it, and look at the controller's own edits.
import { statSync } from 'node:fs';
import { isWaybillError } from '../../core/errors.js';
import { clip, oneLine } from '../../core/text.js';
import { placeOf, type Weakened } from '../../core/verdict/weakened.js';
import type { ToolLog } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { show } from '../../dispatch/subagent/screen.js';
import { needsBaseline } from '../../dispatch/subagent/starts.js';
import type { TreeOptions } from '../../evidence/snapshot.js';
import { newId } from '../../ledger/table.js';
import { visitRecords } from '../../system/json-lines.js';
import { type Baseline, baselinesOf, dropBaselines, keepBaseline } from '../../tree/baseline-store.js';
import { removeExpired } from '../../tree/retention.js';
import type { Payload } from './hook-payload.js';
import { type LogRecord, textOf } from './records.js';
import { toolLogOf } from './worker-log.js';

/** An agent waits for some of these, and a tree that takes longer goes without. */
const BASELINE_MS = 10_000;
const FINDINGS_SHOWN = 3;

const sizeOf = (file: string | null | undefined): number => statSync(file ?? '', { throwIfNoEntry: false })?.size ?? 0;
const hasActed = ({ edits, commands }: ToolLog): boolean => edits.length + commands.length > 0;

export async function beforeWorker(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  if (needsBaseline(context, conversation, payload.agent_id ?? '')) await recordTree(payload, context, conversation);
}

export async function beforeTurn(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const isMidTurn = payload.source === 'compact' || Boolean(payload.agent_id);
  if (context.inForce.policy.inspect === 'all' && !isMidTurn) await recordTree(payload, context, conversation);
}

async function recordTree(payload: Payload, context: Context, { root, session }: Conversation): Promise<void> {
  const { takeBaseline } = await import('../../tree/baselines.js');
  const options = { env: context.env, deadline: Date.now() + BASELINE_MS };
  await takeBaseline(payload.agent_id ?? session, root, options, () => sizeOf(payload.transcript_path));
  removeExpired(context.ledger);
}

/** Shows the person what the inspection finds in the controller's edits since it last looked. The controller is told nothing. */
export async function inspectTurn(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const { ledger, env } = context;
  const { session } = conversation;
  const all = baselinesOf(ledger.home, session);
  const [oldest] = all;
  if (!oldest) return;
  const size = sizeOf(payload.transcript_path);
  const records: LogRecord[] = [];
  const keep = (record: LogRecord): unknown =>
    (record.type === 'assistant' || record.type === 'user') && records.push(record);
  visitRecords(payload.transcript_path ?? '', keep, oldest.logSize);
  if (!hasActed(toolLogOf(records))) return dropBaselines(ledger.home, session, all.at(-1)?.takenAt);

  // A turn that the person interrupts has no end of its own, and they may have edited since.
  const resumed = records.findLastIndex(isInterruption) + 1;
  const options = { env, deadline: Date.now() + BASELINE_MS, inspects: true, isController: true };
  const { keepLostWork, readEdits } = await import('../../dispatch/subagent/edits.js');
  try {
    const found = new Map<string, Weakened>();
    const id = newId('t');
    let advice = '';
    let now: Omit<Baseline, 'takenAt' | 'logSize'> | undefined;
    for (const [index, turn] of [records.slice(0, resumed), records.slice(resumed)].entries()) {
      // The prompt does not wait for its baseline, so one may have been finished after the turn's first edit.
      const before = (time: number): LogRecord[] => turn.filter(({ timestamp = '' }) => Date.parse(timestamp) < time);
      const taken = all.findLast(({ takenAt }) => !hasActed(toolLogOf(before(takenAt)))) ?? oldest;
      const moved = taken.root !== conversation.root;
      const baseline = moved ? await startOfWorktree(conversation.root, taken.takenAt, options) : taken;
      const edits = await readEdits(conversation, baseline, toolLogOf(turn), {
        ...options,
        namedOnly: index === 0 || moved,
      });
      if (!edits) continue;
      now = { root: baseline.root, tree: edits.tree, head: edits.head };
      for (const finding of edits.findings) found.set(`${finding.kind} ${placeOf(finding)}`, finding);
      const base = baseline.head && baseline.head !== edits.head ? ` --base ${baseline.head.slice(0, 12)}` : '';
      if ((await keepLostWork(context, id, baseline, edits)).length > 0)
        advice = `\`waybill undo ${id}\` restores what was lost.`;
      if (edits.findings.length > 0) advice ||= `\`waybill verify${base}\` says more.`;
    }
    const takenAt = now ? Date.now() : all.at(-1)?.takenAt;
    if (now && takenAt) keepBaseline(ledger.home, session, { ...now, takenAt, logSize: size });
    dropBaselines(ledger.home, session, takenAt);
    if (found.size > 0) show(context, 'problem', `${describeFindings([...found.values()])} ${advice}`);
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    dropBaselines(ledger.home, session);
    show(context, 'problem', `this turn's edits could not be inspected: ${error.message}.`);
  }
}

function isInterruption({ type, message }: LogRecord): boolean {
  return type === 'user' && textOf(message?.content).startsWith('[Request interrupted by user');
}

/** A worktree that the controller entered in this turn has no baseline, so its commit of that time stands for one. */
async function startOfWorktree(
  root: string,
  takenAt: number,
  options: TreeOptions,
): Promise<Omit<Baseline, 'logSize'>> {
  const head = await (await import('../../evidence/head-moves.js')).headAt(root, takenAt, options);
  return { root, tree: head, head, takenAt };
}

function describeFindings(findings: readonly Weakened[]): string {
  const named = findings
    .slice(0, FINDINGS_SHOWN)
    .map((finding) => `${finding.kind} at ${clip(oneLine(placeOf(finding)), 80)}`);
  const more = findings.length > FINDINGS_SHOWN ? ` and ${findings.length - FINDINGS_SHOWN} more` : '';
  return `this turn's own edits have ${named.join(', ')}${more}.`;
}
