import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Environment } from '../../system/home.js';
import { runProcess } from '../../system/process.js';
import { REMOVE_FOLDERS, reapFolder } from '../../system/reaper.js';
import { Worktree } from './worktree.js';

/** A worktree in use. */
export interface Lease {
  worktree: Worktree;
}

/** The temporary side of a run: its worktrees and scratch files. None of it survives the runner. */
export class WorktreePool {
  readonly folder: string;
  /** For all that the run starts: temporary files land in the folder. */
  readonly env: Environment;
  readonly #provisional: string;
  /** The folders to remove, each with what takes it off the reaper's list. */
  readonly #doomed = new Map<string, () => void>();
  readonly #idle: Worktree[] = [];
  readonly #removals: Promise<unknown>[] = [];
  #made = 0;

  /** `provisional` is a folder to remove as well, unless `keep` is called. */
  constructor(env: Environment, provisional = '') {
    // The name is short because the sandbox puts sockets below it, and their paths are limited.
    this.folder = realpathSync(mkdtempSync(join(env.TMPDIR ?? tmpdir(), 'wb-')));
    this.env = { ...env, TMPDIR: this.folder };
    this.#provisional = provisional;
    for (const folder of [this.folder, provisional].filter(Boolean)) this.#doomed.set(folder, reapFolder(folder));
  }

  keep(): void {
    this.#doomed.get(this.#provisional)?.();
    this.#doomed.delete(this.#provisional);
  }

  async withLease<T>(use: (lease: Lease) => Promise<T>): Promise<T> {
    const worktree = this.#idle.pop() ?? new Worktree(this.folder, `tree-${++this.#made}`, this.env);
    try {
      return await use({ worktree });
    } finally {
      this.#idle.push(worktree);
    }
  }

  /** Starts to remove all but so many of the idle worktrees, so that the end of the run has less to wait for. */
  shrink(kept = 1): void {
    for (const { root } of this.#idle.splice(0, this.#idle.length - kept)) this.#removals.push(remove(root));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#removals, ...this.#idle.splice(0).map(({ root }) => remove(root))]);
    await remove(...this.#doomed.keys());
    for (const forget of this.#doomed.values()) forget();
  }
}

function remove(...folders: string[]): Promise<unknown> {
  const command = ['/bin/sh', '-c', REMOVE_FOLDERS, 'waybill', ...folders.map((folder) => resolve(folder))];
  return runProcess(command, { cwd: '/', env: {}, timeoutMs: Number.POSITIVE_INFINITY });
}
