import { CHUNK_SIZE } from '../../ask/chunks.js';
import { type Asker, Inquiry } from '../../ask/inquiry.js';
import { sideBySide } from '../../ask/side-by-side.js';
import { runSurvey } from '../../ask/survey.js';
import { compare } from '../../core/policy/ladder.js';
import type { Policy } from '../../core/policy/policy.js';
import type { Exhibit } from '../../core/quote.js';
import { seededRandom } from '../../core/statistics/random.js';
import { clipMiddle } from '../../core/text.js';
import type { NamedWorker } from '../../core/worker-spec.js';
import type { Scope } from '../../insight/scope.js';
import { inScope } from '../../ledger/bounds.js';
import { dispatchCost } from '../../ledger/costs.js';
import { briefs, type DispatchRow, dispatches } from '../../ledger/dispatches.js';
import { type LabelRow, labelChecks, labels } from '../../ledger/labels.js';
import { newId } from '../../ledger/table.js';
import { blinded, LABEL_FORM } from './blind.js';
import { draftContract } from './draft.js';
import { isUnderClaim, type LabelResult, labelResult, likeliestModel } from './result.js';

/** A brief says what it wants at its start and its end. What lies between a long one's is pasted material. */
const LONGEST_BRIEF = 12_000;

export interface LabelRequest {
  observer: NamedWorker;
  policy: Policy;
  /** Where the calls are recorded. */
  project: string;
  /** Which dispatches may be drawn. */
  scope: Scope;
  sample: number;
  seed?: string;
  onProgress?: (stage: 'label' | 'draft', done: number, total: number) => void;
}

interface Task extends Exhibit {
  dispatch: DispatchRow;
}

/** Has a blind observer label a random sample of dispatches, and stores its labels. Null when there are none to draw. */
export async function checkLabels(asker: Asker, request: LabelRequest): Promise<LabelResult | null> {
  const { ledger } = asker;
  const { observer, project, scope, onProgress } = request;
  const since = scope.since ?? 0;
  const { where, values } = inScope(scope, 'startedAt', 'project');
  const id = newId('l');
  const { seed = id } = request;
  const population = ledger.all<{ id: string }>(
    `SELECT id FROM dispatches JOIN briefs ON dispatchId = id
     WHERE ${where} AND source IN ('hook', 'log', 'run') AND verdict IS NOT 'denied' AND prompt != ''
     ORDER BY startedAt, id`,
    ...values,
  );
  const tasks = seededRandom(seed)
    .sample(population, request.sample)
    .map((row, index): Task => {
      const dispatch = dispatches.get(ledger, row.id) as DispatchRow;
      const text = blinded(briefs.get(ledger, row.id)?.prompt ?? '', [dispatch.modelAsked, dispatch.modelRan]);
      return { name: `task-${index + 1}`, text: clipMiddle(text, LONGEST_BRIEF), dispatch };
    });
  if (tasks.length === 0) return null;

  const topic = { source: 'consult', stage: 'advise', groupId: id, worker: observer, project } as const;
  const { replies, dispatchId } = await runSurvey(
    asker,
    { ...topic, description: 'Blind check of the class labels' },
    {
      form: LABEL_FORM,
      exhibits: tasks,
      size: { ...CHUNK_SIZE, items: 20 },
      retry: true,
      onProgress: (done, total) => onProgress?.('label', done, total),
    },
  );
  const isDear = dearness(asker, request.policy, tasks);
  const rows = tasks.map(({ name, dispatch }): LabelRow => {
    const { value = null, why = '' } = replies.get(name) ?? {};
    return {
      checkId: id,
      dispatchId: dispatch.id,
      declared: dispatch.class,
      dear: isDear(dispatch),
      label: value,
      why,
      draft: null,
      draftFault: null,
    };
  });
  ledger.transaction(() => {
    const model = dispatches.get(ledger, dispatchId)?.modelRan;
    labelChecks.insert(ledger, {
      id,
      at: Date.now(),
      worker: observer.name,
      model,
      since,
      population: population.length,
      seed,
    });
    for (const row of rows) labels.insert(ledger, row);
  });

  // Drafts are asked for apart, since to ask for one would tell the observer that the task ran on a dear model.
  const wanting = tasks.filter((_, index) => isUnderClaim(rows[index] as LabelRow));
  if (wanting.length > 0) {
    const description = 'Contracts for dear work that was labelled mechanical';
    const inquiry = new Inquiry(asker, { ...topic, description, prompt: description, items: wanting.length });
    let done = 0;
    await inquiry.conclude(async () => {
      const drafts = await sideBySide(asker, wanting, async (task, index) => {
        const draft = await draftContract(inquiry, task, index);
        const sql = 'UPDATE labels SET draft = ?, draftFault = ? WHERE checkId = ? AND dispatchId = ?';
        ledger.run(sql, draft.contract, draft.lack, id, task.dispatch.id);
        onProgress?.('draft', ++done, wanting.length);
        return draft;
      });
      return drafts.find(({ lack }) => lack !== null) ?? { lack: null, blocked: false };
    });
  }
  return labelResult(asker, id) ?? null;
}

/** Dear is the top of the ladder or above. A model with no rank is dear where it cost more than the sample's median. */
function dearness(
  { ledger, prices }: Asker,
  policy: Policy,
  tasks: readonly Task[],
): (dispatch: DispatchRow) => boolean {
  const costOf = ({ id }: DispatchRow): number | null => dispatchCost(ledger, prices, id).costUsd;
  const costs = tasks.flatMap(({ dispatch }) => costOf(dispatch) ?? []).sort((a, b) => a - b);
  const median = costs[Math.floor((costs.length - 1) / 2)] ?? Number.POSITIVE_INFINITY;
  return (dispatch) => {
    const model = likeliestModel(dispatch);
    const rank = compare(policy, { model }, policy.ladder.at(-1) ?? '');
    return rank === null ? (costOf(dispatch) ?? 0) > median : rank >= 0;
  };
}
