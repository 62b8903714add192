/** Format 1. What followed each dispatch in its conversation, kept after the logs are gone. See `aftermaths.ts`. */
export const REDO_TABLES = `
CREATE TABLE aftermaths (
  dispatchId TEXT PRIMARY KEY REFERENCES dispatches ON DELETE CASCADE,
  kind TEXT NOT NULL,
  at INTEGER,
  byDispatch TEXT,
  evidence TEXT,
  quotes TEXT,
  responses TEXT
) WITHOUT ROWID;
CREATE INDEX aftermathsFound ON aftermaths (kind, at) WHERE kind != 'none';

CREATE TABLE aftermathScans (session TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
`;
