import { existsSync } from 'node:fs';
import { runsCode } from '../../core/contract/allow.js';
import { readsReport } from '../../core/contract/shell.js';
import { type CheckRun, passed } from '../../core/verdict/evidence.js';
import type { Judgement } from '../../core/verdict/judge.js';
import type { Ending, ToolLog } from '../../core/worker.js';
import { assessWork } from '../../evidence/assess.js';
import { OUT_OF_TIME } from '../../evidence/check.js';
import type { Frozen } from '../../evidence/freeze.js';
import type { Inspected } from '../../evidence/inspect.js';
import { TOO_SLOW } from '../../evidence/probe.js';
import { worktreeStart } from '../../evidence/snapshot.js';
import { isAmongTests, isTestFile } from '../../inspect/tools.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { briefs, dispatches } from '../../ledger/dispatches.js';
import { runGuardOn } from '../../tree/guard-before.js';
import type { Context } from '../context.js';
import { finishDispatch, rejudgeAttempt } from '../lifecycle.js';
import { frozenOf } from '../same-work.js';
import { noteWrites } from './check-writes.js';
import { attemptsIn, type Conversation, checksDeadline } from './conversation.js';
import { keepLostWork, rememberAccepted } from './lost-work.js';
import { nextFor } from './outcome.js';

interface Turn {
  ending: Ending;
  answer: string;
  toolLog: ToolLog | null;
  alarms: string[];
  deadline: number;
}

/** Inspects the tree that a host's worker worked in, and judges the attempt. */
export async function verifyWork(
  context: Context,
  conversation: Conversation,
  frozen: Frozen,
  attempt: AttemptRow,
  turn: Turn,
): Promise<Judgement> {
  const { ledger, env } = context;
  const { deadline, ...said } = turn;
  const options = { env, deadline };
  const folder = attempt.place?.folder;
  // A host removes a worktree in which nothing changed, and the project then shows the same.
  const worktree = folder && folder !== frozen.root && existsSync(folder) ? folder : null;
  const hadSibling = (): boolean => !worktree && siblingWriting(context, conversation, attempt);
  const siblingBefore = hadSibling();
  const base = worktree && frozen.snapshot ? await worktreeStart(worktree, options) : frozen.snapshot;
  const since = Date.now();
  const { dispatchId } = attempt;

  const amend = async (inspection: Inspected): Promise<string[]> => {
    inspection.siblingWriting = siblingBefore || hadSibling();
    const ran = [inspection.check, inspection.guard].flatMap((run) =>
      run && runsCode(run.command) ? [run.command] : [],
    );
    const from = !worktree && ran.length > 0 && inspection.tree;
    const written = from
      ? await noteWrites(context, conversation, { dispatchId, root: frozen.root, from, since, ran })
      : [];
    if (!worktree)
      written.push(...(await keepLostWork(context, { dispatchId, frozen, toolLog: said.toolLog }, inspection)));
    if (base) await countGuardTests(context, conversation, { frozen, base }, inspection);
    if (base) await weighGuard(context, conversation, { dispatchId, frozen, base }, inspection);
    if (worktree && inspection.changed.length > 0)
      inspection.notes.push(`the work is in the worktree ${worktree}, and is not merged`);
    return written;
  };
  const earlier = attemptsOf(ledger, dispatchId);
  const found = earlier.flatMap(({ judgement }) => judgement?.weakened ?? []);
  const setting = {
    root: worktree ?? frozen.root,
    base,
    shared: !worktree,
    inherited: [...earlier.flatMap(({ judgement }) => judgement?.violations ?? []), ...found.map(({ path }) => path)],
    discarded: found.flatMap(({ kind, path, refutes }) => (kind === 'work-lost' && refutes ? [path] : [])),
    toolLogs: async () => (await conversation.toolLogsSince?.((earlier[0] ?? attempt).startedAt)) ?? [],
    checked: frozen.items,
    hold: conversation.planMode ? 'the host is in plan mode' : undefined,
    amend,
    tryBefore: base
      ? (command: string): Promise<CheckRun> =>
          runGuardOn(frozen, base, { env, deadline: checksDeadline(context, conversation) }, command)
      : undefined,
  };
  const items = attempt.items ?? frozen.items;
  const { judgement, inspection } = await assessWork(frozen, { ...said, items }, setting, options);
  if (judgement.verdict === 'accepted' && !worktree) rememberAccepted(context, dispatchId, inspection);
  return judgement;
}

/** A green guard is tried on the state before the work only if the work changed something that could stop a test unseen. */
async function countGuardTests(
  context: Context,
  conversation: Conversation,
  { frozen, base }: { frozen: Frozen; base: string },
  { guard, own, weakened, siblingWriting, testsBefore }: Inspected,
): Promise<void> {
  if (!guard?.tests || testsBefore.guard || !passed(guard) || siblingWriting || weakened.some(({ refutes }) => refutes))
    return;
  const { skipped } = guard.tests;
  const mayStopTests = (path: string): boolean => isAmongTests(path) && (skipped > 0 || !isTestFile(path));
  if (!own.some(mayStopTests) && !weakened.some(({ kind }) => kind === 'checker-config')) return;
  const before = await runGuardOn(frozen, base, { env: context.env, deadline: checksDeadline(context, conversation) });
  testsBefore.guard = before.tests;
}

/** A guard that is not green counts against the worker only if it was green before, which is found out here, once. */
async function weighGuard(
  context: Context,
  conversation: Conversation,
  { dispatchId, frozen, base }: { dispatchId: string; frozen: Frozen; base: string },
  inspection: Inspected,
): Promise<void> {
  const { guard, siblingWriting } = inspection;
  if (!guard || passed(guard)) return;
  const setAside = (why: string): void => {
    inspection.guard = null;
    inspection.doubts.push(`the guard \`${guard.command}\` ${why}`);
  };
  if (guard.error === OUT_OF_TIME) return setAside(`gave no answer: ${TOO_SLOW}`);
  const isKnown = base === frozen.snapshot && frozen.guardWasRed !== null;
  // A guard that reads the answer has no state before the work.
  if (isKnown || siblingWriting || readsReport(guard.command)) return;

  const before = await runGuardOn(frozen, base, { env: context.env, deadline: checksDeadline(context, conversation) });
  if (before.error && guard.error) return setAside(`can't run, nor could it before the work: ${guard.error}`);
  if (before.error) return setAside(`fails, and could not be tried on the state before the work: ${before.error}`);
  inspection.guardWasRed = !passed(before);
  inspection.testsBefore.guard = before.tests;
  const { guardWasRed, testsBefore: tests } = inspection;
  if (base === frozen.snapshot)
    briefs.update(context.ledger, dispatchId, { frozen: { ...frozen, guardWasRed, tests } });
}

/** Judges again the attempts whose failure could not be told from a sibling's unfinished work. */
export async function verifyAwaiting(context: Context, conversation: Conversation, deadline: number): Promise<void> {
  const { ledger } = context;
  const isLatest = 'id = (SELECT max(id) FROM attempts AS own WHERE own.dispatchId = attempts.dispatchId)';
  const awaiting = (): AttemptRow[] =>
    attemptsIn(ledger, conversation.session, `judgement ->> 'awaitsSibling' AND ${isLatest}`);
  for (const attempt of awaiting()) {
    const frozen = frozenOf(ledger, attempt.dispatchId);
    if (!frozen || siblingWriting(context, conversation, attempt) || Date.now() >= deadline) continue;
    const turn = {
      ending: attempt.ending as Ending,
      answer: attempt.report ?? '',
      toolLog: conversation.toolLogOf?.(attempt) ?? null,
      alarms: attempt.judgement?.alarms ?? [],
      deadline,
    };
    const judgement = await verifyWork(context, conversation, frozen, attempt, turn);
    const next = await nextFor(context, conversation, attempt, judgement, false);
    const recorded = ledger.transaction(() => {
      if (!awaiting().some(({ id }) => id === attempt.id)) return false;
      rejudgeAttempt(ledger, attempt.id, judgement, next);
      finishDispatch(ledger, attempt.dispatchId, { verdict: judgement.verdict, reason: judgement.reason, next });
      return true;
    });
    if (recorded && next === 'person') await (await import('../notify.js')).runNotify(context, attempt.dispatchId);
  }
}

/** Another worker of this conversation runs in the same tree, and has a contract to edit or has edited. */
export function siblingWriting({ ledger }: Context, conversation: Conversation, attempt: AttemptRow): boolean {
  const parent = dispatches.get(ledger, attempt.dispatchId)?.parentAgent;
  return attemptsIn(
    ledger,
    conversation.session,
    'slotUntil > ? AND dispatchId != ?',
    Date.now(),
    attempt.dispatchId,
  ).some((other) => {
    if (other.place?.folder !== attempt.place?.folder || (parent && other.agentId === parent)) return false;
    const contract = frozenOf(ledger, other.dispatchId)?.contract;
    return contract ? contract.scope?.length !== 0 : Boolean(conversation.toolLogOf?.(other)?.edits.length);
  });
}
