import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { allowedEnvironment } from '../system/environment.js';
import type { Environment } from '../system/home.js';
import { Worktree } from './tree/worktree.js';

/**
 * Outlives the runner by a moment, however that ends. Each line that it reads lists the process groups that are alive;
 * when its input closes it ends those of the last line, so that no worker goes on spending, and removes the folder.
 * `$2` goes too unless a line said `keep`.
 */
const REAPER = `unclaimed=$2
while read -r line; do if [ "$line" = keep ]; then unclaimed=; else groups=$line; fi; done
for group in $groups; do kill -s KILL -- "-$group"; done
for try in 1 2 3; do
  rm -rf -- "$1" \${unclaimed:+"$unclaimed"} && break
  chmod -R u+rwX -- "$1"; sleep 1
done`;

/** A worktree in use, with the hook that keeps its running process within the reaper's reach. */
export interface Bench {
  worktree: Worktree;
  onSpawn(pid: number): void;
  /** Nothing is running in it, so the last id may go to another process. */
  onIdle(): void;
}

/** The temporary side of a run: its worktrees, scratch files and processes. None of it survives the runner. */
export class Workshop {
  readonly folder: string;
  /** For all that the run starts: temporary files land in the folder. */
  readonly env: Environment;
  readonly #reaper: ReturnType<typeof startReaper>;
  readonly #gone: Promise<unknown>;
  readonly #idle: Worktree[] = [];
  readonly #groups = new Map<Worktree, number>();
  #made = 0;

  /** `provisional` is a folder to remove as well, unless `keep` is called. */
  constructor(env: Environment, provisional = '') {
    // The name is short because the sandbox puts sockets below it, and their paths are limited.
    this.folder = realpathSync(mkdtempSync(join(env.TMPDIR ?? tmpdir(), 'wb-')));
    this.env = { ...env, TMPDIR: this.folder };
    this.#reaper = startReaper(this.folder, provisional, env);
    this.#reaper.stdin.on('error', () => {});
    this.#gone = once(this.#reaper, 'close').catch(() => {});
  }

  keep(): void {
    this.#reaper.stdin.write('keep\n');
  }

  async withBench<T>(use: (bench: Bench) => Promise<T>): Promise<T> {
    const worktree = this.#idle.pop() ?? new Worktree(this.folder, `tree-${++this.#made}`);
    const onSpawn = (pid: number): void => {
      this.#groups.set(worktree, pid);
      this.#tellReaper();
    };
    const onIdle = (): void => {
      if (this.#groups.delete(worktree)) this.#tellReaper();
    };
    try {
      return await use({ worktree, onSpawn, onIdle });
    } finally {
      onIdle();
      this.#idle.push(worktree);
    }
  }

  async close(): Promise<void> {
    this.#reaper.stdin.end();
    await this.#gone;
  }

  #tellReaper(): void {
    this.#reaper.stdin.write(`${[...this.#groups.values()].join(' ')}\n`);
  }
}

function startReaper(folder: string, provisional: string, env: Environment) {
  return spawn('/bin/sh', ['-c', REAPER, 'waybill-reaper', folder, provisional], {
    cwd: '/',
    env: allowedEnvironment(env),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
}
