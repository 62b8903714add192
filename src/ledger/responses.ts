import { type ModelResponse, promptTokens } from '../core/usage.js';
import type { Ledger, SqlValue } from './ledger.js';
import { tariffFinder } from './tariffs.js';

/** Who a response belongs to. */
export interface Owner {
  dispatchId?: string;
  attemptId?: number;
  /** The conversation in a host's log that it was read from. */
  threadId?: number;
}

interface Stored extends Required<Owner> {
  variant: string | null;
  output: number;
  partial: number;
}

const USAGE = 'tariffId, context, partial, input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches';
const INSERT = `INSERT OR IGNORE INTO responses (key, variant, dispatchId, attemptId, threadId, at, ${USAGE})
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;

function usageOf(response: ModelResponse, tariffId: number): SqlValue[] {
  const { tokens, context = promptTokens(tokens), partial = false, webSearches = 0 } = response;
  const { input, output, cacheWrite5m, cacheWrite1h, cacheRead } = tokens;
  return [tariffId, context ?? 0, Number(partial), input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches];
}

/**
 * Counts each response once, however often and from wherever it is recorded. A response keeps its first dispatch,
 * attempt and thread, and takes the fullest usage seen. An empty list says that the attempt cost nothing: where usage
 * is unknown, don't call this. Returns those that another thread already holds: the copies.
 */
export function recordResponses(ledger: Ledger, responses: readonly ModelResponse[], owner: Owner): Set<ModelResponse> {
  const { dispatchId = '', attemptId = 0, threadId = 0 } = owner;
  const copies = new Set<ModelResponse>();
  const tariffOf = tariffFinder(ledger);

  const record = (response: ModelResponse, key: string): void => {
    const { variant = null, partial = false, tokens } = response;
    const usage = usageOf(response, tariffOf(response));
    if (ledger.run(INSERT, key, variant, dispatchId, attemptId, threadId, Math.round(response.at), ...usage)) return;

    const stored = ledger.get<Stored>(
      'SELECT variant, dispatchId, attemptId, threadId, output, partial FROM responses WHERE key = ?',
      key,
    );
    if (!stored) throw new Error(`the usage of response ${key} is not a number`);
    if (variant !== null && stored.variant !== null && variant !== stored.variant) {
      record(response, `${key}#${variant}`);
      return;
    }
    if (threadId && stored.threadId && threadId !== stored.threadId) copies.add(response);
    if (tokens.output > stored.output || (tokens.output === stored.output && stored.partial && !partial)) {
      ledger.run(`UPDATE responses SET (${USAGE}) = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?`, ...usage, key);
    }
    if (!copies.has(response) && ((dispatchId && !stored.dispatchId) || (threadId && !stored.threadId))) {
      ledger.run(
        'UPDATE responses SET dispatchId = ?, attemptId = ?, threadId = ?, variant = ? WHERE key = ?',
        stored.dispatchId || dispatchId,
        stored.dispatchId ? stored.attemptId : attemptId,
        stored.threadId || threadId,
        stored.variant ?? variant,
        key,
      );
    }
  };

  ledger.transaction(() => {
    for (const response of responses) record(response, response.key);
    if (attemptId) markUsageKnown(ledger, dispatchId, attemptId);
  });
  return copies;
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
