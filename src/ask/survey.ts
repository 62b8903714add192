import type { Exhibit } from '../core/quote.js';
import { itemFinder } from '../core/report/item-names.js';
import { count } from '../core/text.js';
import { type ChunkSize, chunksOf, partsOf } from './chunks.js';
import { briefOf, type Entry, type Form, readForm } from './form.js';
import { type Answer, type Asker, Inquiry, type Question, type Topic } from './inquiry.js';
import { sideBySide } from './side-by-side.js';

/** A worker that fails this many calls in a row is not called again. */
const FAILURES_IN_A_ROW = 3;

/** Why a worker gave nothing for an item. `blocked`: it could not be reached at all. */
export interface Silence {
  value: null;
  why: string;
  blocked: boolean;
}

export type Reply<Value extends string> = Entry<Value> | Silence;

export interface Survey<Value extends string> {
  form: Form<Value>;
  exhibits: readonly Exhibit[];
  /** Every item that a row could name, where that is more than the exhibits. */
  names?: readonly string[];
  size: ChunkSize;
  parallel?: number;
  /** Ask once more about the items that an answer left out. */
  retry: boolean;
  /** Told of replies as they come, so that they can be stored. A retry may tell of an item again. */
  onReplies?: (replies: Map<string, Reply<Value>>) => void;
  onProgress?: (done: number, total: number) => void;
}

export interface Surveyed<Value extends string> {
  dispatchId: string;
  replies: Map<string, Reply<Value>>;
  /** Rows that named no item of their call, and were ignored. */
  strays: number;
}

/** Puts one form to one worker about many items, in chunks and side by side. Every item gets a reply or a silence. */
export async function runSurvey<Value extends string>(
  asker: Asker,
  topic: Omit<Topic, 'prompt' | 'items'>,
  survey: Survey<Value>,
): Promise<Surveyed<Value>> {
  const { form, exhibits, size, onReplies, onProgress } = survey;
  const inquiry = new Inquiry(asker, { ...topic, prompt: form.task, items: exhibits.length });
  const find = itemFinder(survey.names ?? exhibits.map(({ name }) => name));
  const replies = new Map<string, Reply<Value>>();
  let strays = 0;
  let failures: string[] = [];

  type Replies = Map<string, Reply<Value>>;
  const keep = (more: Replies): void => {
    for (const [name, reply] of more) replies.set(name, reply);
    onReplies?.(more);
    onProgress?.(replies.size, exhibits.length);
  };

  const call = async (
    sent: Exhibit[],
    question: Omit<Question, 'brief'>,
    take: (got: Replies) => void,
    preface?: string,
  ): Promise<Exhibit[]> => {
    const read = ({ answer, ending }: Answer): { lack: string | null; left: Exhibit[] } => {
      const blocked = ending.kind === 'blocked';
      if (failures.length < FAILURES_IN_A_ROW) failures = blocked ? [...failures, ending.why] : [];
      const filled = readForm(form, blocked ? '' : answer, sent, find);
      const silence = ({ name }: Exhibit): Silence => {
        if (blocked) return { value: null, why: ending.why, blocked };
        if (filled.garbled.has(name))
          return { value: null, why: `it gave no ${form.column} that the form has`, blocked };
        return { value: null, why: filled.ended ? 'it gave no row' : 'its answer was cut off or empty', blocked };
      };
      strays += filled.strays;
      take(new Map(sent.map((exhibit) => [exhibit.name, filled.entries.get(exhibit.name) ?? silence(exhibit)])));
      const left = sent.filter(({ name }) => !filled.entries.has(name));
      return {
        lack: left.length > 0 ? `${count(left.length, 'item')} had no answer` : null,
        left: blocked ? [] : left,
      };
    };
    const why = failures[FAILURES_IN_A_ROW - 1];
    if (why !== undefined) return read({ answer: '', model: null, ending: { kind: 'blocked', why } }).left;
    const items = sent.map(({ name }) => name);
    const { left } = await inquiry.ask({ ...question, items, brief: briefOf(form, sent, preface) }, read);
    if (left.length === 0 || !survey.retry || question.reason === 'retry') return left;
    const again = 'An earlier answer left these out, or was cut off. Give the table alone, and keep each reason short.';
    return call(left, { ...question, reason: 'retry' }, take, [preface, again].filter(Boolean).join('\n'));
  };

  const askChunk = async (sent: Exhibit[], chunk: number): Promise<void> => {
    const [{ name, text }] = sent as [Exhibit];
    const parts = partsOf(text, size.characters);
    if (parts.length === 1) return void (await call(sent, { chunk }, keep));
    const byPart: Reply<Value>[] = [];
    for (const [index, part] of parts.entries()) {
      const take = (got: Replies): void => {
        byPart[index] = got.get(name) as Reply<Value>;
      };
      await call(
        [{ name, text: part }],
        { chunk },
        take,
        `The item is long. This is part ${index + 1} of ${parts.length}: answer for this part.`,
      );
    }
    keep(new Map([[name, weightiest(form, byPart)]]));
  };

  await inquiry.conclude(async () => {
    await sideBySide(asker, chunksOf(exhibits, size), askChunk, survey.parallel);
    const silences = [...replies.values()].filter((reply) => reply.value === null) as Silence[];
    const cause = silences.find(({ blocked }) => blocked) ?? silences[0];
    return {
      blocked: cause?.blocked ?? false,
      lack: cause ? `${count(silences.length, 'item')} had no answer: ${cause.why}` : null,
    };
  });
  return { dispatchId: inquiry.id, replies, strays };
}

/** A part with no answer outweighs all but the weightiest value: it may hold what the others don't. */
function weightiest<Value extends string>(form: Form<Value>, replies: Reply<Value>[]): Reply<Value> {
  const [first, ...rest] = Object.keys(form.values);
  const order: unknown[] = [first, null, ...rest];
  return replies.reduce((best, reply) => (order.indexOf(reply.value) < order.indexOf(best.value) ? reply : best));
}
