import type { Asker } from '../ask/inquiry.js';
import { runSurvey, type Survey } from '../ask/survey.js';
import type { Exhibit } from '../core/quote.js';
import { type AuditItemRow, type AuditRow, audits, itemsOfAudit } from '../ledger/audits.js';
import { citationChecker } from './citations.js';
import { claimAudit } from './claim.js';
import { judgeForm, screenForm } from './forms.js';
import type { AuditPlan } from './load.js';
import { type AuditResult, auditResult } from './result.js';
import { docketOf, drawSample } from './sample.js';

/** With more items than this out of the screen's reach, the audit stops: the judge would be paid to do its work. */
const MOST_UNSCREENED = 250;

export interface AuditOptions {
  /** Start anew, though an unfinished run of the same audit is stored. */
  fresh?: boolean;
  onStart?: (audit: { id: string; resumed: boolean }) => void;
  onProgress?: (stage: 'screen' | 'judge', done: number, total: number) => void;
}

/** Runs an audit, or the rest of one that was stopped. Each answer is stored as it comes. */
export async function runAudit(asker: Asker, plan: AuditPlan, options: AuditOptions = {}): Promise<AuditResult> {
  const { ledger } = asker;
  const { audit, resumed } = claimAudit(ledger, plan, options.fresh ?? false);
  const { id } = audit;
  try {
    options.onStart?.({ id, resumed });
    const stages = new Stages(asker, plan, audit, options);
    if (audit.status === 'judging' || (await stages.screen())) await stages.judge();
  } finally {
    audits.update(ledger, id, { pid: null });
  }
  const result = auditResult(asker, id) as AuditResult;
  audits.update(ledger, id, { counts: result.counts, missedAtMost: result.missedAtMost });
  return result;
}

class Stages {
  readonly #texts: Map<string, string>;

  constructor(
    private readonly asker: Asker,
    private readonly plan: AuditPlan,
    private readonly audit: AuditRow,
    private readonly options: AuditOptions,
  ) {
    this.#texts = new Map(plan.items.flatMap((item) => ('text' in item ? [[item.name, item.text]] : [])));
  }

  /** True when the marks are frozen and the sample is drawn. */
  async screen(): Promise<boolean> {
    const { ledger } = this.asker;
    const { id, seed } = this.audit;
    await this.#survey(
      'screen',
      itemsOfAudit(ledger, id).filter(({ mark }) => mark === null),
      {
        form: screenForm(this.plan.spec.question),
        retry: false,
        onReplies(replies) {
          for (const [item, reply] of replies) {
            const mark = reply.value ?? (reply.blocked ? null : 'unanswered');
            ledger.run(
              'UPDATE auditItems SET mark = ?, markWhy = ? WHERE auditId = ? AND item = ?',
              mark,
              reply.why,
              id,
              item,
            );
          }
        },
      },
    );
    const items = itemsOfAudit(ledger, id);
    if (items.filter(({ mark }) => mark === null).length > MOST_UNSCREENED) return false;
    ledger.transaction(() => {
      for (const { item } of drawSample(items, this.plan.spec.sample, seed)) {
        ledger.run('UPDATE auditItems SET sampled = 1 WHERE auditId = ? AND item = ?', id, item);
      }
      audits.update(ledger, id, { status: 'judging' });
    });
    return true;
  }

  async judge(): Promise<void> {
    const { ledger } = this.asker;
    const { id, seed } = this.audit;
    const waiting = (): AuditItemRow[] =>
      docketOf(itemsOfAudit(ledger, id), seed).filter(({ ruling, mark }) => !ruling && mark !== 'unreadable');
    const falseCitationIn = citationChecker(this.plan);
    await this.#survey('judge', waiting(), {
      form: judgeForm(this.plan.spec.question),
      retry: true,
      onReplies: (replies) => {
        for (const [item, { value, why }] of replies) {
          const wrong = value && falseCitationIn({ name: item, text: this.#texts.get(item) as string }, why);
          ledger.run(
            'UPDATE auditItems SET ruling = ?, rulingWhy = ? WHERE auditId = ? AND item = ?',
            wrong ? 'unsure' : value,
            wrong ? `${wrong}. The judge ruled it ${value}: ${why}` : why,
            id,
            item,
          );
        }
      },
    });
    if (waiting().length === 0) audits.update(ledger, id, { status: 'done', endedAt: Date.now() });
  }

  async #survey<Value extends string>(
    stage: 'screen' | 'judge',
    items: readonly AuditItemRow[],
    survey: Pick<Survey<Value>, 'form' | 'retry' | 'onReplies'>,
  ): Promise<void> {
    if (items.length === 0) return;
    const { asker, plan, audit } = this;
    const description = `Audit ${stage}: ${audit.question}`;
    const exhibits = items.map(({ item }): Exhibit => ({ name: item, text: this.#texts.get(item) as string }));
    const onProgress = (done: number, total: number): void => this.options.onProgress?.(stage, done, total);
    onProgress(0, exhibits.length);
    const { strays } = await runSurvey(
      asker,
      { source: 'audit', stage, groupId: audit.id, worker: plan[stage], project: audit.project, description },
      {
        ...survey,
        exhibits,
        names: [...this.#texts.keys()],
        size: plan.spec.chunk,
        parallel: plan.spec.parallel,
        onProgress,
      },
    );
    asker.ledger.run('UPDATE audits SET strays = strays + ? WHERE id = ?', strays, audit.id);
  }
}
