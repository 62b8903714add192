// A worker with no contract is never sent back. Its edits are inspected all the same, and what it says of them is tried.
import { join } from 'node:path';
import { refusalOf } from '../../core/contract/allow.js';
import { allOf } from '../../core/contract/shell.js';
import { isWaybillError } from '../../core/errors.js';
import { commandsFor, isBorneOut, passClaims } from '../../core/report/pass-claims.js';
import { listSome } from '../../core/text.js';
import { type CheckRun, passed } from '../../core/verdict/evidence.js';
import type { EditEvidence } from '../../core/verdict/uncontracted.js';
import type { RanCommand, ToolLog } from '../../core/worker.js';
import { touchedBy } from '../../evidence/attribution.js';
import { runCheck } from '../../evidence/check.js';
import { type Frozen, freezeContract } from '../../evidence/freeze.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { isInside } from '../../system/project.js';
import type { Baseline } from '../../tree/baseline-store.js';
import { runGuardOn } from '../../tree/guard-before.js';
import { recordChange } from '../../tree/record.js';
import type { Context } from '../context.js';
import { addGap } from '../lifecycle.js';
import { noteWrites, SNAPSHOT_MS } from './check-writes.js';
import { type Conversation, checksDeadline } from './conversation.js';
import { type Edits, readEdits } from './edits.js';
import { siblingWriting } from './verify.js';

export interface Editing {
  attempt: AttemptRow;
  baseline: Baseline;
  answer: string;
  toolLog: ToolLog;
}

/** Null when it changed nothing, or when its changes can't be read, which is recorded as a gap. */
export async function examineEdits(
  context: Context,
  conversation: Conversation,
  editing: Editing,
): Promise<(EditEvidence & { alarms: string[] }) | null> {
  const { attempt, baseline, toolLog } = editing;
  const { policy } = context.inForce;
  const { dispatchId } = attempt;
  const { root } = baseline;
  const deadline = Math.min(Date.now() + SNAPSHOT_MS, conversation.mustEndBy ?? Number.POSITIVE_INFINITY);
  try {
    const options = { env: context.env, deadline, inspects: policy.inspect !== 'off' };
    const edits = await readEdits(conversation, baseline, toolLog, options);
    if (edits.own.length + edits.findings.length === 0) return null;

    const lost = edits.findings.flatMap(({ kind, path, refutes }) => (kind === 'work-lost' && refutes ? [path] : []));
    const kept = await recordChange(context, { dispatchId, root, from: baseline.tree, to: edits.tree, paths: lost });
    const alarms = kept.length > 0 ? [`\`waybill undo ${dispatchId}\` restores ${listSome(kept, 5)}`] : [];
    // With another worker still writing, a command over the whole tree says nothing of this one.
    const mayRun =
      policy.mode === 'enforce' && !conversation.planMode && !siblingWriting(context, conversation, attempt);
    if (!mayRun) {
      if (policy.guard.length > 0) addGap(context.ledger, dispatchId, "the policy's guard was not run");
      return { weakened: edits.findings, claimed: [], guard: null, alarms };
    }
    const runs = await runCommands(context, conversation, editing, edits);
    return { weakened: edits.findings, ...runs, alarms: [...alarms, ...runs.alarms] };
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    addGap(context.ledger, dispatchId, `its edits could not be inspected: ${error.message}`);
    return null;
  }
}

/** Runs what the worker says to pass and its log does not bear out, and the policy's guard. */
async function runCommands(
  context: Context,
  conversation: Conversation,
  { attempt: { dispatchId }, baseline, answer, toolLog }: Editing,
  { tree, own }: Edits,
): Promise<Pick<EditEvidence, 'claimed' | 'guard'> & { alarms: string[] }> {
  const { env, inForce } = context;
  const {
    checks: { allow },
    guard: guards,
    inspect,
  } = inForce.policy;
  const { root } = baseline;
  const isAllowed = (command: string): boolean =>
    refusalOf(command, { allow, items: [], isInside: (path) => isInside(root, root, path) }) === null;
  const later = sinceLastEdit(
    toolLog,
    [root, conversation.cwd],
    own.map((path) => join(root, path)),
  );
  const doubted = (inspect === 'off' ? [] : passClaims(answer))
    .filter((claim) => !isBorneOut(claim, later))
    .flatMap((claim) => commandsFor(claim, own).find(isAllowed) ?? []);

  const since = Date.now();
  const options = { env, deadline: checksDeadline(context, conversation) };
  const done = new Map<string, { frozen: Frozen; run: CheckRun }>();
  const guardLine = allOf(guards);
  for (const command of new Set([...doubted, guardLine].filter(Boolean))) {
    const contract = { step: '', output: '', guard: command };
    const frozen = await freezeContract(contract, { ...options, from: root, root, allow, ownFiles: [] });
    // A script that the worker wrote is not the command that the policy allowed.
    if (frozen.skipped.guard || frozen.protection.files.some((path) => own.includes(path))) continue;
    done.set(command, { frozen, run: await runCheck(command, { frozen, root, items: [], report: '' }, options) });
  }
  const ran = [...done.keys()];
  const alarms =
    ran.length > 0 ? await noteWrites(context, conversation, { dispatchId, root, from: tree, since, ran }) : [];
  const claimed = doubted.flatMap((command) => done.get(command)?.run ?? []);

  const guard = done.get(guardLine);
  if (!guardLine || (guard && passed(guard.run))) return { claimed, guard: guard?.run ?? null, alarms };
  const excuse = await excuseFor(guard, baseline, { env, deadline: checksDeadline(context, conversation) });
  if (excuse) alarms.push(`the policy's guard \`${guardLine}\` ${excuse}`);
  return { claimed, guard: excuse || doubted.includes(guardLine) ? null : (guard?.run ?? null), alarms };
}

/** Why a guard that is not green can't be laid on the worker. */
async function excuseFor(
  guard: { frozen: Frozen; run: CheckRun } | undefined,
  baseline: Baseline,
  options: Parameters<typeof runGuardOn>[2],
): Promise<string | null> {
  if (!guard) return 'was not run, since the worker changed a script of its, or it names a private file';
  if (guard.run.error) return `could not run: ${guard.run.error}`;
  const before = await runGuardOn(guard.frozen, baseline.tree, options);
  if (before.error) return `fails, and could not be tried on the state before the work: ${before.error}`;
  return passed(before) ? null : 'fails, and was red before the work too';
}

/** A line that both edits and runs something counts as after the edit. */
function sinceLastEdit(toolLog: ToolLog, starts: readonly string[], edited: readonly string[]): RanCommand[] {
  const { commands, commandsBeforeLastEdit = 0 } = toolLog;
  const edits = (ran: RanCommand): boolean =>
    edited.some(touchedBy({ ...toolLog, commands: [ran], edits: [] }, starts));
  return commands.slice(Math.max(commandsBeforeLastEdit, commands.findLastIndex(edits)));
}
