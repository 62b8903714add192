// At the end of a turn, the person is shown what the inspection finds in the controller's own edits. It is told nothing.
import { isWaybillError } from '../../core/errors.js';
import { clip, oneLine } from '../../core/text.js';
import { placeOf, summarizeUnsure, type Weakened } from '../../core/verdict/weakened.js';
import type { Weakening } from '../../core/verdict/weakening.js';
import type { ToolLog } from '../../core/worker.js';
import type { Context } from '../../dispatch/context.js';
import type { Conversation } from '../../dispatch/subagent/conversation.js';
import { show } from '../../dispatch/subagent/screen.js';
import type { TreeOptions } from '../../evidence/snapshot.js';
import { newId } from '../../ledger/table.js';
import { visitRecords } from '../../system/json-lines.js';
import { type Baseline, baselinesOf, dropBaselines, keepBaseline } from '../../tree/baseline-store.js';
import { BASELINE_MS, sizeOf } from './hook-baselines.js';
import type { Payload } from './hook-payload.js';
import { blocksOf, type LogRecord, textOf } from './records.js';
import { toolLogOf } from './worker-log.js';

const FINDINGS_SHOWN = 3;

/** Some of the controller's work, and the tree that it started from. */
interface Stretch {
  toolLog: ToolLog;
  baseline: Baseline;
  /** The person has had the tree since, so only the files that the controller named are its own. */
  wasInterrupted: boolean;
}

interface Inspection {
  findings: Weakened[];
  unsure: Weakening[];
  advice: string;
  /** The tree as it was read, from which the next turn starts. */
  now?: Pick<Baseline, 'root' | 'tree' | 'head'>;
}

export async function inspectTurn(payload: Payload, context: Context, conversation: Conversation): Promise<void> {
  const { home } = context.ledger;
  const { session } = conversation;
  const baselines = baselinesOf(home, session);
  const [oldest, newest] = [baselines[0], baselines.at(-1)];
  if (!oldest || !newest) return;
  const logSize = sizeOf(payload.transcript_path);
  const stretches = stretchesOf(messagesSince(payload.transcript_path, oldest.logSize), baselines, oldest);
  if (!stretches.some(({ toolLog }) => hasActed(toolLog))) return dropBaselines(home, session, newest.takenAt);
  try {
    const { findings, unsure, advice, now } = await inspectStretches(context, conversation, stretches);
    const takenAt = now ? Date.now() : newest.takenAt;
    if (now) keepBaseline(home, session, { ...now, takenAt, logSize });
    dropBaselines(home, session, takenAt);
    if (findings.length > 0) show(context, 'problem', `${describeFindings(findings)} ${advice}`);
    else if (unsure.length > 0)
      show(context, 'problem', `after this turn's own edits, ${oneLine(summarizeUnsure(unsure))}. ${advice}`);
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    dropBaselines(home, session);
    show(context, 'problem', `this turn's edits could not be inspected: ${error.message}.`);
  }
}

function messagesSince(log: string | null | undefined, from: number): LogRecord[] {
  const records: LogRecord[] = [];
  const keep = (record: LogRecord): unknown =>
    (record.type === 'assistant' || record.type === 'user') && records.push(record);
  visitRecords(log ?? '', keep, from);
  return records;
}

/** A turn that the person interrupts has no end of its own, so its work is inspected with the next. */
function stretchesOf(records: readonly LogRecord[], baselines: readonly Baseline[], oldest: Baseline): Stretch[] {
  const resumed = records.findLastIndex(isInterruption) + 1;
  return [records.slice(0, resumed), records.slice(resumed)].map((own, index) => {
    // The prompt does not wait for its baseline, so one may have been finished after the turn's first edit.
    const actedAt = timeOfFirstAct(own);
    const baseline = baselines.findLast(({ takenAt }) => takenAt <= actedAt) ?? oldest;
    return { toolLog: toolLogOf(own), baseline, wasInterrupted: index === 0 };
  });
}

function isInterruption({ type, message }: LogRecord): boolean {
  return type === 'user' && textOf(message?.content).startsWith('[Request interrupted by user');
}

function hasActed({ edits, commands }: ToolLog): boolean {
  return edits.length + commands.length > 0;
}

/** Of the first command, or the first edit that was not refused. */
function timeOfFirstAct(records: readonly LogRecord[]): number {
  const blocksIn = ({ message }: LogRecord) => blocksOf(message?.content);
  const failed = new Set(records.flatMap(blocksIn).flatMap((block) => (block.is_error ? [block.tool_use_id] : [])));
  const first = records.find((record) => {
    const { commands, edits } = toolLogOf([record]);
    return commands.length > 0 || (edits.length > 0 && blocksIn(record).some(({ id }) => id && !failed.has(id)));
  });
  return Date.parse(first?.timestamp ?? '') || Number.POSITIVE_INFINITY;
}

async function inspectStretches(
  context: Context,
  conversation: Conversation,
  stretches: readonly Stretch[],
): Promise<Inspection> {
  const options = { env: context.env, deadline: Date.now() + BASELINE_MS, inspects: true, isController: true };
  const { keepLostWork, readEdits } = await import('../../dispatch/subagent/edits.js');
  const found = new Map<string, Weakened>();
  const unsure: Weakening[] = [];
  const id = newId('t');
  let advice = '';
  let now: Inspection['now'];
  for (const { toolLog, baseline: taken, wasInterrupted } of stretches) {
    const moved = taken.root !== conversation.root;
    const baseline = moved ? await startOfWorktree(conversation.root, taken.takenAt, options) : taken;
    const edits = await readEdits(conversation, baseline, toolLog, { ...options, namedOnly: wasInterrupted || moved });
    if (!edits) continue;
    now = { root: baseline.root, tree: edits.tree, head: edits.head };
    for (const finding of edits.findings) found.set(`${finding.kind} ${placeOf(finding)}`, finding);
    unsure.push(...edits.unsure);
    const base = baseline.head && baseline.head !== edits.head ? ` --base ${baseline.head.slice(0, 12)}` : '';
    if ((await keepLostWork(context, id, baseline, edits)).length > 0)
      advice = `\`waybill undo ${id}\` restores what was lost.`;
    if (edits.findings.length + edits.unsure.length > 0) advice ||= `\`waybill verify${base}\` says more.`;
  }
  return { findings: [...found.values()], unsure, advice, now };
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
