import { noteChange } from './change-tables.js';

const PRUNED = "instr(gaps, 'its prompt, reports, evidence and patches were pruned')";

/** Format 3. The row types in `traces.ts`, `tunings.ts` and `window-arms.ts` say what each column means. */
export const CONTROLLER_TABLES = `
ALTER TABLE threads ADD COLUMN uses TEXT;

CREATE TABLE traces (
  threadId INTEGER PRIMARY KEY,
  firstAt INTEGER,
  lastAt INTEGER,
  tools TEXT,
  base TEXT,
  subjects TEXT,
  turns BLOB,
  arrivals BLOB
);
CREATE INDEX tracesByTime ON traces (lastAt, firstAt);

-- A trace is inserted only with its thread, whose usage stamps the same hours. So older threads get an empty one.
INSERT INTO traces (threadId) SELECT id FROM threads WHERE kind = 'main';
CREATE TRIGGER traceUpdated AFTER UPDATE ON traces
${noteChange("SELECT at FROM spend WHERE dispatchId = '' AND attemptId = 0 AND threadId = new.threadId")}

-- The logs that are still there are read again, for their traces.
UPDATE logFiles SET modifiedAt = -1;

-- Text from before a prune is not taken from a log again. Earlier prunes left no time, so this is the latest that it can have been.
CREATE TABLE prunes (until INTEGER NOT NULL);
INSERT INTO prunes SELECT min(at) FROM (
  SELECT min(at) AS at FROM commandRuns
  UNION ALL SELECT min(coalesce(endedAt, startedAt)) FROM dispatches
    WHERE startedAt > (SELECT max(startedAt) FROM dispatches WHERE ${PRUNED})
  UNION ALL SELECT unixepoch() * 1000
) HAVING EXISTS (SELECT 1 FROM dispatches WHERE ${PRUNED});

CREATE TABLE tunings (
  id INTEGER PRIMARY KEY,
  appliedAt INTEGER NOT NULL,
  undoneAt INTEGER,
  project TEXT,
  lever TEXT NOT NULL,
  host TEXT,
  summary TEXT NOT NULL,
  predicted TEXT,
  windowTokens INTEGER,
  formerTokens INTEGER,
  file TEXT NOT NULL,
  undo TEXT
);

CREATE TABLE windowArms (
  session TEXT PRIMARY KEY,
  project TEXT,
  reachedAt INTEGER NOT NULL,
  arm TEXT NOT NULL,
  holdoutShare REAL NOT NULL,
  windowTokens INTEGER NOT NULL,
  formerTokens INTEGER NOT NULL
) WITHOUT ROWID;
`;
