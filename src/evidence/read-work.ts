// The inspection of an attempt under its contract: whose each change is, and what it comes to.
import { join, posix, relative } from 'node:path';
import { askedFor } from '../core/contract/asked-for.js';
import { allOf, readsReport } from '../core/contract/shell.js';
import { listSome } from '../core/text.js';
import type { Inspection } from '../core/verdict/evidence.js';
import { COMMAND_KEYS, passed } from '../core/verdict/evidence.js';
import { summarize, type Weakened } from '../core/verdict/weakened.js';
import type { ChangedFile } from '../inspect/changed-file.js';
import { InPlay } from '../inspect/in-play.js';
import { type Change, inspectChange, permitting } from '../inspect/index.js';
import { editsTests, testsNoLongerRun } from '../inspect/tests-run.js';
import { RUNNERS } from '../inspect/tools.js';
import { type Author, authorship } from './attribution.js';
import type { Workplace } from './changes.js';
import { type Frozen, privateFilesOf } from './freeze.js';
import { itemPath } from './items.js';
import type { Moves } from './moved-items.js';
import type { TreeOptions } from './snapshot.js';
import { discardedBy, type Sweeps } from './sweeps.js';

export interface Work extends Workplace {
  /** The items to check. */
  items: readonly string[];
  answer: string;
  /** The snapshot of the work, where the caller has taken it. */
  tree?: string;
  /** The items that pass may be applied without the others. */
  partial?: boolean;
  siblingWriting?: boolean;
  /** Why nothing may run now, such as the host's plan mode. */
  hold?: string;
}

export interface Reading {
  weakened: (Weakened & { item?: string })[];
  uncovered: string[];
  /** The changed paths that are this dispatch's. */
  own: string[];
  /** Every changed text file, whoever changed it. */
  files: ChangedFile[];
  unchanged: string[];
  notes: string[];
  doubts: string[];
  /** The contract means this item to be deleted. */
  mayVanish(item: string): boolean;
}

export const NOTHING_READ: Reading = {
  weakened: [],
  uncovered: [],
  own: [],
  files: [],
  unchanged: [],
  notes: [],
  doubts: [],
  mayVanish: () => false,
};

export async function readWork(
  frozen: Frozen,
  work: Work,
  { base, tree, changed, moves }: { base: string; tree: string; changed: readonly string[]; moves: Moves },
  options: TreeOptions,
): Promise<Reading> {
  const { contract, cwd } = frozen;
  const { root, toolLog } = work;
  const pathOf = (item: string): string => itemPath(cwd, item);
  const itemsByPath = new Map(frozen.fileItems.map((item) => [pathOf(item), item]));
  for (const [item, name] of moves) itemsByPath.set(pathOf(name), item);
  const itemAt = (path: string): string | undefined =>
    itemsByPath.get(path) ?? (path === '.' ? undefined : itemAt(posix.dirname(path)));

  const authorOf = await authorsIn(frozen, work, changed, (path) => itemAt(path) !== undefined);
  const discarded = toolLog ? discardedBy(toolLog) : undefined;
  const change: Change = {
    ...termsOf(frozen),
    root,
    from: base,
    to: tree,
    failing: Object.values(frozen.tests ?? {}).flatMap(({ failed }) => failed?.names ?? []),
    // A worktree that a host made from a commit never held anyone's uncommitted work.
    head: base === frozen.snapshot ? frozen.head : null,
    discards: discarded && ((path) => work.discarded?.includes(path) || discarded(path)),
  };
  const { findings, uncovered, files } =
    frozen.inspects === false ? { findings: [], uncovered: [], files: [] } : await inspectChange(change, options);
  const by = (author: Author): Weakened[] =>
    findings.filter(({ kind, path }) => authorOf(path, kind === 'work-lost' ? 'discarding' : 'writing') === author);
  const hasCommands = Boolean(contract.check || contract.guard || contract.finalGuard);
  const denied = findings.length > 0 ? await privateFilesOf(frozen, root, options) : null;
  const weakened = by('worker').map((finding) => {
    // Lost work is never one item's: dropping the item's edit would not bring it back.
    const item = finding.kind === 'work-lost' ? undefined : itemAt(finding.path);
    // A detail quotes its file, and goes to a model.
    const detail = denied?.isDenied(join(root, finding.path)) ? 'put the file back as it was' : finding.detail;
    return { ...finding, detail, refutes: finding.refutes && hasCommands, ...(item !== undefined && { item }) };
  });

  // A check that passes by an unknown hand is no evidence, though the worker is not at fault.
  const strays = by('unknown').filter(({ refutes }) => refutes);
  const runsTests = strays.length > 0 && new InPlay(root, termsOf(frozen).commands).runs(RUNNERS);
  const unowned = strays.filter(
    ({ kind }) =>
      toolLog === null ||
      kind === 'suppression' ||
      kind === 'checker-config' ||
      (runsTests && kind.startsWith('test-')),
  );

  const lost = new Set(weakened.map(({ path }) => path));
  const own = changed.filter((path) => lost.has(path) || authorOf(path) === 'worker');
  const beyond = own.filter((path) => itemAt(path) === undefined);
  const touched = new Set(changed.map(itemAt));
  const onlyReads = contract.scope?.length === 0 || readsReport(contract.check);
  const unread = uncovered.filter((path) => authorOf(path) === 'worker');
  const asked = askedFor(contract.check ?? '', cwd, frozen.items);
  const isPermitted = permitting(change);
  return {
    weakened,
    uncovered: unread,
    own,
    files,
    unchanged: onlyReads ? [] : work.items.filter((item) => itemsByPath.has(pathOf(item)) && !touched.has(item)),
    notes: [
      beyond.length > 0 && `it ${itemsByPath.size > 0 ? 'also ' : ''}changed ${listSome(beyond, 5)}`,
      moves.size > 0 &&
        `it moved ${listSome(
          [...moves].map((names) => names.join(' to ')),
          2,
        )}`,
      unread.length > 0 && `not inspected, for its language or its size: ${listSome(unread, 3)}`,
    ].filter((note) => note !== false),
    doubts: unowned.length > 0 ? [`the tree has ${summarize(unowned)}, and no log shows by whom`] : [],
    mayVanish: (item) =>
      asked.deletion(pathOf(item)) || isPermitted({ kind: 'gutted', path: pathOf(item), line: null, detail: '' }),
  };
}

type Reported = Inspection &
  Pick<Reading, 'weakened' | 'files' | 'own' | 'uncovered'> & { testsBefore: NonNullable<Frozen['tests']> };

/** What the runners' own reports add, once the check and the guard have run. */
export function byTheRunners(frozen: Frozen, inspection: Reported, counts: typeof passed = passed): Weakened[] {
  const { weakened, files, own, uncovered, testsBefore, siblingWriting } = inspection;
  const mine = new Set(own);
  // With another hand in the tree, a test that stopped running can't be laid on this one.
  if (frozen.inspects === false || siblingWriting || files.some(({ path }) => !mine.has(path))) return [];
  if (weakened.some(({ kind, refutes }) => refutes || kind.startsWith('test-') || kind === 'gutted')) return [];
  // An edit that could not be read explains nothing.
  const read = files.map((file) => (uncovered.includes(file.path) ? { ...file, before: null } : file));
  for (const key of COMMAND_KEYS) {
    const [run, before] = [inspection[key], testsBefore[key]];
    const finding = before && run?.tests && counts(run) && testsNoLongerRun(run.command, before, run.tests, read);
    if (finding) return [{ ...finding, refutes: !permitting({ ...termsOf(frozen), root: frozen.root })(finding) }];
  }
  return [];
}

/** Whether the contract means tests to go, or the reading of the tests speaks for those that went, as for a merge. */
export function mayRunFewerTests(frozen: Frozen, inspection: Reported): boolean {
  const { weakened, own, files, uncovered } = inspection;
  const isPermitted = permitting({ ...termsOf(frozen), root: frozen.root });
  return (
    weakened.some(({ kind }) => kind.startsWith('test-') || kind === 'gutted') ||
    // That finding names the tests, which a bare count does not.
    byTheRunners(frozen, inspection, () => true).length > 0 ||
    files.some((file) => own.includes(file.path) && !uncovered.includes(file.path) && editsTests(file)) ||
    own.some((path) => isPermitted({ kind: 'test-removed', path, line: null, detail: '' }))
  );
}

function termsOf({
  contract: { check, guard, finalGuard, permit },
  cwd,
  items,
}: Frozen): Required<Pick<Change, 'commands'>> & Pick<Change, 'permit'> {
  return {
    commands: { check, guard: guard && finalGuard ? allOf([guard, finalGuard]) : (guard ?? finalGuard), cwd, items },
    permit,
  };
}

async function authorsIn(
  frozen: Frozen,
  { root, shared, toolLog, toolLogs, inherited = [] }: Work,
  changed: readonly string[],
  isItem: (path: string) => boolean,
): Promise<(path: string, how?: keyof Sweeps) => Author> {
  if (!shared || changed.length === 0) return () => 'worker';
  const writes = frozen.contract.scope?.length !== 0;
  const isGiven = (absolute: string): boolean => writes && isItem(relative(root, absolute));
  const authorOf = authorship(toolLog, (await toolLogs?.()) ?? [], [root, join(root, frozen.cwd)], isGiven);
  const earlier = new Set(inherited);
  return (path, how) => (earlier.has(path) ? 'worker' : authorOf(join(root, path), how));
}
