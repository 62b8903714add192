import { noteChange } from './change-tables.js';

const OF_LOGS = "SELECT id FROM dispatches WHERE source = 'log'";

/** Format 5. `last-turns.ts` and `bookmarks.ts` say what the columns mean. The rest corrects what earlier imports stored. */
export const READING_TABLES = `
CREATE TABLE lastTurns (
  dispatchId TEXT REFERENCES dispatches ON DELETE CASCADE,
  attemptId INTEGER,
  tariffId INTEGER,
  input INTEGER NOT NULL,
  output INTEGER NOT NULL,
  cacheWrite5m INTEGER NOT NULL,
  cacheWrite1h INTEGER NOT NULL,
  cacheRead INTEGER NOT NULL,
  webSearches INTEGER NOT NULL DEFAULT 0,
  PRIMARY KEY (dispatchId, attemptId)
) WITHOUT ROWID;
CREATE TRIGGER lastTurnInserted AFTER INSERT ON lastTurns
${noteChange('SELECT startedAt FROM dispatches WHERE id = new.dispatchId')}

CREATE TABLE bookmarks (
  path TEXT PRIMARY KEY,
  build TEXT NOT NULL,
  offset INTEGER NOT NULL,
  ending INTEGER NOT NULL,
  modifiedAt REAL NOT NULL,
  state BLOB NOT NULL
);

-- A log does not say whether an agent's file chose the model.
UPDATE dispatches SET modelNamed = NULL WHERE source = 'log' AND modelNamed = 0 AND (host, role) NOT IN (VALUES
  ('claude-code', 'general-purpose'), ('claude-code', 'Explore'), ('claude-code', 'Plan'), ('claude-code', 'claude'),
  ('claude-code', 'fork'), ('codex', 'default'), ('gemini', 'generalist'));

-- An error in the place of a report is no answer, and to try again after one is no redo.
UPDATE attempts SET ending = json_object('kind', 'blocked', 'why', trim(substr(report, 1, min(200, instr(report || '{', '{') - 1))))
WHERE dispatchId IN (${OF_LOGS} AND host = 'claude-code') AND ending ->> 'kind' IN ('whole', 'cut-off') AND NOT instr(trim(report, char(10)), char(10))
  AND (report GLOB 'API Error: [45][0-9][0-9]*' OR report IN ('Prompt is too long', 'Credit balance is too low', 'Request timed out'));
DELETE FROM aftermaths WHERE kind != 'none' AND
  (SELECT ending ->> 'kind' FROM attempts WHERE attempts.dispatchId = aftermaths.dispatchId ORDER BY id DESC) = 'blocked';

-- The logs that are still there are read again.
UPDATE logFiles SET modifiedAt = -1;
DELETE FROM aftermathScans;
`;
