import { chunksOf, partsOf } from '../ask/chunks.js';
import { briefOf, type Form } from '../ask/form.js';
import type { Asker } from '../ask/inquiry.js';
import type { Exhibit } from '../core/quote.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { pricesPerAttempt } from '../ledger/prices/prices.js';
import { NEWEST_OF_FAMILY } from '../ledger/prices/supplement.js';
import { DAY_MS, PROMPT_TIERS, SPEED } from '../ledger/tariffs.js';
import { judgeForm, screenForm } from './forms.js';
import type { AuditPlan } from './load.js';

/** A rule of thumb for code and JSON. In bytes, it holds roughly for other scripts too. */
const BYTES_PER_TOKEN = 3.5;
/** What a row of the answer takes beside its item's name. */
const ROW_TOKENS = { screen: 8, judge: 40 };

export interface ProjectedStage {
  worker: string;
  /** The model whose price was used. */
  model: string | null;
  items: number;
  calls: number;
  /** Null when the worker has no known price. */
  costUsd: number | null;
}

export interface Projection {
  question: string;
  items: string[];
  unreadable: { item: string; why: string }[];
  screen: ProjectedStage;
  /** With nothing flagged the judge gets only the sample, and at most it gets every item. */
  judge: { least: ProjectedStage; most: ProjectedStage };
  projectedCostUsd: { least: number; most: number } | null;
}

type Priced = Pick<Asker, 'ledger' | 'prices'>;

/** What an audit would send and cost from its start. It calls no worker and stores nothing. */
export function projectAudit(data: Priced, plan: AuditPlan): Projection {
  const { question, sample } = plan.spec;
  const exhibits = plan.items.filter((item) => 'text' in item);
  const share = sample / exhibits.length;
  const spread = exhibits.filter(
    (_, index) => Math.floor((index + 1) * share + 1e-9) > Math.floor(index * share + 1e-9),
  );
  const screen = projectStage(data, plan, 'screen', screenForm(question), exhibits);
  const judging = (sent: Exhibit[]): ProjectedStage => projectStage(data, plan, 'judge', judgeForm(question), sent);
  const [least, most] = [judging(spread), judging(exhibits)];
  return {
    question,
    items: plan.items.map(({ name }) => name),
    unreadable: plan.items.flatMap((item) => ('unreadable' in item ? { item: item.name, why: item.unreadable } : [])),
    screen,
    judge: { least, most },
    projectedCostUsd:
      screen.costUsd === null || least.costUsd === null || most.costUsd === null
        ? null
        : { least: screen.costUsd + least.costUsd, most: screen.costUsd + most.costUsd },
  };
}

function projectStage(
  data: Priced,
  plan: AuditPlan,
  stage: 'screen' | 'judge',
  form: Form<string>,
  exhibits: readonly Exhibit[],
): ProjectedStage {
  const { name: worker, spec } = plan[stage];
  const { chunk } = plan.spec;
  const calls = chunksOf(exhibits, chunk).flatMap((sent) => {
    const [{ name, text }] = sent as [Exhibit];
    return sent.length > 1 ? [sent] : partsOf(text, chunk.characters).map((part) => [{ name, text: part }]);
  });
  const counts = { worker, items: exhibits.length, calls: calls.length };
  if (spec.kind === 'command') {
    const each = new Map(Object.entries(pricesPerAttempt(data.ledger.home))).get(worker);
    return { ...counts, model: null, costUsd: each === undefined ? null : each * calls.length };
  }

  const model = modelBehind(data, plan[stage]);
  const day = Math.floor(Date.now() / DAY_MS);
  const tokensOf = (text: string): number => Buffer.byteLength(text) / BYTES_PER_TOKEN;
  let costUsd = 0;
  for (const sent of calls) {
    const input = tokensOf(briefOf(form, sent));
    const output = sent.reduce((sum, { name }) => sum + tokensOf(name) + ROW_TOKENS[stage], 0);
    const promptOver = PROMPT_TIERS.findLast((size) => input > size) ?? 0;
    const rates = model && data.prices({ model, day, promptOver, fast: SPEED.standard, usOnly: 0 });
    if (!rates) return { ...counts, model, costUsd: null };
    // Claude Code writes each prompt to its cache.
    costUsd += (input * (spec.kind === 'claude-code' ? rates.cacheWrite5m : rates.input) + output * rates.output) / 1e6;
  }
  return { ...counts, model, costUsd };
}

/** An alias, or a host's default, stands for the model that last answered to it. */
function modelBehind({ ledger }: Priced, { name, spec }: NamedWorker): string | null {
  const { model = null, kind } = spec;
  if (model !== null && (kind === 'api' || /\d/.test(model.replace(/\[.*/, '')))) return model;
  const last = ledger.get<{ modelRan: string }>(
    'SELECT modelRan FROM attempts WHERE worker = ? AND modelChosen IS ? AND modelRan IS NOT NULL ORDER BY id DESC LIMIT 1',
    name,
    model,
  );
  return last?.modelRan ?? NEWEST_OF_FAMILY.get(model ?? '') ?? null;
}
