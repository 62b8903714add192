import { cpSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OWN_WORKTREE } from '../../evidence/snapshot-store.js';
import { git } from '../../system/git.js';
import { type Dependencies, lendDependencies } from '../../tree/dependencies.js';
import type { Repository } from './trees.js';

/** What worktrees are made from. */
export interface Source {
  store: Repository;
  /** What HEAD is. */
  commit: string;
  dependencies: Dependencies;
}

/** A linked worktree of a run's store. It is wiped between uses, which costs far less than making another. */
export class Worktree {
  readonly root: string;
  /** Git's own files for this worktree, laid out as gitrepository-layout(5) describes. */
  readonly #admin: string;
  /** Waybill's copy of the index. A worker can tell git to overlook a file in its own. */
  readonly #index: string;
  #source: Source | undefined;

  constructor(folder: string, name: string) {
    this.root = join(folder, name);
    this.#admin = join(folder, `${name}.git`);
    this.#index = join(folder, `${name}.index`);
  }

  /** Makes it hold exactly `tree`. With `keepIgnored`, what was built or installed in it stays. */
  async checkOut(source: Source, tree: string, keepIgnored = false): Promise<void> {
    const used = this.#source !== undefined;
    this.#source = source;
    this.#link(source);
    const options = { cwd: this.root, env: source.store.env, variables: { GIT_INDEX_FILE: this.#index } };
    await git(['read-tree', '--reset', '-u', '--no-recurse-submodules', tree], options);
    if (used) await git(['clean', keepIgnored ? '-qffd' : '-qffdx'], options);
    if (!keepIgnored) lendDependencies(source.dependencies, this.root);
    this.reclaim();
  }

  /** Takes git's files back from a worker, whatever it did to them, and leaves its work as it is. */
  reclaim(): void {
    if (!this.#source) return;
    this.#link(this.#source);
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
  }
}
