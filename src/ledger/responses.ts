import { type ModelResponse, promptTokens } from '../core/usage.js';
import type { Ledger, SqlValue } from './ledger.js';
import { ADD_TO_SPEND, SLOT_MS, SPEND_SUMS } from './schema/usage-tables.js';
import { tariffFinder } from './tariffs.js';

/** Who a response belongs to. */
export interface Owner {
  dispatchId?: string;
  attemptId?: number;
  /** The conversation in a host's log that it was read from. */
  threadId?: number;
}

interface Stored extends Required<Owner> {
  variant: number | null;
  at: number;
  output: number;
  partial: number;
}

const INSERT = `INSERT OR IGNORE INTO responses (key, dispatchId, attemptId, threadId, facts)
  SELECT key, ?, ?, ?, value FROM jsonb_each(?)`;
const ROLL_UP = `INSERT INTO spend (dispatchId, attemptId, threadId, at, tariffId, ${SPEND_SUMS})`;

/** What recorded responses add to `spend`, until `writeSums` has written it. */
export type UnwrittenSums = SqlValue[][];

export function writeSums(ledger: Ledger, unwritten: UnwrittenSums): void {
  ledger.insertAll(ROLL_UP, unwritten.splice(0), ADD_TO_SPEND);
}

/** A row's `facts`, in the schema's order. */
type Facts = [variant: number | null, at: number, tariffId: number, context: number, ...usage: number[]];

function factsOf(response: ModelResponse, tariffId: number): Facts {
  const { variant = null, at, tokens, context = promptTokens(tokens), partial = false, webSearches = 0 } = response;
  const { input, output, cacheWrite5m, cacheWrite1h, cacheRead } = tokens;
  return [
    variant,
    Math.round(at),
    tariffId,
    // 0 marks what is no turn, so a turn for which a gateway counted no prompt has 1.
    context === null ? 0 : context || 1,
    partial ? 1 : 0,
    input,
    output,
    cacheWrite5m,
    cacheWrite1h,
    cacheRead,
    webSearches,
  ];
}

function rollUp(
  added: readonly Facts[],
  { dispatchId, attemptId, threadId }: Required<Owner>,
  unwritten: UnwrittenSums,
): void {
  const sums: { slot: number; tariffId: number; totals: number[] }[] = [];
  for (const facts of added) {
    const { 1: at, 2: tariffId, 3: context } = facts;
    const slot = at - (at % SLOT_MS);
    let sum = sums.at(-1);
    if (sum?.slot !== slot || sum.tariffId !== tariffId) {
      sum = { slot, tariffId, totals: [] };
      sums.push(sum);
    }
    // `requests` and `turns`, then the facts from `context` on.
    for (let index = 0; index < facts.length - 1; index++) {
      const value = index === 0 ? 1 : index === 1 ? Math.sign(context) : (facts[index + 1] ?? 0);
      sum.totals[index] = (sum.totals[index] ?? 0) + value;
    }
  }
  for (const { slot, tariffId, totals } of sums)
    unwritten.push([dispatchId, attemptId, threadId, slot, tariffId, ...totals]);
}

/** A JSON object, in which a key may come twice. One pass over a list is several times quicker than one for each key. */
function factsByKey(responses: readonly ModelResponse[], facts: readonly Facts[]): string {
  const pairs: unknown[] = [];
  for (let index = 0; index < facts.length; index++) pairs.push(responses[index]?.key, facts[index]);
  const list = JSON.stringify(pairs);
  if (!list.includes('\\')) return `{${list.slice(1, -1).replaceAll('",[', '":[')}}`;
  return `{${responses.map(({ key }, index) => `${JSON.stringify(key)}:${JSON.stringify(facts[index])}`)}}`;
}

/** Adds the responses whose keys are new, and returns the others. */
function addNew(
  ledger: Ledger,
  responses: readonly ModelResponse[],
  owner: Required<Owner>,
  sums: UnwrittenSums,
): ModelResponse[] {
  const tariffOf = tariffFinder(ledger);
  const facts = responses.map((response) => factsOf(response, tariffOf(response)));
  const count = ledger.run(INSERT, owner.dispatchId, owner.attemptId, owner.threadId, factsByKey(responses, facts));
  if (count === responses.length) {
    rollUp(facts, owner, sums);
    return [];
  }
  const newest = ledger.all<{ key: string }>('SELECT key FROM responses ORDER BY rowid DESC LIMIT ?', count);
  const added = new Set(newest.map(({ key }) => key));
  const isNew = responses.map(({ key }) => added.delete(key));
  rollUp(
    facts.filter((_, index) => isNew[index]),
    owner,
    sums,
  );
  return responses.filter((_, index) => !isNew[index]);
}

/** Joins a response to the stored one of its key. Returns whether another thread holds it. */
function join(ledger: Ledger, response: ModelResponse, owner: Required<Owner>): boolean {
  const { key, variant = null, partial = false, tokens } = response;
  const { dispatchId, attemptId, threadId } = owner;
  const stored = ledger.get<Stored>(
    'SELECT variant, at, dispatchId, attemptId, threadId, output, partial FROM responseFacts WHERE key = ?',
    key,
  );
  if (!stored) return false;
  if (variant !== null && stored.variant !== null && variant !== stored.variant) {
    const namesake = { ...response, key: `${key}#${variant}` };
    return recordResponses(ledger, [namesake], owner).size > 0;
  }
  if (tokens.output > stored.output || (tokens.output === stored.output && stored.partial && !partial)) {
    const fuller = { ...response, at: stored.at, variant: stored.variant ?? response.variant };
    const facts = JSON.stringify(factsOf(fuller, tariffFinder(ledger)(fuller)));
    ledger.run('UPDATE responses SET facts = jsonb(?) WHERE key = ?', facts, key);
  }
  if (threadId && stored.threadId && threadId !== stored.threadId) return true;
  if ((dispatchId && !stored.dispatchId) || (threadId && !stored.threadId)) {
    ledger.run(
      'UPDATE responses SET dispatchId = ?, attemptId = ?, threadId = ? WHERE key = ?',
      stored.dispatchId || dispatchId,
      stored.dispatchId ? stored.attemptId : attemptId,
      stored.threadId || threadId,
      key,
    );
  }
  return false;
}

/**
 * Counts each response once, however often and from wherever it is recorded. A response keeps its first dispatch,
 * attempt and thread, and takes the fullest usage seen. An empty list says that the attempt cost nothing: where usage
 * is unknown, don't call this. Returns those that another thread already holds: the copies.
 * A caller that records many threads gives `unwritten`, and writes those before it reads `spend` or commits.
 */
export function recordResponses(
  ledger: Ledger,
  responses: readonly ModelResponse[],
  owner: Owner,
  unwritten?: UnwrittenSums,
): Set<ModelResponse> {
  const { dispatchId = '', attemptId = 0, threadId = 0 } = owner;
  const whole = { dispatchId, attemptId, threadId };
  return ledger.transaction(() => {
    const sums = unwritten ?? [];
    const known = addNew(ledger, responses, whole, sums);
    // What follows reads and changes the sums.
    if (!unwritten || known.length > 0 || responses.length === 0) writeSums(ledger, sums);
    const copies = known.filter((response) => join(ledger, response, whole));
    if (attemptId && known.length === responses.length) markUsageKnown(ledger, dispatchId, attemptId);
    return new Set(copies);
  });
}

/** An attempt with no `spend` row has unknown usage, so one that used nothing gets a row of zeros. */
function markUsageKnown(ledger: Ledger, dispatchId: string, attemptId: number): void {
  if (ledger.get('SELECT 1 FROM spend WHERE dispatchId = ? AND attemptId = ?', dispatchId, attemptId)) return;
  ledger.run(
    'INSERT INTO spend (dispatchId, attemptId, threadId, at, tariffId) VALUES (?, ?, 0, 0, 0)',
    dispatchId,
    attemptId,
  );
}
