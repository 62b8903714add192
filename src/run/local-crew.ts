import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { workerNamed } from '../policy/load.js';
import { runWorker } from '../workers/run-worker.js';
import type { Crew, Job } from './job.js';

/** Workers on this machine. */
export function localCrew({ context, frozen, source, workshop, signal }: Job): Crew {
  return {
    async work({ worker, order, start }, { worktree }) {
      // A send-back starts from its own work too, without what the checks left lying about.
      await worktree.checkOut(source, start, order.resume !== undefined);
      const cwd = join(worktree.root, frozen.cwd);
      mkdirSync(cwd, { recursive: true });
      const placed = { ...order, cwd, root: worktree.root, project: frozen.root, signal };
      return runWorker(workerNamed(context.inForce, worker), placed, workshop.env);
    },
  };
}
