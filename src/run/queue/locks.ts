import type { Worker } from 'bullmq';

/** Tells each job under way on one queue when its lock is gone, since another machine may then take the job. */
export class Locks {
  readonly #held = new Map<string, { lost: AbortController; expiry: NodeJS.Timeout }>();

  constructor(private readonly leaseMs: number) {}

  watch(server: Worker): Worker {
    return server
      .on('locksRenewed', ({ jobIds }) => {
        for (const id of jobIds) this.#held.get(id)?.expiry.refresh();
      })
      .on('lockRenewalFailed', (jobIds) => {
        for (const id of jobIds) this.#held.get(id)?.lost.abort();
      });
  }

  async holding<T>(jobId: string, work: (lost: AbortSignal) => Promise<T>): Promise<T> {
    // The machine that takes a job over may be this one.
    this.#held.get(jobId)?.lost.abort();
    const lost = new AbortController();
    // While Redis is out of reach a renewal neither fails nor succeeds, and the lock runs out all the same.
    const lock = { lost, expiry: setTimeout(() => lost.abort(), this.leaseMs) };
    this.#held.set(jobId, lock);
    try {
      return await work(lost.signal);
    } finally {
      clearTimeout(lock.expiry);
      if (this.#held.get(jobId) === lock) this.#held.delete(jobId);
    }
  }
}
