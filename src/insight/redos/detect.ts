import { basename } from 'node:path';
import type { Activity, Timeline } from '../../core/activity.js';
import { groupsOf } from '../../core/groups.js';
import { clip, count, listSome, number } from '../../core/text.js';
import type { AftermathRow } from '../../ledger/aftermaths.js';
import { linesAdded, linesLost } from './overwrite.js';
import { likeness, searchesIn, type Task, taskOf } from './repeats.js';

/** A dispatch of one conversation that a worker ran. */
export interface Handed {
  id: string;
  startedAt: number;
  /** When its worker last returned. Null while it runs. */
  returnedAt: number | null;
  /** Empty for the main agent. */
  dispatcher: string;
  workers: string[];
  prompt: string | null;
  /** It had a send-back or an escalation, so nothing about it is silent. */
  corrected: boolean;
  /** The host said that it failed or never started, so another try is no redo. */
  blocked: boolean;
}

type Found = Partial<AftermathRow> & Pick<AftermathRow, 'kind'>;

const MOST_QUOTES = 5;
const COMPARED_DISPATCHES = 50;
const quoted = (texts: readonly string[]): string[] => texts.slice(0, MOST_QUOTES).map((text) => clip(text, 160));

/** The part of a list in order of time that lies from `since` to before `until`. */
function between<Item>(list: readonly Item[], timeOf: (item: Item) => number, since: number, until: number): Item[] {
  const placeOf = (time: number): number => {
    let [low, high] = [0, list.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (timeOf(list[middle] as Item) < time) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return list.slice(placeOf(since), placeOf(until));
}

/** What followed each dispatch that can be observed, by its id. `handed` is in order of time. */
export function aftermathsOf(handed: readonly Handed[], { activities, agents }: Timeline): Map<string, Found> {
  const tasks = new Map<Handed, Task>();
  const task = (of: Handed): Task => tasks.get(of) ?? (tasks.set(of, taskOf(of.prompt ?? '')).get(of) as Task);
  const found = new Map<string, Found>();
  const prompts = activities.flatMap(({ kind, at }) => (kind === 'human' ? at : []));
  const byAgent = groupsOf(activities, ({ agentId }) => agentId);
  for (const dispatch of handed) {
    const { returnedAt, workers } = dispatch;
    if (returnedAt === null || !agents.has(dispatch.dispatcher)) continue;
    const end = prompts.find((at) => at > returnedAt) ?? Infinity;
    const own = [...new Set(workers)].flatMap((worker) => byAgent.get(worker) ?? []).sort((a, b) => a.at - b.at);
    const later = between(activities, ({ at }) => at, returnedAt, end).filter(
      ({ agentId }) => !workers.includes(agentId),
    );
    const next = between(handed, ({ startedAt }) => startedAt, returnedAt, end).filter((other) => other !== dispatch);
    // After an edit, the same question is about other code: a second review, or a search that checks the change.
    const changedAt = later.find(({ kind }) => kind === 'edit')?.at ?? Infinity;

    const signs =
      dispatch.corrected || dispatch.blocked
        ? []
        : [
            resent(dispatch, next.slice(0, COMPARED_DISPATCHES), changedAt, task),
            overwritten(own, later, handed),
            searchedAgain(
              own,
              later.filter(({ at, agentId }) => at < changedAt && agentId === dispatch.dispatcher),
            ),
          ];
    const order = ['re-dispatch', 'overwrite', 'similar-prompt', 'repeated-search', 'touch-up'];
    const [sign] = order.flatMap((kind) => signs.find((each) => each?.kind === kind) ?? []);
    if (sign || workers.some((worker) => agents.has(worker))) found.set(dispatch.id, sign ?? { kind: 'none' });
  }
  return found;
}

function resent(first: Handed, next: readonly Handed[], changedAt: number, task: (of: Handed) => Task): Found | null {
  const candidates = first.prompt ? next.filter(({ dispatcher }) => dispatcher === first.dispatcher) : [];
  const same = candidates.find(
    (other) =>
      task(other).identity === task(first).identity && (task(first).hasContract || other.startedAt < changedAt),
  );
  if (same) {
    const what = task(first).hasContract ? 'items, output and check' : 'prompt';
    return {
      kind: 're-dispatch',
      at: same.startedAt,
      byDispatch: same.id,
      evidence: `It was sent again with the same ${what}.`,
    };
  }
  for (const other of candidates.filter(({ startedAt }) => startedAt < changedAt)) {
    const alike = likeness(task(first), task(other));
    if (!alike) continue;
    const evidence = `The next prompt was ${Math.round(alike.similarity * 100)}% alike and named the same paths.`;
    return { kind: 'similar-prompt', at: other.startedAt, byDispatch: other.id, evidence, quotes: quoted(alike.paths) };
  }
  return null;
}

function overwritten(own: readonly Activity[], later: readonly Activity[], handed: readonly Handed[]): Found | null {
  const added = linesAdded(own);
  const lost = added.length > 0 ? linesLost(added, own, later) : [];
  const [first] = lost;
  if (!first) return null;
  const { agentId, at } = first.by;
  const files = listSome([...new Set(lost.map(({ path }) => basename(path)))], 3);
  return {
    kind: lost.length * 2 >= added.length ? 'overwrite' : 'touch-up',
    at,
    byDispatch: handed.find(({ workers }) => workers.includes(agentId))?.id ?? null,
    evidence: `${agentId ? 'Another worker' : 'The controller'} took out ${number(lost.length)} of the ${count(added.length, 'line')} that the worker added, in ${files}.`,
    quotes: quoted(lost.map(({ text }) => text)),
    responses: [...new Set(lost.flatMap(({ by }) => by.response ?? []))],
  };
}

/** One repeated search is a spot check. */
function searchedAgain(own: readonly Activity[], dispatchers: readonly Activity[]): Found | null {
  if (own.some(({ kind }) => kind === 'edit')) return null;
  const searched = searchesIn(own);
  const repeated = [...searchesIn(dispatchers)].filter(([query]) => searched.has(query));
  if (repeated.length < 2 || repeated.length * 2 < searched.size) return null;
  return {
    kind: 'repeated-search',
    at: repeated[0]?.[1].at,
    evidence: `The controller ran ${number(repeated.length)} of the worker's ${count(searched.size, 'search', 'searches')} again.`,
    quotes: quoted(repeated.map(([query]) => query)),
  };
}
