import { isDeepStrictEqual } from 'node:util';
import { messageOf, WaybillError } from '../core/errors.js';
import { decisionDetails, decisions, listDecisions, recordDecision } from '../ledger/decisions.js';
import type { Ledger } from '../ledger/ledger.js';
import { projectRoot } from '../system/project.js';
import { evaluateDecision } from './evaluate.js';
import { type DecisionPlan, readDecision } from './load.js';
import type { Decision, Input, Outcome } from './outcome.js';
import { type FetchOptions, fetchSources } from './sources.js';

export interface DecideOptions extends FetchOptions {
  /** A function, so that a ledger that won't open costs the record and not the answer. */
  ledger: () => Ledger;
  now?: Date;
}

/** Fetches the inputs, decides, and stores both. */
export async function decide(plan: DecisionPlan, options: DecideOptions): Promise<Decision> {
  const { now = new Date() } = options;
  const { file, folder, text, ruleHash, spec } = plan;
  const inputs = await fetchSources(plan, options);
  const outcome = evaluateDecision(plan, inputs, now);
  const question = spec.question ?? null;
  const decision: Decision = { id: null, question, now: now.toISOString(), ruleHash, ...outcome, note: null };
  try {
    const { pick, candidates, ranking, tie, gaps } = outcome;
    const counts = { candidates, eligible: ranking.length, tied: tie.length, gaps: gaps.length };
    const row = { file, project: projectRoot(folder), question, now: now.getTime(), ruleHash, pick, ...counts };
    return { ...decision, id: recordDecision(options.ledger(), row, { text, inputs, outcome }) };
  } catch (error) {
    const message = `The decision was not stored, so it can't be replayed: ${messageOf(error)}.`;
    return { ...decision, gaps: [...outcome.gaps, { kind: 'record', message, source: null, rules: [] }] };
  }
}

/** A decision as it was stored. */
export function storedDecision(ledger: Ledger, id: string): Decision | undefined {
  const row = decisions.get(ledger, id);
  const outcome = row && (decisionDetails.get(ledger, id)?.outcome as Outcome);
  if (!row || !outcome) return undefined;
  return {
    id,
    question: row.question,
    now: new Date(row.now).toISOString(),
    ruleHash: row.ruleHash,
    ...outcome,
    note: row.note,
  };
}

/** Decides again from the stored rules, inputs and time, and fetches nothing. Throws if the answer differs. */
export function replayDecision(ledger: Ledger, id: string): Decision {
  const stored = storedDecision(ledger, id);
  const details = decisionDetails.get(ledger, id);
  if (!stored || !details) {
    const latest = listDecisions(ledger, 5).map((row) => row.id);
    throw new WaybillError(`no decision has the id \`${id}\``, {
      hint: latest.length > 0 ? `The latest are ${latest.join(', ')}.` : 'None is stored yet.',
    });
  }
  const plan = readDecision(details.text, { file: id, folder: '.' });
  const outcome = evaluateDecision(plan, details.inputs as Record<string, Input>, new Date(stored.now));
  const answer = ({ pick, tie, ranking, excluded }: Outcome): unknown => [
    pick,
    tie,
    ranking.map(({ key }) => key),
    excluded,
  ];
  if (plan.ruleHash !== stored.ruleHash || !isDeepStrictEqual(answer(outcome), answer(stored))) {
    throw new WaybillError(`the replay differs from the stored decision, whose pick was ${stored.pick ?? 'none'}`, {
      code: 'blocked',
      hint: 'The record was altered, or this release of Waybill reads its inputs differently.',
    });
  }
  return { ...stored, ...outcome };
}
