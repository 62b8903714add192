// A model's check runs outside the host's permissions, so Waybill itself keeps it from the files that the user keeps
// from models: those that a `Read` rule denies, and those that git ignores.
import { existsSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { bytesOf, shownName } from '../system/file-names.js';
import { entriesOf, type GitOptions, git } from '../system/git.js';
import { waybillHome } from '../system/home.js';
import { ancestorsInProject, projectRoot, realPath } from '../system/project.js';
import { deniedBy, describeDenied, type ReadRules, readRules } from './read-rules.js';
import type { TreeOptions } from './snapshot.js';

/** No worker may change these, so `! grep -r` could never pass on them. */
const NO_WORK = /^\.claude\/worktrees\/|(^|\/)waybill\.yaml$/;

/** What was private at dispatch. It stays so, whatever a worker does to .gitignore. */
export interface Privacy {
  rules: ReadRules[];
  /** From the project's root. A folder ends in a slash. */
  ignored: string[];
  /** The contract's own file, from the root. It holds what its check looks for, so a search passes over it. */
  own?: string[];
}

/** `from` is where the work was given. The host may have been started there, or in any folder above. */
export async function privacyOf(root: string, from: string, options: TreeOptions): Promise<Privacy> {
  const folders = ancestorsInProject(realPath(from)).filter((folder) => folder.startsWith(`${root}/`));
  const started = options.env.CLAUDE_PROJECT_DIR;
  const rules = readRules(root, started ? [...folders, realPath(started)] : folders, options.env);
  return { rules, ignored: await ignoredIn(root, options) };
}

/** Throws if a model names a private file for Waybill itself to read. Ask first: an error in the file would quote it. */
export async function refusePrivate(paths: readonly string[], cwd: string, options: TreeOptions): Promise<void> {
  const root = projectRoot(cwd);
  const refusal = await new PrivateFiles(await privacyOf(root, cwd, options), root, root, options).refusal(paths, cwd);
  if (refusal) throw new WaybillError(refusal);
}

/** The private files of the tree at `root`, which is the project at `home` or a copy of it. */
export class PrivateFiles {
  readonly root: string;
  readonly home: string;
  readonly privacy: Privacy;
  readonly #options: TreeOptions;
  readonly #denies: (path: string) => boolean;
  readonly #ignored: Set<string>;
  readonly #listings = new Map<string, Promise<string[]>>();

  constructor(privacy: Privacy, home: string, root: string, options: TreeOptions) {
    this.root = realPath(root);
    this.home = home;
    this.privacy = privacy;
    this.#options = options;
    this.#denies = deniedBy(privacy.rules);
    this.#ignored = new Set(privacy.ignored.map((path) => join(this.root, path).replace(/\/$/, '')));
  }

  /** Takes an absolute path. */
  isDenied(path: string): boolean {
    const inHome = path.startsWith(`${this.root}/`) ? this.home + path.slice(this.root.length) : path;
    return this.#denies(path) || (inHome !== path && this.#denies(inHome));
  }

  /** Why one of `paths` may not be read, whether by its own name or where it leads. Null when all may. */
  async refusal(paths: readonly string[], cwd: string): Promise<string | null> {
    const places = new Map<string, string>();
    for (const path of paths) {
      // Joined as text: `link/..` must be resolved by the file system, not cancelled out.
      const real = realPath(path.startsWith('/') ? path : `${cwd}/${path}`);
      const end = isFolder(real) ? '/' : '';
      if ([resolve(cwd, path), real].some((place) => this.isDenied(place + end))) return describeDenied(path);
      if (real.startsWith(`${this.root}/`)) places.set(real, path);
    }
    const ignored =
      [...places.keys()].find((place) => this.#wasIgnored(place)) ?? (await this.#firstIgnored(places.keys()));
    if (ignored === undefined) return null;
    return `\`${places.get(ignored)}\` is ignored by git or is git's own, and such files are kept from models; name a file that git can track`;
  }

  /** The plain files below a real folder that a model may read, named from that folder. */
  async readableIn(folder: string): Promise<string[]> {
    const repository = this.#repositoryOf(folder);
    const prefix = join(folder, '/');
    const names = (await this.#listing(repository)).flatMap((path) =>
      path.startsWith(prefix) ? [path.slice(prefix.length)] : [],
    );
    // Passing over it would let a check pass that the file fails.
    const odd = names.find((name) => shownName(name) !== name);
    if (odd) throw new WaybillError(`the name of ${shownName(odd)} is not UTF-8; rename it, or search other folders`);
    return names;
  }

  /** Absolute paths of all that git ignores now or ignored at dispatch, here and in the project. */
  async ignored(): Promise<string[]> {
    const now = (await ignoredIn(this.root, this.#options)).map((path) => join(this.root, path));
    return [...new Set([...now, ...this.privacy.ignored.map((path) => join(this.home, path))])];
  }

  #wasIgnored(path: string): boolean {
    for (let place = path; place.length > this.root.length; place = dirname(place))
      if (this.#ignored.has(place) || place.endsWith('/.git')) return true;
    return false;
  }

  async #firstIgnored(places: Iterable<string>): Promise<string | undefined> {
    const byRepository = new Map<string, string[]>();
    for (const place of places) {
      const repository = this.#repositoryOf(dirname(place));
      if (!byRepository.has(repository)) byRepository.set(repository, []);
      byRepository.get(repository)?.push(`./${relative(repository, place)}`);
    }
    for (const [repository, names] of byRepository) {
      const options = await gitIn(repository, this.#options);
      // With the index, git would scan all of it for each name.
      const asked = { ...options, input: names.join('\0'), answers: [0, 1] };
      const matched = entriesOf(await git(['check-ignore', '--no-index', '-z', '--stdin'], asked));
      if (matched.length === 0) continue;
      const tracked = entriesOf(await git(['ls-files', '-z'], options));
      const held = new Set(
        tracked.flatMap((path) => path.split('/').map((_, end, parts) => parts.slice(0, end + 1).join('/'))),
      );
      const ignored = matched.find((name) => !held.has(name.slice(2)));
      if (ignored) return join(repository, ignored);
    }
    return undefined;
  }

  /** A submodule or a nested repository has ignore rules of its own. */
  #repositoryOf(folder: string): string {
    if (folder.length <= this.root.length) return this.root;
    return existsSync(join(folder, '.git')) ? folder : this.#repositoryOf(dirname(folder));
  }

  #listing(repository: string): Promise<string[]> {
    const listing = this.#listings.get(repository) ?? this.#list(repository);
    this.#listings.set(repository, listing);
    return listing;
  }

  async #list(repository: string): Promise<string[]> {
    const args = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
    const names = new Set(entriesOf(await git(args, await gitIn(repository, this.#options))));
    const own = (this.privacy.own ?? []).map((path) => join(this.root, path));
    const files: string[] = [];
    for (const name of names) {
      const path = join(repository, name).replace(/\/$/, '');
      // Git's index still lists a file that has gone, or whose folder has become a link.
      if (!existsSync(bytesOf(path)) || realPath(path) !== path) continue;
      if (this.isDenied(path) || this.#wasIgnored(path) || NO_WORK.test(name) || own.includes(path)) continue;
      if (lstatSync(bytesOf(path)).isFile()) files.push(path);
      else if (existsSync(join(path, '.git'))) for (const file of await this.#listing(path)) files.push(file);
    }
    return files;
  }
}

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

async function ignoredIn(root: string, options: TreeOptions): Promise<string[]> {
  const args = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory'];
  const entries = entriesOf(await git(args, await gitIn(root, options)));
  // Git also lists a folder that is not ignored itself, and holds nothing else. Its files follow it.
  return entries.filter((entry, index) => !(entry.endsWith('/') && entries[index + 1]?.startsWith(entry)));
}

/** A folder that is no repository may still have a .gitignore, which git reads for an empty one. */
async function gitIn(folder: string, { env, deadline, signal }: TreeOptions): Promise<GitOptions> {
  const options = { env, deadline, signal, cwd: folder };
  if (existsSync(join(folder, '.git'))) return options;
  const empty = join(waybillHome(env), 'empty.git');
  if (!existsSync(join(empty, 'config'))) {
    mkdirSync(empty, { recursive: true, mode: 0o700 });
    // Another process may be making it in the same instant.
    await git(['init', '--quiet', '--bare', '--template=', empty], { ...options, answers: [0, 128] });
  }
  return { ...options, variables: { GIT_DIR: empty, GIT_WORK_TREE: folder } };
}
