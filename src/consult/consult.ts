import { type Spent, spentOn } from '../ask/cost.js';
import { workerGaps } from '../ask/gaps.js';
import { type Answer, type Asker, Inquiry } from '../ask/inquiry.js';
import { sideBySide } from '../ask/side-by-side.js';
import { WaybillError } from '../core/errors.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { newId } from '../ledger/table.js';
import { type Advice, adviceBrief, readAdvice } from './advice.js';
import type { Material } from './material.js';

export interface Consultation {
  question: string;
  advisers: readonly NamedWorker[];
  project: string;
  material: Material;
  onProgress?: (done: number, total: number) => void;
}

export interface Opinion extends Omit<Advice, 'ended'>, Spent {
  worker: string;
  model: string | null;
  status: 'answered' | 'incomplete' | 'unavailable';
  dispatchId: string;
}

export interface ConsultResult {
  id: string;
  question: string;
  /** The names of the files and the diff that went with the question. */
  sent: string[];
  advisers: Opinion[];
  gaps: string[];
}

/** Asks each adviser once, side by side. None sees another's answer, and no verdict in the ledger is touched. */
export async function consult(asker: Asker, consultation: Consultation): Promise<ConsultResult> {
  const { question, advisers, project, material, onProgress } = consultation;
  if (!question.trim())
    throw new WaybillError('the question is empty', { hint: 'For example: "Is this migration safe to run twice?"' });
  const id = newId('c');
  const brief = adviceBrief(question, material.exhibits);
  const description = `Second opinion: ${question}`;
  let done = 0;

  const askOne = async (worker: NamedWorker): Promise<{ opinion: Opinion; gap: string | null }> => {
    const topic = {
      source: 'consult',
      stage: 'advise',
      groupId: id,
      worker,
      project,
      description,
      prompt: question,
    } as const;
    const inquiry = new Inquiry(asker, { ...topic, readsProject: true });
    const { lack, blocked, model, advice } = await inquiry.conclude(() => inquiry.ask({ brief }, read));
    onProgress?.(++done, advisers.length);
    const { answer, concerns, questions } = advice;
    const isSilent = blocked || (!answer && concerns.length + questions.length === 0);
    const status = isSilent ? 'unavailable' : lack === null ? 'answered' : 'incomplete';
    return {
      opinion: {
        worker: worker.name,
        model,
        status,
        answer,
        concerns,
        questions,
        dispatchId: inquiry.id,
        ...spentOn(asker, [inquiry.id]),
      },
      gap:
        lack &&
        `${worker.name} ${isSilent ? 'is unavailable' : 'may have had more to say'}: ${lack.replace(/\.$/, '')}.`,
    };
  };
  const asked = await sideBySide(asker, advisers, askOne, advisers.length);
  return {
    id,
    question,
    sent: material.exhibits.map(({ name }) => name),
    advisers: asked.map(({ opinion }) => opinion),
    gaps: [...material.gaps, ...asked.flatMap(({ gap }) => gap ?? []), ...workerGaps(asker.ledger, id)],
  };
}

function read({ answer, ending, model }: Answer): {
  lack: string | null;
  blocked: boolean;
  model: string | null;
  advice: Advice;
} {
  const blocked = ending.kind === 'blocked';
  const advice = readAdvice(blocked ? '' : answer);
  const reading = { blocked, model, advice };
  if (ending.kind !== 'whole' && ending.kind !== 'unknown') return { ...reading, lack: ending.why };
  if (!advice.answer && advice.concerns.length + advice.questions.length === 0)
    return { ...reading, lack: 'it said nothing' };
  return { ...reading, lack: advice.ended ? null : 'its answer has no end marker' };
}
