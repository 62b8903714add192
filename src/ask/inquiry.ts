import { effortOf } from '../core/effort.js';
import { reserveReached } from '../core/policy/quota.js';
import { clip, oneLine } from '../core/text.js';
import type { AttemptReason, Source, Stage, Verdict } from '../core/vocabulary.js';
import type { Ending, WorkResult } from '../core/worker.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { budgetOf } from '../dispatch/budget.js';
import { abandonDispatch, addGap, endAttempt, finishDispatch, openDispatch } from '../dispatch/lifecycle.js';
import { takeSlot } from '../dispatch/take-slot.js';
import type { BudgetHolder } from '../dispatch/unpriced.js';
import { dispatchCost, type Prices } from '../ledger/costs.js';
import type { Environment } from '../system/home.js';
import { withTemporaryFolder } from '../system/reaper.js';
import { windowsOf } from '../workers/quota.js';
import { runWorker } from '../workers/run-worker.js';

const TIMEOUT_MS = 600_000;
const MOST_NOTES = 10;

/** What it takes to put questions to workers. */
export interface Asker extends BudgetHolder {
  prices: Prices;
  env: Environment;
  /** Once it aborts, each call ends its worker and rejects. */
  signal?: AbortSignal;
}

export interface Topic {
  source: Source;
  stage: Stage;
  groupId: string;
  worker: NamedWorker;
  project: string;
  description: string;
  /** What the ledger keeps as its prompt. */
  prompt: string;
  items?: number;
  /** The worker may read the project. Otherwise it has its brief alone. */
  readsProject?: boolean;
}

export interface Question {
  brief: string;
  items?: readonly string[];
  reason?: AttemptReason;
  chunk?: number;
}

export type Answer = Pick<WorkResult, 'answer' | 'ending' | 'model'>;

/** What a caller makes of an answer. `lack` says what is missing from it. */
export interface Reading {
  lack: string | null;
}

/** Read-only questions to one worker, recorded as one dispatch with an attempt for each call. */
export class Inquiry {
  readonly id: string;
  readonly #asker: Asker;
  readonly #topic: Topic;
  #notes = 0;

  constructor(asker: Asker, topic: Topic) {
    this.#asker = asker;
    this.#topic = topic;
    const { source, stage, groupId, project, items, worker, prompt } = topic;
    const description = clip(oneLine(topic.description), 200);
    const model = worker.spec.model ?? null;
    const effort = effortOf(worker.spec);
    const models = {
      modelAsked: model,
      modelChosen: model,
      modelNamed: true,
      effortAsked: effort,
      effortChosen: effort,
    };
    const facts = { source, stage, groupId, project, description, items, ...models };
    this.id = openDispatch(asker.ledger, { ...facts, class: 'judgment', route: 'offsite', verdict: 'running' }, prompt);
  }

  /** One call. `read` runs in the transaction that records it, so what it stores is never lost or stored twice. */
  async ask<T extends Reading>(question: Question, read: (answer: Answer) => T): Promise<T> {
    const { ledger, limits, signal, env } = this.#asker;
    const { worker, groupId } = this.#topic;
    const windows = limits.quotaPercent ? windowsOf(ledger, worker, env) : [];
    const reserve = reserveReached(windows, limits.quotaPercent, Date.now());
    const budget = budgetOf(this.#asker, worker, this.id, groupId);
    const slot =
      reserve ??
      (await takeSlot(ledger, {
        limits,
        attempt: {
          dispatchId: this.id,
          chunk: question.chunk,
          worker: worker.name,
          reason: question.reason ?? 'first',
          modelChosen: worker.spec.model,
          effortChosen: effortOf(worker.spec),
          items: question.items && [...question.items],
        },
        ...budget,
        spokenFor: (budgetUsd) => this.#underWayMayCost(budgetUsd),
        givenUp: () => signal?.aborted ?? false,
      }));
    if (!slot) throw signal?.reason;
    if ('rule' in slot) return read({ answer: '', model: null, ending: { kind: 'blocked', why: slot.message } });

    const result = await this.#run(question, slot.budgetUsd).catch((error: unknown) => {
      endAttempt(ledger, slot.attempt, { verdict: 'abandoned', next: 'none', responses: null });
      throw error;
    });
    const { ending, place, model, responses, fixedContext, conversation, answer } = result;
    const reading = ledger.transaction(() => {
      const reading = signal?.aborted && ending.kind === 'blocked' ? null : read(result);
      const verdict = reading ? verdictOf(ending, reading.lack) : 'abandoned';
      const seen = {
        ending,
        place,
        fixedContext,
        modelRan: model,
        effortRan: result.effort,
        agentId: conversation,
        report: answer,
      };
      endAttempt(ledger, slot.attempt, { ...seen, verdict, next: 'none', told: true, responses });
      for (const note of result.notes ?? [])
        if (this.#notes++ < MOST_NOTES) addGap(ledger, this.id, `Worker ${worker.name}: ${note}`);
      return reading;
    });
    budget.unpriced();
    if (!reading) throw signal?.reason;
    return reading;
  }

  /** Runs `work`, and gives the dispatch its verdict however that ends. No check proves an opinion, so none is accepted. */
  async conclude<T extends Reading & { blocked: boolean }>(work: () => Promise<T>): Promise<T> {
    const end = (verdict: Verdict, reason: string): void =>
      finishDispatch(this.#asker.ledger, this.id, { verdict, reason, next: 'none' });
    try {
      const result = await work();
      if (result.lack === null) end('unverified', 'it answered in full, and no check can prove an opinion');
      else end(result.blocked ? 'blocked' : 'incomplete', result.lack);
      return result;
    } catch (error) {
      abandonDispatch(this.#asker.ledger, this.id, 'it was stopped');
      throw error;
    }
  }

  /** Calls are much alike, so each that is under way is taken to cost the mean. Under `dispatchUsd` the first goes alone. */
  #underWayMayCost(budgetUsd: number): boolean {
    const { ledger, limits, prices } = this.#asker;
    const count =
      'SELECT count(endedAt) AS ended, count(*) - count(endedAt) AS open FROM attempts WHERE dispatchId = ?';
    const { ended, open } = ledger.get(count, this.id) as { ended: number; open: number };
    if (open === 0) return false;
    if (ended === 0) return limits.dispatchUsd !== undefined;
    return (open * dispatchCost(ledger, prices, this.id).pricedUsd) / ended >= budgetUsd;
  }

  async #run({ brief, items = [] }: Question, budgetUsd: number | undefined): Promise<WorkResult> {
    const { env, signal } = this.#asker;
    const { worker, stage, project, readsProject } = this.#topic;
    const order = { brief, items, stage, commands: [], timeoutMs: TIMEOUT_MS, budgetUsd, signal };
    // Only `sandbox: true` is sure to keep a plain program from writing, so without it none is started in the project.
    if (readsProject && (worker.spec.kind !== 'command' || worker.spec.sandbox)) {
      return runWorker(worker, { ...order, cwd: project, access: 'read' }, env);
    }
    return withTemporaryFolder(env, 'waybill-ask-', (cwd) =>
      runWorker(worker, { ...order, cwd, project, access: 'none' }, env),
    );
  }
}

function verdictOf(ending: Ending, lack: string | null): Verdict {
  if (ending.kind === 'blocked') return 'blocked';
  return lack === null ? 'unverified' : 'incomplete';
}
