import { type Dirent, existsSync, readdir } from 'node:fs';
import { isAbsolute, join, posix, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { glob } from 'tinyglobby';
import { commaList } from '../core/contract/comma-list.js';
import type { ItemSource } from '../core/contract/schema.js';
import { WaybillError } from '../core/errors.js';
import { listSome, number } from '../core/text.js';
import { entriesOf, git } from '../system/git.js';
import { spelledAsOnDisk } from '../system/on-disk.js';
import { isInside, projectRoot } from '../system/project.js';
import { type KeyedTable, MAX_ITEMS, readKeyedTable } from '../table/read.js';
import type { TreeOptions } from './snapshot.js';

export interface Items {
  /** Unique, in the order written; a glob's matches are sorted. Files are named from `cwd`. */
  names: string[];
  /** The names that are files or folders now. */
  files: string[];
  /** Links that a glob matched. They are left out, since a write through one changes another file. */
  links: string[];
  table: KeyedTable | null;
}

interface ListOptions extends TreeOptions {
  /** Takes an absolute path that no glob is to match. */
  isHidden?(path: string): boolean;
  onLink?(name: string): void;
}

/** The first path of an item source that leaves `root`. Ask before listing for a model: a listing reads what it names. */
export function pathOutside(source: ItemSource, cwd: string, root: string): string | undefined {
  const paths =
    typeof source === 'string' ? [source, ...commaList(source)] : Array.isArray(source) ? source : [source.file];
  return paths.find((path) => {
    const { base, glob: pattern } = picomatch.scan(path);
    return !isInside(root, cwd, base) || !isInside(root, cwd, path) || /\.\.|(^|[{,(|])\//.test(pattern);
  });
}

/** Lists a glob, a list or a table. Throws a `WaybillError` when there are none, or too many. */
export async function listItems(source: ItemSource, cwd: string, options: ListOptions): Promise<Items> {
  const table =
    typeof source === 'object' && !Array.isArray(source)
      ? readKeyedTable(resolve(cwd, source.file), source.key, source.columns)
      : null;
  const links = new Set<string>();
  const found = table
    ? table.rows.map(({ key }) => itemName(key, cwd))
    : await expand(source as string | string[], cwd, { ...options, onLink: (name) => links.add(name) });
  const names = [...new Set(found)];
  for (const name of names) links.delete(name);
  if (names.length === 0 && links.size > 0)
    throw new WaybillError(
      `${JSON.stringify(source)} matches only links, which a glob leaves out: ${listSome([...links], 3)}`,
      {
        hint: 'Name the files that they lead to.',
      },
    );
  if (names.length === 0) {
    throw new WaybillError(table ? 'the table of items has no rows' : `no items match ${JSON.stringify(source)}`, {
      hint: table
        ? undefined
        : `Globs start from ${cwd}, and take forward slashes. Write several as a list, or leave \`items\` out for a single task.`,
    });
  }
  if (names.some((name) => name.includes('\0'))) throw new WaybillError('an item holds a NUL character');
  return { names, files: names.filter((name) => existsSync(resolve(cwd, name))), links: [...links], table };
}

export function describeLinks(links: readonly string[]): string {
  return `a glob leaves links out: ${listSome(links, 5)}`;
}

/**
 * A file's path from `cwd`, however it was written: an absolute one would lead out of a worktree, Windows writes
 * backslashes, and macOS parts é in two. Any other name stays as it is.
 */
export function itemName(given: string, cwd: string): string {
  const written = spelledAsOnDisk(given, cwd);
  if (isAbsolute(written)) return isInside(projectRoot(cwd), cwd, written) ? relative(cwd, written) : written;
  if (!written.includes('\\') || existsSync(resolve(cwd, written))) return written;
  const path = spelledAsOnDisk(posix.normalize(written.replaceAll('\\', '/')), cwd);
  return existsSync(resolve(cwd, path)) && isInside(projectRoot(cwd), cwd, path) ? itemName(path, cwd) : written;
}

async function expand(source: string | string[], cwd: string, options: ListOptions): Promise<string[]> {
  if (Array.isArray(source)) return expandList(source, cwd, options);
  // A comma may be part of a name, so the text is a list only if it matches nothing as it stands.
  const matches = source.startsWith('!') ? [] : await matchesOf(source, [], cwd, options);
  const entries = commaList(source);
  if (matches.length === 0 && entries.length > 1) return expandList(entries, cwd, options);
  refuseTooMany(matches.length);
  return matches.map((match) => unlessGarbled(match, cwd));
}

async function expandList(entries: string[], cwd: string, options: ListOptions): Promise<string[]> {
  refuseTooMany(entries.length);
  const exists = (entry: string): boolean => existsSync(resolve(cwd, spelledAsOnDisk(entry, cwd)));
  // An entry may be a name such as `what?`, `[id].tsx` or `!important`, so only `*` and `{a,b}` make a glob.
  const isGlob = (entry: string): boolean => /\*|\{.*,.*\}/.test(entry) && !exists(entry);
  const hasGlob = entries.some(isGlob);
  const leavesOut = (entry: string): boolean =>
    /^!./.test(entry) && !exists(entry) && (hasGlob || exists(entry.slice(1)));
  const ignore = entries
    .filter(leavesOut)
    .map((entry) => entry.slice(1))
    .flatMap((entry) => bothForms((exists(entry) ? escaped(itemName(entry, cwd)) : entry).replace(/\/$/, '')));
  const isLeftOut = picomatch(
    ignore.flatMap((glob) => [glob, `${glob}/**`]),
    { dot: true },
  );
  const names: string[] = [];
  for (const entry of entries.filter((each) => !leavesOut(each))) {
    // Beside a `!glob`, a folder stands for its files.
    const isListed = isGlob(entry) || ignore.some((glob) => glob.startsWith(posix.join(entry, '/')));
    for (const name of isListed ? await matchesOf(entry, ignore, cwd, options) : [itemName(entry, cwd)])
      if (!isLeftOut(name)) names.push(isListed ? unlessGarbled(name, cwd) : name);
    refuseTooMany(names.length);
  }
  return names;
}

function bothForms(glob: string): string[] {
  return [...new Set([glob, glob.normalize('NFC'), glob.normalize('NFD')])];
}

function escaped(path: string): string {
  return path.replace(/[()[\]{}*?!+@|]/g, '\\$&');
}

async function matchesOf(pattern: string, ignore: string[], cwd: string, options: ListOptions): Promise<string[]> {
  const onlyDirectories = pattern.endsWith('*/');
  const path = spelledAsOnDisk(pattern, cwd);
  const wanted = existsSync(resolve(cwd, path)) ? escaped(path) : pattern;
  const links: string[] = [];
  const notingLinks = (
    folder: string,
    how: { withFileTypes: true },
    done: (error: Error | null, found: Dirent[]) => void,
  ): void =>
    readdir(folder, how, (error, found = []) => {
      for (const entry of found) if (entry.isSymbolicLink()) links.push(relative(cwd, join(folder, entry.name)));
      done(error, found);
    });
  const matches = await glob(bothForms(wanted), {
    fs: { readdir: notingLinks as typeof readdir },
    cwd,
    dot: true,
    onlyDirectories,
    expandDirectories: !onlyDirectories,
    followSymbolicLinks: false,
    ignore: ['**/.git/**', '**/node_modules/**', '.claude/worktrees/**', ...ignore],
    signal: options.signal,
  });
  const isMatch = picomatch([posix.normalize(wanted), posix.join(wanted, '**')], { dot: true, ignore });
  for (const link of links.sort()) if (isMatch(link) && !options.isHidden?.(join(cwd, link))) options.onLink?.(link);
  const names = matches
    .filter((path) => !options.isHidden?.(join(cwd, path)))
    .map((path) => path.replace(/\/$/, ''))
    .sort();
  if (names.length === 0 || !existsSync(join(projectRoot(cwd), '.git'))) return names;
  // Build output that git ignores is seldom meant, unless the glob matches nothing else.
  const ignoredOf = async (paths: string[], ...flags: string[]): Promise<string[]> => {
    const asking = { ...options, cwd, input: paths.join('\0'), answers: [0, 1, 128] };
    return paths.length > 0 ? entriesOf(await git(['check-ignore', '-z', '--stdin', ...flags], asking)) : [];
  };
  // A tracked file is never ignored, but git goes through the whole index for each name that it is asked about.
  const matched = await ignoredOf(
    names.map((name) => `./${name}`),
    '--no-index',
  );
  const ignored = new Set(await ignoredOf(matched));
  return ignored.size === names.length ? names : names.filter((name) => !ignored.has(`./${name}`));
}

/** A check would be given another name than the file's, and `! grep` passes on a file that isn't there. */
function unlessGarbled(match: string, cwd: string): string {
  if (!match.includes('\ufffd') || existsSync(resolve(cwd, match))) return match;
  throw new WaybillError(`the name of \`${match}\` is not UTF-8, so it can't be an item`, {
    hint: 'Rename it, or leave it out of `items`. Work may still change it.',
  });
}

function refuseTooMany(total: number): void {
  if (total > MAX_ITEMS)
    throw new WaybillError(`there are over ${number(MAX_ITEMS)} items`, { hint: 'Split the work.' });
}

/** An item as git names it: from the root, and with no slash after a folder. */
export function itemPath(cwd: string, item: string): string {
  return posix.join(cwd, item).replace(/\/$/, '');
}
