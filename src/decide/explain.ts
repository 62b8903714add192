import { workerGaps } from '../ask/gaps.js';
import { type Answer, type Asker, Inquiry } from '../ask/inquiry.js';
import { messageOf } from '../core/errors.js';
import { quote } from '../core/quote.js';
import { END_MARKER, isEndMarker, plain } from '../core/report/answer-table.js';
import { clip, number, oneLine } from '../core/text.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { decisions } from '../ledger/decisions.js';
import { projectRoot } from '../system/project.js';
import { describeGap, figuresOf, headline, reasonsOf } from './describe.js';
import type { DecisionPlan } from './load.js';
import type { Decision } from './outcome.js';

const ROWS_SHOWN = 15;
const LONGEST_NOTE = 3000;

type Note = { lack: null; blocked: false; text: string } | { lack: string; blocked: boolean };

/** The same decision with a model's note, or with a gap in its place. Only an abort makes it reject. */
export async function explainDecision(
  asker: Asker,
  worker: NamedWorker,
  plan: DecisionPlan,
  decision: Decision,
): Promise<Decision> {
  const { id, pick } = decision;
  const without = (why: string): Decision => withoutNote(decision, worker, why);
  if (pick === null) return without('there is no pick to explain');
  if (id === null) return without('its call could not be recorded');
  try {
    const brief = briefOf(plan, decision, pick);
    const topic = {
      source: 'decide',
      stage: 'advise',
      groupId: id,
      worker,
      project: projectRoot(plan.folder),
    } as const;
    const inquiry = new Inquiry(asker, {
      ...topic,
      description: `Note on: ${decision.question ?? plan.file}`,
      prompt: brief,
    });
    const read = (answer: Answer): Note => readNote(answer, pick);
    const result = await inquiry.conclude(async () => {
      const first = await inquiry.ask({ brief, items: [pick] }, read);
      if (first.lack === null || first.blocked) return first;
      return inquiry.ask({ brief: tighterBrief(decision, pick, first.lack), items: [pick], reason: 'retry' }, read);
    });
    const noticed = workerGaps(asker.ledger, id).reduce(withGap, decision);
    if (result.lack !== null) {
      const why = result.blocked ? result.lack : `two tries were dropped, the second because ${result.lack}`;
      return withoutNote(noticed, worker, why);
    }
    const note = { worker: worker.name, text: result.text };
    decisions.update(asker.ledger, id, { note });
    return { ...noticed, note };
  } catch (error) {
    asker.signal?.throwIfAborted();
    return without(messageOf(error));
  }
}

export function withoutNote(decision: Decision, { name }: NamedWorker, why: string): Decision {
  return withGap(decision, `There is no note from ${name}: ${why.replace(/\.$/, '')}.`);
}

function withGap(decision: Decision, message: string): Decision {
  return { ...decision, gaps: [...decision.gaps, { kind: 'note', message, source: null, rules: [] }] };
}

function readNote({ answer, ending }: Answer, pick: string): Note {
  const dropped = (lack: string): Note => ({ lack, blocked: false });
  if (ending.kind === 'blocked') return { lack: ending.why, blocked: true };
  const lines = answer.split(/\r?\n/).filter((line) => !/^\s*```/.test(line));
  const end = lines.findLastIndex((line) => line.trim());
  if (ending.kind === 'cut-off' || !isEndMarker(lines[end] ?? ''))
    return dropped('it was cut off before the end marker');

  const isPick = (text: string): boolean =>
    [text, text.replace(/\.$/, '')].some((each) => [oneLine(each), plain(oneLine(each))].includes(oneLine(pick)));
  const named = (line: string): string | undefined =>
    /^[\s>#*_-]*pick[\s*_]*[:：](?:\*\*(?=\s))?(.*)$/i.exec(plain(line))?.[1] ?? (isPick(line) ? line : undefined);
  const picks = lines.flatMap((line) => named(line) ?? []);
  const other = picks.find((each) => !isPick(each));
  if (other !== undefined) return dropped(`it named another pick, ${clip(oneLine(other), 60)}`);
  if (picks.length === 0) return dropped('it did not repeat the pick');
  const text = lines
    .slice(0, end)
    .filter((line) => named(line) === undefined)
    .join('\n')
    .trim();
  return text ? { lack: null, blocked: false, text: clip(text, LONGEST_NOTE) } : dropped('it said nothing');
}

function formOf(pick: string, length: string): string {
  return `Answer in exactly this form:\n\nPICK: ${oneLine(pick)}\n<your note, ${length}>\n${END_MARKER}`;
}

function briefOf({ spec }: DecisionPlan, decision: Decision, pick: string): string {
  const { question, ranking, rankedBy, excluded, gaps } = decision;
  const section = <Row>(title: string, rows: readonly Row[], describe: (row: Row) => string): string =>
    [
      `${title} (${number(rows.length)}):`,
      ...rows.slice(0, ROWS_SHOWN).map((row) => `- ${clip(describe(row), 400)}`),
    ].join('\n');
  const text = [
    question,
    headline(decision),
    section('Rules that exclude', spec.exclude, ({ id, when }) => `${id}: ${when}`),
    section('Rules that rank', spec.rank, ({ id, by, order }) => `${id}: ${by}, ${order}`),
    section('Ranking', ranking, (each) => `${oneLine(each.key)}: ${figuresOf(each, rankedBy)}`),
    section('Excluded', excluded, (each) => `${oneLine(each.key)}: ${reasonsOf(each)}`),
    section('Gaps', gaps, describeGap),
  ];
  return [
    'Written rules have made the decision below, and it is final. Write a note for the person who must act on it: why this pick, and what a tie or a gap means for them. Use only the facts given. Long lists show their first rows.',
    quote([{ name: 'decision', text: text.filter(Boolean).join('\n\n') }]),
    formOf(pick, 'in at most 120 words'),
  ].join('\n\n');
}

function tighterBrief(decision: Decision, pick: string, lack: string): string {
  return [
    `Written rules have made the decision below, and it is final. A note on it was dropped, because ${lack}. Write a shorter one.`,
    quote([{ name: 'decision', text: headline(decision) }]),
    formOf(pick, 'in one sentence'),
  ].join('\n\n');
}
