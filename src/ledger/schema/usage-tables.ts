/** Every time zone's midnight falls on a quarter of an hour, so `spend` can be cut into local days. */
export const SLOT_MS = 900_000;

const SUMS = 'requests, turns, context, partial, input, output, cacheWrite5m, cacheWrite1h, cacheRead, webSearches';

/** Adds a response to its `spend` row, or takes it away. */
const roll = (row: 'new' | 'old', sign: '+' | '-'): string => `
  INSERT INTO spend (dispatchId, attemptId, threadId, at, tariffId, ${SUMS})
  VALUES (${row}.dispatchId, ${row}.attemptId, ${row}.threadId, ${row}.at / ${SLOT_MS} * ${SLOT_MS}, ${row}.tariffId,
    ${SUMS.replace(/\w+/g, `${sign}${row}.$&`)})
  ON CONFLICT DO UPDATE SET ${SUMS.replace(/\w+/g, '$& = $& + excluded.$&')};`;

const DROP_EMPTY = `
  DELETE FROM spend WHERE dispatchId = old.dispatchId AND attemptId = old.attemptId AND threadId = old.threadId
    AND at = old.at / ${SLOT_MS} * ${SLOT_MS} AND tariffId = old.tariffId AND requests = 0;`;

/**
 * Format 1. Tokens are stored, and money never is. A tariff is all that a price depends on.
 * `spend` sums `responses` under the same column names, and triggers keep the two equal.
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
  variant TEXT,
  dispatchId TEXT NOT NULL,
  attemptId INTEGER NOT NULL,
  threadId INTEGER NOT NULL,
  at INTEGER NOT NULL,
  tariffId INTEGER NOT NULL,
  requests INTEGER GENERATED ALWAYS AS (1),
  turns INTEGER GENERATED ALWAYS AS (context > 0),
  context INTEGER NOT NULL,
  partial INTEGER NOT NULL,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cacheWrite5m INTEGER NOT NULL,
  cacheWrite1h INTEGER NOT NULL,
  cacheRead INTEGER NOT NULL,
  webSearches INTEGER NOT NULL
);
CREATE INDEX responsesByThread ON responses (threadId, at);

CREATE TABLE spend (
  dispatchId TEXT,
  attemptId INTEGER,
  threadId INTEGER,
  at INTEGER,
  tariffId INTEGER,
  ${SUMS.replace(/\w+/g, '$& INTEGER NOT NULL DEFAULT 0')},
  PRIMARY KEY (dispatchId, attemptId, threadId, at, tariffId)
) WITHOUT ROWID;
CREATE INDEX spendByTime ON spend (at);

CREATE TRIGGER responseAdded AFTER INSERT ON responses BEGIN ${roll('new', '+')} END;
CREATE TRIGGER responseChanged AFTER UPDATE ON responses BEGIN ${roll('old', '-')} ${roll('new', '+')} ${DROP_EMPTY} END;
CREATE TRIGGER responseRemoved AFTER DELETE ON responses BEGIN ${roll('old', '-')} ${DROP_EMPTY} END;
`;
