// A worker with no contract is never sent back. Its edits are inspected all the same, and what it says of them is tried.
import { cpSync, lstatSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { refusalOf } from '../../core/contract/allow.js';
import { allOf } from '../../core/contract/shell.js';
import { isWaybillError } from '../../core/errors.js';
import { commandsFor, isBorneOut, mayMeanAPart, passClaims } from '../../core/report/pass-claims.js';
import { listSome } from '../../core/text.js';
import { type CheckRun, passed } from '../../core/verdict/evidence.js';
import type { EditEvidence } from '../../core/verdict/uncontracted.js';
import { summarizeUnsure } from '../../core/verdict/weakened.js';
import type { RanCommand, ToolLog } from '../../core/worker.js';
import { touchedBy } from '../../evidence/attribution.js';
import { runCheck } from '../../evidence/check.js';
import { type Frozen, freezeContract } from '../../evidence/freeze.js';
import type { TreeOptions } from '../../evidence/snapshot.js';
import type { AttemptRow } from '../../ledger/attempts.js';
import { isInside } from '../../system/project.js';
import type { Baseline } from '../../tree/baseline-store.js';
import { runOnCopy, withCopyOf } from '../../tree/guard-before.js';
import type { Context } from '../context.js';
import { addGap } from '../lifecycle.js';
import { noteWrites, SNAPSHOT_MS } from './check-writes.js';
import { type Conversation, checksDeadline } from './conversation.js';
import { type Edits, keepLostWork, readEdits } from './edits.js';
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
  const deadline = Math.min(Date.now() + SNAPSHOT_MS, conversation.mustEndBy ?? Number.POSITIVE_INFINITY);
  try {
    const options = { env: context.env, deadline, inspects: policy.inspect !== 'off' };
    const edits = await readEdits(conversation, baseline, toolLog, options);
    if (!edits || edits.own.length + edits.findings.length === 0) return null;

    const kept = await keepLostWork(context, dispatchId, baseline, edits);
    const alarms = kept.length > 0 ? [`\`waybill undo ${dispatchId}\` restores ${listSome(kept, 5)}`] : [];
    if (edits.unsure.length > 0) alarms.push(summarizeUnsure(edits.unsure));
    if (policy.mode !== 'enforce' || conversation.planMode) {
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
  { attempt, baseline, answer, toolLog }: Editing,
  { tree, own, isShared }: Edits,
): Promise<Pick<EditEvidence, 'claimed' | 'guard'> & { alarms: string[] }> {
  const { env, inForce } = context;
  const {
    checks: { allow },
    guard: guards,
    inspect,
  } = inForce.policy;
  const { root } = baseline;
  const { dispatchId } = attempt;
  const isAllowed = (command: string): boolean =>
    refusalOf(command, { allow, items: [], isInside: (path) => isInside(root, root, path) }) === null;
  const later = sinceLastEdit(
    toolLog,
    [root, conversation.cwd],
    own.map((path) => join(root, path)),
  );
  const doubted = new Map(
    (inspect === 'off' ? [] : passClaims(answer))
      .filter((claim) => !isBorneOut(claim, later))
      .flatMap((claim) =>
        commandsFor(claim, own)
          .filter(isAllowed)
          .slice(0, 1)
          .map((command) => [command, claim] as const),
      ),
  );

  const since = Date.now();
  const options = { env, deadline: checksDeadline(context, conversation) };
  const done = new Map<string, { frozen: Frozen; run: CheckRun }>();
  const guardLine = allOf(guards);
  for (const command of new Set([...doubted.keys(), guardLine].filter(Boolean))) {
    const contract = { step: '', output: '', guard: command };
    const frozen = await freezeContract(contract, { ...options, from: root, root, allow, ownFiles: [] });
    // A script that the worker wrote is not the command that the policy allowed.
    if (frozen.skipped.guard || frozen.protection.files.some((path) => own.includes(path))) continue;
    done.set(command, { frozen, run: await runCheck(command, { frozen, root, items: [], report: '' }, options) });
  }
  const ran = [...done.keys()];
  const alarms =
    ran.length > 0 ? await noteWrites(context, conversation, { dispatchId, root, from: tree, since, ran }) : [];
  if (guardLine && !done.has(guardLine))
    alarms.push(
      `the policy's guard \`${guardLine}\` was not run, since the worker changed a script of its, or it names a private file`,
    );

  const alone = isShared || siblingWriting(context, conversation, attempt) ? own : null;
  const found: Pick<EditEvidence, 'claimed' | 'guard'> = { claimed: [], guard: null };
  for (const [command, { frozen, run }] of done) {
    const claim = doubted.get(command);
    // A claim about the whole is false whenever it went red. Other failures count only if this worker caused them.
    const stands = passed(run) || (claim && !alone && !mayMeanAPart(claim, later));
    const time = { env, deadline: checksDeadline(context, conversation) };
    const excuse = stands ? null : await excuseFor(frozen, run, baseline, alone, time);
    if (excuse) alarms.push(`${claim ? '' : "the policy's guard "}\`${command}\` ${excuse}`);
    else if (claim) found.claimed.push(run);
    else found.guard = run;
  }
  return { ...found, alarms };
}

/** Why a run that is not green can't be laid on the worker. `alone` are its files, when others have changed the tree too. */
async function excuseFor(
  frozen: Frozen,
  { command, error }: CheckRun,
  { root, tree }: Baseline,
  alone: readonly string[] | null,
  options: TreeOptions,
): Promise<string | null> {
  if (error) return `could not run: ${error}`;
  return withCopyOf(frozen, tree, options, async (copy, inCopy) => {
    const before = await runOnCopy(frozen, command, copy, inCopy);
    if (before.error) return `fails, and could not be tried on the state before the work: ${before.error}`;
    if (!passed(before)) return 'fails, and was red before the work too';
    if (!alone) return null;
    for (const path of alone) rmSync(join(copy, path), { force: true, recursive: true });
    for (const path of alone.filter((each) => lstatSync(join(root, each), { throwIfNoEntry: false })))
      cpSync(join(root, path), join(copy, path), { recursive: true, verbatimSymlinks: true });
    const own = await runOnCopy(frozen, command, copy, inCopy);
    return own.failures.length > 0 && !own.error ? null : "fails, but not from this worker's edits alone";
  });
}

/** A line that both edits and runs something counts as after the edit. */
function sinceLastEdit(toolLog: ToolLog, starts: readonly string[], edited: readonly string[]): RanCommand[] {
  const { commands, commandsBeforeLastEdit = 0 } = toolLog;
  const edits = (ran: RanCommand): boolean =>
    edited.some(touchedBy({ ...toolLog, commands: [ran], edits: [] }, starts));
  return commands.slice(Math.max(commandsBeforeLastEdit, commands.findLastIndex(edits)));
}
