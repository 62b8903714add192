// An item follows its file through a rename, as from `a.js` to `a.ts`.
import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { mentionsItem, simpleCommands, wordsOf } from '../core/contract/shell.js';
import type { CheckRun } from '../core/verdict/evidence.js';
import type { ChangedFile } from '../inspect/changed-file.js';
import { likeness } from '../inspect/code/likeness.js';
import { wordsIn } from '../inspect/code/syntax.js';
import { readChange } from '../inspect/read-change.js';
import { entriesOf, git } from '../system/git.js';
import { type CheckOptions, type CheckSubject, runCheck } from './check.js';
import type { Frozen } from './freeze.js';
import { itemPath } from './items.js';
import { reading } from './snapshot.js';

/** Each item's new name. */
export type Moves = ReadonlyMap<string, string>;

/** A file that gets such an ending is set aside, and has not moved. */
const SET_ASIDE = /(\.(bak|orig|old|tmp|disabled|skip)|~)$/i;
/** The share of their words that a file keeps through a move. */
const ALIKE = 0.6;
const MOST_COMPARISONS = 250_000;

/** Where the `missing` items went between two snapshots. Git knows a file by its text, and a rewritten one is known by its name. */
export async function movesOf(
  { cwd }: Frozen,
  missing: readonly string[],
  { root, base, tree }: { root: string; base: string; tree: string },
  options: CheckOptions,
): Promise<Moves> {
  if (missing.length === 0 || base === tree) return new Map();
  const args = ['diff-tree', '-r', '-z', '--name-status', '--find-renames', '--diff-filter=AR', base, tree];
  const fields = entriesOf(await git(args, await reading(root, [base, tree], options)));
  const pairs: [from: string | undefined, to: string][] = [];
  for (let at = 0; at < fields.length; at++)
    pairs.push([fields[at] === 'A' ? undefined : fields[++at], fields[++at] ?? '']);
  const arrivals = pairs.filter(([, to]) => !SET_ASIDE.test(to));
  const stemOf = (path: string): string => path.slice(0, path.length - posix.extname(path).length);
  const byStem = new Map(arrivals.map(([, to]) => [stemOf(to), to]));
  const byText = new Map(arrivals);

  const folderOf = (path: string): string | undefined => {
    const [from = '', to = ''] = arrivals.find(([from]) => from?.startsWith(`${path}/`)) ?? [];
    const rest = from.slice(path.length);
    return rest && to.endsWith(rest) ? to.slice(0, -rest.length) : undefined;
  };
  const pathOf = (item: string): string => itemPath(cwd, item);
  // The name comes first, since git pairs files of the same text at random.
  const goals = new Map(
    missing.map(pathOf).map((path) => [path, byStem.get(stemOf(path)) ?? byText.get(path) ?? folderOf(path)]),
  );
  const claimed = new Set(goals.values());
  const lost = new Set([...goals].flatMap(([path, goal]) => (goal ? [] : path)));
  const found = new Set(arrivals.flatMap(([from, to]) => (from || claimed.has(to) ? [] : to)));
  if (lost.size > 0 && found.size > 0) {
    const { files } = await readChange(root, base, tree, options, (path) => lost.has(path) || found.has(path));
    for (const [from, to] of pairedByWords(files)) goals.set(from, to);
  }
  return new Map(
    missing.flatMap((item): [string, string][] => {
      const goal = goals.get(pathOf(item));
      return goal && existsSync(join(root, goal)) ? [[item, posix.relative(`/${cwd}`, `/${goal}`)]] : [];
    }),
  );
}

/** Pairs deleted files with new ones. Git compares lines, and so loses a short file in which a name has changed. */
function pairedByWords(files: readonly ChangedFile[]): Map<string, string> {
  const side = (which: 'before' | 'after') =>
    files.flatMap(({ path, [which]: text }) =>
      text === null ? [] : { path, words: new Set(wordsIn(`${posix.basename(path)} ${text}`)) },
    );
  const [gone, come] = [side('before'), side('after')];
  if (gone.length * come.length > MOST_COMPARISONS) return new Map();
  const likely = gone
    .flatMap((old) => come.map((now) => ({ from: old.path, to: now.path, score: likeness(old.words, now.words) })))
    .filter(({ from, to, score }) => score >= ALIKE && posix.extname(from) === posix.extname(to))
    .sort((one, other) => other.score - one.score);
  const [moves, taken] = [new Map<string, string>(), new Set<string>()];
  for (const { from, to } of likely) {
    if (moves.has(from) || taken.has(to)) continue;
    moves.set(from, to);
    taken.add(to);
  }
  return moves;
}

/**
 * Runs a check with each moved item under its new name. A check that works out the new name itself, as
 * `test -f "${ITEM%.js}.ts"` does, may pass under the old one.
 */
export async function runFollowing(
  command: string,
  subject: CheckSubject,
  moves: Moves,
  options: CheckOptions,
): Promise<CheckRun> {
  if (moves.size === 0 || !mentionsItem(command)) return runCheck(command, subject, options);
  const origins = new Map([...moves].map(([item, name]) => [name, item]));
  const items = subject.items.map((item) => moves.get(item) ?? item);
  const run = await runCheck(command, { ...subject, items }, options);
  const failures = run.failures.map((failure) => ({
    ...failure,
    item: origins.get(failure.item ?? '') ?? failure.item,
  }));
  const again = failures.flatMap(({ item }) => (item !== null && moves.has(item) ? [item] : []));
  if (run.error || again.length === 0 || opensItem(command)) return { ...run, failures };
  const underOldNames = await runCheck(command, { ...subject, items: again }, options);
  const kept = failures.filter(({ item }) => !moves.has(item ?? ''));
  return { ...underOldNames, items: run.items, failures: [...kept, ...underOldNames.failures] };
}

/** Such a check, like `! grep old "$ITEM"`, could pass on a file that is not there. */
function opensItem(command: string): boolean {
  return simpleCommands(command)
    .map(wordsOf)
    .some(
      ([program = '', ...args]) =>
        !/^(test|\[|basename|dirname|echo)$/.test(program) && args.some((word) => /^(\.\/)?\$\{?ITEM\}?$/.test(word)),
    );
}
