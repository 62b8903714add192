/** Every time zone's midnight falls on a quarter of an hour, so `spend` can be cut into local days. */
export const SLOT_MS = 900_000;

const USAGE = 'context, partial, input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches';

/** A response's numbers are one JSONB list: bound one by one, they take a fifth of a whole import. */
const FACTS = `variant, at, tariffId, ${USAGE}`.split(', ');

export const SPEND_SUMS = `requests, turns, ${USAGE}`;

export const ADD_TO_SPEND = `ON CONFLICT DO UPDATE SET ${SPEND_SUMS.replace(/\w+/g, '$& = $& + excluded.$&')}`;

function fact(row: string, name: string): string {
  if (name === 'requests') return '1';
  return name === 'turns' ? `(${fact(row, 'context')} > 0)` : `(${row}.facts ->> ${FACTS.indexOf(name)})`;
}

const spendKey = (row: string): string =>
  `${row}.dispatchId, ${row}.attemptId, ${row}.threadId, ${fact(row, 'at')} / ${SLOT_MS} * ${SLOT_MS}, ${fact(row, 'tariffId')}`;

/** Adds a response to its `spend` row, or takes it away. */
const roll = (row: 'new' | 'old', sign: '+' | '-'): string => `
  INSERT INTO spend (dispatchId, attemptId, threadId, at, tariffId, ${SPEND_SUMS})
  VALUES (${spendKey(row)}, ${SPEND_SUMS.replace(/\w+/g, (name) => sign + fact(row, name))})
  ${ADD_TO_SPEND};`;

const DROP_EMPTY = `
  DELETE FROM spend WHERE (dispatchId, attemptId, threadId, at, tariffId) = (${spendKey('old')}) AND requests = 0;`;

/**
 * Format 1. Tokens are stored, and money never is. A tariff is all that a price depends on.
 * `spend` sums `responseFacts` under the same column names. `recordResponses` adds to both, and triggers follow any change.
 * In both, no dispatch is '' and no attempt or thread is 0, because a key can't hold nulls.
 */
export const USAGE_TABLES = `
CREATE TABLE tariffs (
  id INTEGER PRIMARY KEY,
  model TEXT NOT NULL,
  day INTEGER NOT NULL,
  promptOver INTEGER NOT NULL,
  fast INTEGER NOT NULL,
  usOnly INTEGER NOT NULL,
  UNIQUE (model, day, promptOver, fast, usOnly)
);

CREATE TABLE responses (
  key TEXT NOT NULL UNIQUE,
  dispatchId TEXT NOT NULL,
  attemptId INTEGER NOT NULL,
  threadId INTEGER NOT NULL,
  facts BLOB NOT NULL
);
CREATE VIEW responseFacts AS
  SELECT key, dispatchId, attemptId, threadId, ${`variant, at, tariffId, ${SPEND_SUMS}`.replace(/\w+/g, (name) => `${fact('responses', name)} AS ${name}`)}
  FROM responses;
CREATE INDEX responsesByThread ON responses (threadId);
CREATE INDEX responsesWithNoThread ON responses (threadId, dispatchId) WHERE threadId = 0;

CREATE TABLE spend (
  dispatchId TEXT,
  attemptId INTEGER,
  threadId INTEGER,
  at INTEGER,
  tariffId INTEGER,
  ${SPEND_SUMS.replace(/\w+/g, '$& INTEGER NOT NULL DEFAULT 0')},
  PRIMARY KEY (dispatchId, attemptId, threadId, at, tariffId)
) WITHOUT ROWID;
CREATE INDEX spendByTime ON spend (at);

CREATE TRIGGER responseChanged AFTER UPDATE ON responses BEGIN ${roll('old', '-')} ${roll('new', '+')} ${DROP_EMPTY} END;
CREATE TRIGGER responseRemoved AFTER DELETE ON responses BEGIN ${roll('old', '-')} ${DROP_EMPTY} END;
`;
