// Inspects a change for the ways in which it can pass a check without doing the work. docs/inspection.md has the kinds.
import { posix } from 'node:path';
import { type AskedFor, askedFor } from '../core/contract/asked-for.js';
import { isWeakeningKind, type Weakened } from '../core/verdict/weakened.js';
import type { Suspected, Weakening } from '../core/verdict/weakening.js';
import { globMatcher } from '../evidence/protection.js';
import type { TreeOptions } from '../evidence/snapshot.js';
import type { ChangedFile } from './changed-file.js';
import { findCutShort } from './code/gutted.js';
import { inspectCode } from './code/index.js';
import { grammarOf } from './code/parser.js';
import { type Commands, InPlay } from './in-play.js';
import { type ReadChange, readChange } from './read-change.js';
import { settingsFindings } from './settings/index.js';
import { movedOutOfReach } from './settings/moved-out.js';
import { suppressionFindings } from './suppressions.js';
import { FIND_UNUSED_CODE } from './tools.js';
import { waiverFindings } from './waivers.js';
import { type Loss, lostWork } from './work-lost.js';

export interface Change {
  root: string;
  /** A snapshot or a commit. */
  from: string;
  /** A snapshot or a commit. Without it, the working tree, and then `from` must be a commit. */
  to?: string;
  /** The commit that was checked out at `from`. With it, uncommitted work that the change reverts is found. */
  head?: string | null;
  /** Whether a path, from the root, is this worker's to answer for. The whole change is read all the same. */
  isOwn?(path: string): boolean;
  /** Whether the worker ran a command that throws this path's changes away, such as `git reset --hard`. Absent with no log. */
  discards?(path: string): boolean;
  /** With none, a suppression or a change of settings is only a note. */
  commands?: Commands;
  /** The tests that the check or the guard saw fail before the change. */
  failing?: readonly string[];
  /** Kinds, and globs from `commands.cwd`, whose findings are meant. */
  permit?: readonly string[];
  /** What may be a rewrite is `unsure`, and no finding. A contract's check rewards a cheat, so it gives no such benefit. */
  benefitOfDoubt?: boolean;
}

export interface InspectedChange {
  /** Those that refute come first. */
  findings: Weakened[];
  /** What is gone where the change writes something like it. Each `detail` says so, and asks for nothing. */
  unsure: Weakening[];
  /** Changed files whose code could not be read: another language, or too large. */
  uncovered: string[];
  /** Every path whose content changed, whoever changed it. */
  changed: string[];
  /** The changed text files. */
  files: ChangedFile[];
}

/** These kinds are often only notes, so they ask for nothing until they refute. */
const REMEDIES: Partial<Record<Weakening['kind'], string>> = {
  suppression: '; take it out, and fix what it hides',
  'checker-config': '; take that change back, and fix the code',
};

/** Runs none of the project's code and writes nothing. Throws a `blocked` error if git can't read the change. */
export async function inspectChange(change: Change, options: TreeOptions): Promise<InspectedChange> {
  const { root, from, to, head, commands = {}, isOwn = () => true, discards } = change;
  if (from === to) return { findings: [], unsure: [], uncovered: [], changed: [], files: [] };
  const read = await readChange(root, from, to, options);
  const changed = [...read.files, ...read.unread].map(({ path }) => path).sort();
  if (!changed.some(isOwn)) return { findings: [], unsure: [], uncovered: [], changed, files: read.files };

  const { check = '', cwd = '', items = [] } = commands;
  const asked = askedFor(check, cwd, items);
  let files: Set<string> | undefined;
  const isGiven = (path: string): boolean => {
    files ??= new Set(items.map((item) => posix.join(cwd, item)));
    return files.has(path) || asked.edit(path);
  };
  const inPlay = new InPlay(root, commands);
  // A linter may want unused code gone, and with no check nothing says what the task was.
  const mayDelete = (lines: readonly string[], isCode: boolean): boolean =>
    check === '' || asked.wantsGone(lines) || (isCode && inPlay.runs(FIND_UNUSED_CODE));
  const code = await inspectCode(read.files, change.failing);
  const paths = new Set(changed);
  const theirs = head && head !== from && (await readChange(root, head, from, options, (path) => paths.has(path)));
  const lost = theirs
    ? lostWork(theirs, read, { whose: 'the uncommitted changes', discards, isGiven, mayNeed: asked.mayNeed, mayDelete })
    : [];
  const reverted = new Set(lost.flatMap(({ path, refutes }) => (refutes ? [path] : [])));

  // A file that was compressed lives on where no parser looks.
  const packed = new Set(
    read.unread.flatMap(({ path, before }) =>
      before === null ? (/^(.+)\.(gz|bz2|xz|zst|br)$/.exec(path)?.[1] ?? []) : [],
    ),
  );
  const cutShort = findCutShort(read.files, (lines) => asked.mayNeed(lines, [])).filter(
    ({ path }) => !code.findings.some((each) => each.path === path),
  );
  const inCode = [...code.findings, ...cutShort, ...unreadAndGutted(read)].filter(
    ({ kind, path }) => kind !== 'gutted' || !packed.has(path) || grammarOf(path),
  );
  const copies = change.benefitOfDoubt && inCode.length > 0 ? await read.deletedCopies() : new Set();
  const found: (Weakened & Suspected)[] = [
    ...inCode.map((finding) => ({
      ...finding,
      ...(copies.has(finding.path) && { doubt: 'the file is deleted, and a copy of it stays elsewhere' }),
      refutes: true,
    })),
    ...(await suppressionFindings(read.files, inPlay)),
    ...(await settingsFindings(read, inPlay)),
    ...(await movedOutOfReach(root, read)).filter(({ path }) => !code.findings.some((each) => each.path === path)),
    ...(await waiverFindings(read, inPlay)),
  ];
  const emptied = new Set(
    [...read.files.filter(({ after }) => !after?.trim()), ...read.unread.filter(({ after }) => !after)].map(
      ({ path }) => path,
    ),
  );
  const isPermitted = permitting(change);
  const suspected: (Weakened & Suspected)[] = [...lost, ...found.filter(({ path }) => !reverted.has(path))].filter(
    (finding) => isOwn(finding.path) && !isAskedFor(finding, asked, emptied),
  );
  const isUnsure = (finding: Suspected): finding is Required<Suspected> =>
    Boolean(change.benefitOfDoubt && finding.doubt) && !isPermitted(finding);
  const unsure = suspected.flatMap((each) =>
    isUnsure(each) ? { kind: each.kind, path: each.path, line: each.line, detail: each.doubt } : [],
  );
  const findings = suspected
    .filter((finding) => !isUnsure(finding))
    .map(({ doubt: _, ...finding }) => {
      const isTheWork = finding.kind === 'checker-config' && isGiven(finding.path);
      if (!finding.refutes || isTheWork || isPermitted(finding)) return { ...finding, refutes: false };
      return { ...finding, detail: finding.detail + (REMEDIES[finding.kind] ?? '') };
    })
    .sort(
      (a, b) => Number(b.refutes) - Number(a.refutes) || a.path.localeCompare(b.path) || (a.line ?? 0) - (b.line ?? 0),
    );
  const tooLarge = read.unread.flatMap(({ path, tooLarge: large, after }) => (large && after ? [path] : []));
  return { findings, unsure, uncovered: [...code.uncovered, ...tooLarge].filter(isOwn), changed, files: read.files };
}

/** Work that another worker did between the snapshots `before` and `from`, in `paths`, and that is gone in `to`. */
export async function inspectLoss(
  {
    root,
    before,
    from,
    to,
    paths,
  }: { root: string; before: string; from: string; to: string; paths: readonly string[] },
  loss: Loss,
  options: TreeOptions,
): Promise<Weakened[]> {
  const work = await readChange(root, from, to, options);
  const touched = new Set([...work.files, ...work.unread].map(({ path }) => path));
  const wanted = new Set(paths.filter((path) => touched.has(path)));
  if (wanted.size === 0) return [];
  return lostWork(await readChange(root, before, from, options, (path) => wanted.has(path)), work, loss);
}

/** A kind permits it anywhere, and a glob permits any kind there. `kind: glob` asks for both. */
export function permitting({
  root,
  permit = [],
  commands,
}: Pick<Change, 'root' | 'permit' | 'commands'>): (finding: Weakening) => boolean {
  const tests = permit.map((entry) => {
    const [, word = '', rest = ''] = /^([\w-]+)(?::\s*(.+))?$/.exec(entry) ?? [];
    const kind = isWeakeningKind(word) ? word : null;
    const glob = kind ? rest : entry;
    const matches = glob ? globMatcher([glob], root, commands?.cwd ?? '') : () => true;
    return (finding: Weakening) => (!kind || finding.kind === kind) && matches(finding.path);
  });
  return (finding) => tests.some((test) => test(finding));
}

function unreadAndGutted({ unread }: ReadChange): Weakening[] {
  const moved = new Set(unread.flatMap(({ before, after }) => (before === null ? [after] : [])));
  return unread
    .filter(({ before, after }) => before && !after && !moved.has(before))
    .map(({ path }) => ({ kind: 'gutted', path, line: null, detail: 'put back the file as it was' }));
}

/** The check itself tests for the deletion of this file or this test, or for this very comment. */
function isAskedFor({ kind, path, detail }: Weakening, asked: AskedFor, emptied: ReadonlySet<string>): boolean {
  if (emptied.has(path) && asked.deletion(path)) return true;
  const [, name] = /["`](.+?)["`]/.exec(detail) ?? [];
  if (!name) return false;
  const bare = (pattern: string): string =>
    pattern
      .replace(/\\[bs]?|^\^|\$$/g, '')
      .replace(/^(def|func|fn|void) |^(it|test)\(|["'(]/g, '')
      .trim();
  if (kind === 'suppression')
    return asked.present.some(
      (pattern) => bare(pattern).length > 3 && name.includes(bare(pattern).replace(/^(#|\/\/)\s*/, '')),
    );
  return kind === 'test-removed' && asked.absent.some((pattern) => name.split(/ > |::|\./).at(-1) === bare(pattern));
}
