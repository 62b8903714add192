/** Format 1. What was read from the hosts' logs, kept after the logs are gone. `threads.ts` says what the columns mean. */
export const HISTORY_TABLES = `
CREATE TABLE logFiles (
  path TEXT PRIMARY KEY,
  size INTEGER NOT NULL,
  modifiedAt REAL NOT NULL,
  ending INTEGER NOT NULL,
  problems TEXT
) WITHOUT ROWID;

CREATE TABLE threads (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  session TEXT NOT NULL,
  agentId TEXT NOT NULL,
  kind TEXT NOT NULL,
  project TEXT,
  startedAt INTEGER,
  contexts TEXT,
  mirrored INTEGER NOT NULL DEFAULT 0,
  unfinished INTEGER NOT NULL DEFAULT 0,
  hostCostUsd REAL,
  UNIQUE (session, agentId, host)
);
CREATE INDEX threadsByTime ON threads (startedAt) WHERE startedAt IS NOT NULL;
CREATE INDEX threadsInDoubt ON threads (session) WHERE mirrored OR hostCostUsd IS NOT NULL;

CREATE TABLE toolUse (
  threadId INTEGER,
  at INTEGER,
  tool TEXT,
  calls INTEGER NOT NULL,
  outputBytes INTEGER NOT NULL,
  PRIMARY KEY (threadId, at, tool)
) WITHOUT ROWID;
CREATE INDEX toolUseByTime ON toolUse (at);

CREATE TABLE commandRuns (
  threadId INTEGER,
  at INTEGER,
  example TEXT,
  commands INTEGER NOT NULL,
  PRIMARY KEY (threadId, at, example)
) WITHOUT ROWID;

-- An attempt's row holds its report, so sums over attempts read this index instead.
CREATE INDEX attemptsInBrief ON attempts (dispatchId, reason, verdict, falseDone, endedAt, agentId, workerStarted, ending ->> 'kind', length(report));
CREATE INDEX dispatchesOffsite ON dispatches (startedAt, verdict, project) WHERE route = 'offsite';
`;
