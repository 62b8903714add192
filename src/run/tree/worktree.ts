import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { snapshotTree } from '../../evidence/snapshot.js';
import { OWN_WORKTREE } from '../../evidence/snapshot-store.js';
import { git } from '../../system/git.js';
import type { Environment } from '../../system/home.js';
import type { Change } from '../../system/tree-diff.js';
import { type Dependencies, keptPaths, patternsFor } from '../../tree/dependencies.js';
import { copyDependencies } from '../../tree/dependency-copy.js';
import { environmentFor } from '../../tree/relocation.js';
import type { Repository } from './trees.js';

/** What worktrees are made from. */
export interface Source {
  store: Repository;
  /** What HEAD is. */
  commit: string;
  dependencies: Dependencies;
}

/** Git and its filters look for these among a worktree's own files, and not in the store. */
const FROM_THE_STORE = ['git-crypt', 'info/sparse-checkout'];

/** A linked worktree of a run's store. It is wiped between uses, which costs far less than making another. */
export class Worktree {
  readonly root: string;
  /** For all that runs in it. */
  env: Environment;
  /** What the contract's `setup` did to files that git sees, which is no part of the work. */
  setupChanges: Change[] = [];
  /** Git's own files for this worktree, laid out as gitrepository-layout(5) describes. */
  readonly #admin: string;
  /** Waybill's copy of the index. A worker can tell git to overlook a file in its own. */
  readonly #index: string;
  #source: Source | undefined;

  constructor(folder: string, name: string, env: Environment) {
    this.root = join(folder, name);
    this.env = env;
    this.#admin = join(folder, `${name}.git`);
    this.#index = join(folder, `${name}.index`);
  }

  /** Makes it hold exactly `tree`. With `keepIgnored`, what was built or installed in it stays. */
  async checkOut(source: Source, tree: string, keepIgnored = false): Promise<void> {
    const used = this.#source !== undefined;
    const { store, dependencies } = source;
    this.#source = source;
    this.setupChanges = [];
    this.#link(source);
    const options = { cwd: this.root, env: store.env, variables: { GIT_INDEX_FILE: this.#index } };
    await git(['read-tree', '--reset', '-u', '--no-recurse-submodules', tree], options);
    const kept = patternsFor(keptPaths(dependencies)).map((pattern) => `--exclude=${pattern}`);
    if (used) await git(['clean', keepIgnored ? '-qffd' : '-qffdx', ...kept], options);
    if (!keepIgnored) await copyDependencies(dependencies, this.root);
    this.env = environmentFor(dependencies, this.root, store.env);
    this.#lendIndex();
  }

  /** The git tree of what it holds now. */
  snapshot(): Promise<string> {
    return snapshotTree(this.root, { env: this.env });
  }

  /** Takes git's files back from a worker, whatever it did to them, and leaves its work as it is. */
  reclaim(): void {
    if (!this.#source) return;
    this.#link(this.#source);
    this.#lendIndex();
  }

  #lendIndex(): void {
    // Git tells by the index's own time whether a file was edited in the same instant as it was written.
    cpSync(this.#index, join(this.#admin, 'index'), { preserveTimestamps: true });
  }

  #link({ store, commit }: Source): void {
    const pointer = join(this.root, '.git');
    for (const path of [this.#admin, pointer]) rmSync(path, { recursive: true, force: true });
    for (const path of [this.#admin, this.root]) mkdirSync(path, { recursive: true });
    writeFileSync(pointer, `gitdir: ${this.#admin}\n`);
    writeFileSync(join(this.#admin, 'gitdir'), `${pointer}\n`);
    writeFileSync(join(this.#admin, 'commondir'), `${store.cwd}\n`);
    writeFileSync(join(this.#admin, 'HEAD'), `${commit}\n`);
    writeFileSync(join(this.#admin, OWN_WORKTREE), '');
    for (const path of FROM_THE_STORE.filter((each) => existsSync(join(store.cwd, each)))) {
      mkdirSync(join(this.#admin, 'info'), { recursive: true });
      symlinkSync(join(store.cwd, path), join(this.#admin, path));
    }
  }
}
