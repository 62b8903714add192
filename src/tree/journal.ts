// Makes a change whole or not at all. Its journal's name says how far it is, and so what to do if it stops there:
//   draft     the journal is being written        remove it
//   staging   new files wait beside the user's    remove those
//   swapping  some are in place                   roll back
//   done      all are, and the ledger says so     remove the old files, and keep the journal as the undo record
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, messageOf, WaybillError } from '../core/errors.js';
import { listSome } from '../core/text.js';
import { Ledger, undoFolder } from '../ledger/ledger.js';
import { tryLock } from '../ledger/lock.js';
import { bytesOf, shownName } from '../system/file-names.js';
import type { Environment } from '../system/home.js';
import { type Change, nextUndoRecord, readChange, writeChange } from './change.js';
import { flushFolder, writeEntry } from './entry.js';
import { journalsFolder, journalsIn } from './journals.js';
import { refusalOf, Unsettled, writing } from './refusal.js';
import { rollBack } from './roll-back.js';
import { type Pending, removeIfEmpty, removeSpares, stage, swap } from './swap.js';

const LOCK_WAIT_MS = 120_000;

export interface TreeContext {
  ledger: Ledger;
  env: Environment;
  tellUser(message: string): void;
}

type Stage = 'draft' | 'staging' | 'swapping' | 'done';

interface Journal {
  home: string;
  change: Pending;
  stage: Stage;
}

/** Runs `work` while no other process changes a tree. First it settles what earlier ones left, where it can. */
export async function withTreeLock<T>(
  { ledger: { home }, env, tellUser }: TreeContext,
  work: (requireSettled: (root: string) => void) => Promise<T>,
): Promise<T> {
  let release = lock(home);
  for (const deadline = Date.now() + LOCK_WAIT_MS; !release; release = lock(home)) {
    if (Date.now() > deadline)
      throw new WaybillError('another apply or undo is still at work, so nothing was touched', { code: 'blocked' });
    await sleep(25);
  }
  try {
    const unsettled = await settleAll(home, env, tellUser);
    return await work((root) => {
      if (unsettled.includes(root)) throw new Unsettled(`an interrupted change in ${root} must be settled first`);
    });
  } finally {
    release();
  }
}

/** Finishes or rolls back each apply and undo that was cut short, and says so. One that is still at work is left to it. */
export async function recoverTrees(home: string, env: Environment, tellUser: (message: string) => void): Promise<void> {
  const release = journalsIn(home).length > 0 && lock(home);
  if (release) await settleAll(home, env, tellUser).finally(release);
}

/**
 * Under the lock. `record` writes the outcome to the ledger, in a transaction that is open during the swap: if either
 * fails, neither has happened. Throws a `Refusal` with the tree as it was.
 */
export async function makeChange(
  context: TreeContext,
  planned: Omit<Change, 'wasApplied'>,
  record: () => void,
): Promise<void> {
  const { ledger, env, tellUser } = context;
  const change = { ...planned, ...standingOf(ledger, planned.dispatchId), token: randomBytes(6).toString('hex') };
  const journal: Journal = { home: ledger.home, change, stage: 'draft' };
  const own = `in ${ledger.home}`;
  // Nothing here heeds a signal, so one that the process handles waits until the change is whole.
  try {
    writing(own, () => {
      writeChange(fileOf(journal), change);
      advance(journal, 'staging');
    });
    await stage(change);
    writing('the ledger', () =>
      ledger.transaction(() => {
        record();
        writing(own, () => advance(journal, 'swapping'));
        swap(change);
      }),
    );
    writing(own, () => advance(journal, 'done'));
  } catch (error) {
    if (journal.stage !== 'done') return abort(journal, error, context);
  }
  await settle(journal, env).catch((error) =>
    tellUser(`the ${change.kind} is whole, but its temporary files are left for the next command: ${messageOf(error)}`),
  );
}

/** Keeps an undo record of a change that something else has made. Under the lock. */
export function keepRecord(home: string, change: Change): void {
  const journal: Journal = { home, change: { ...change, token: randomBytes(6).toString('hex') }, stage: 'draft' };
  writeChange(fileOf(journal), change);
  fileAway(journal);
}

/** `left` is for a patch of which the tree holds only a part. */
export function markApplied(ledger: Ledger, dispatchId: string, applied: boolean, left?: readonly string[]): void {
  const { wasApplied, wasLeft } = standingOf(ledger, dispatchId);
  if (wasApplied === applied && !wasLeft && !left) return;
  // In a merge patch, null removes a key.
  const sql = 'UPDATE runs SET outcome = json_patch(outcome, ?) WHERE dispatchId = ?';
  ledger.run(sql, JSON.stringify({ applied, left: left ?? null }), dispatchId);
}

function standingOf(ledger: Ledger, dispatchId: string): Pick<Change, 'wasApplied' | 'wasLeft'> {
  const sql = "SELECT outcome ->> 'applied' AS applied, outcome ->> 'left' AS rest FROM runs WHERE dispatchId = ?";
  const row = ledger.get<{ applied: number | null; rest: string | null }>(sql, dispatchId);
  return { wasApplied: Boolean(row?.applied), wasLeft: row?.rest ? JSON.parse(row.rest) : undefined };
}

async function abort(journal: Journal, cause: unknown, { env, tellUser }: TreeContext): Promise<never> {
  try {
    for (const line of await settle(journal, env)) tellUser(line);
  } catch (error) {
    if (journal.stage === 'swapping') {
      const stopped = `the ${journal.change.kind} stopped part-way (${messageOf(cause)})`;
      throw new Unsettled(`${stopped}, and rolling it back failed: ${messageOf(error)}`);
    }
    tellUser(`temporary files are left for the next command: ${messageOf(error)}`);
  }
  throw refusalOf(cause);
}

/** Returns the roots of those that could not be settled. */
async function settleAll(home: string, env: Environment, tellUser: (message: string) => void): Promise<string[]> {
  const unsettled: string[] = [];
  for (const name of journalsIn(home)) {
    const [token = '', stage] = name.split('.') as [string, Stage];
    const file = join(journalsFolder(home), name);
    let change: Pending | undefined;
    try {
      if (stage === 'draft') {
        rmSync(file);
        continue;
      }
      change = { ...readChange(file), token };
      // It may be on a disk that is not mounted now.
      if (!existsSync(change.root)) throw new Error(`${change.root} is gone. If that is for good, delete ${file}`);
      const left = await settle({ home, change, stage }, env);
      const { kind, dispatchId, root } = change;
      const outcome = stage === 'done' ? 'finished.' : `rolled back. To try again: waybill ${kind} ${dispatchId}`;
      tellUser(
        [`the ${kind} of dispatch ${dispatchId} in ${root} was interrupted, and is now ${outcome}`, ...left].join(
          '\n  ',
        ),
      );
    } catch (error) {
      if (change) unsettled.push(change.root);
      const what = change ? `the ${change.kind} of dispatch ${change.dispatchId}` : 'an apply or undo';
      tellUser(`${what} was interrupted, and can't be settled yet: ${describeError(error)}`);
    }
  }
  return unsettled;
}

/** Brings a journal to its end from any stage. Returns a line for each file that a rollback had to leave. */
async function settle(journal: Journal, env: Environment): Promise<string[]> {
  const { home, change } = journal;
  const lines: string[] = [];
  if (journal.stage === 'swapping') {
    const left = await rollBack(change, env);
    if (left.length > 0) lines.push(keepCollided(journal, left));
    const ledger = new Ledger(home);
    try {
      markApplied(ledger, change.dispatchId, change.wasApplied, change.wasLeft);
    } finally {
      ledger.close();
    }
    advance(journal, 'staging');
  }
  if (journal.stage !== 'draft') removeSpares(change);
  if (journal.stage === 'done') {
    for (const [folder] of change.emptied) removeIfEmpty(change.root, folder);
    for (const name of change.undoes) rmSync(join(undoFolder(home, change.dispatchId), name), { force: true });
    if (change.kind === 'apply') fileAway(journal);
  }
  rmSync(fileOf(journal), { force: true });
  return lines;
}

function keepCollided({ home, change }: Journal, left: Change['steps']): string {
  const folder = join(undoFolder(home, change.dispatchId), `earlier-${change.token}`);
  rmSync(folder, { recursive: true, force: true });
  for (const { path, before } of left) {
    if (!before) continue;
    mkdirSync(bytesOf(dirname(join(folder, path))), { recursive: true, mode: 0o700 });
    writeEntry(bytesOf(join(folder, path)), before);
  }
  const names = listSome(
    left.map(({ path }) => shownName(path)),
    10,
  );
  return `Left as they are, since you have edited them: ${names}.${existsSync(folder) ? ` Their earlier versions are in ${folder}` : ''}`;
}

function fileAway(journal: Journal): void {
  const { home, change } = journal;
  mkdirSync(undoFolder(home, change.dispatchId), { recursive: true, mode: 0o700 });
  renameSync(fileOf(journal), nextUndoRecord(home, change.dispatchId, change.token));
}

function advance(journal: Journal, stage: Stage): void {
  renameSync(fileOf(journal), fileOf({ ...journal, stage }));
  journal.stage = stage;
  flushFolder(journalsFolder(journal.home));
}

function fileOf({ home, change, stage }: Journal): string {
  return join(journalsFolder(home), `${change.token}.${stage}`);
}

function lock(home: string): (() => void) | null {
  mkdirSync(journalsFolder(home), { recursive: true, mode: 0o700 });
  return tryLock(join(journalsFolder(home), 'lock'));
}
