/** Format 4. Readings of plan quota, and the effort of each rung. `quota.ts` says what a reading's columns mean. */
export const QUOTA_TABLES = `
CREATE TABLE quotaReadings (
  id INTEGER PRIMARY KEY,
  host TEXT NOT NULL,
  account TEXT NOT NULL,
  window TEXT NOT NULL,
  usedPercent REAL NOT NULL,
  resetsAt INTEGER,
  firstReadAt INTEGER NOT NULL,
  readAt INTEGER NOT NULL
);
CREATE INDEX quotaByWindow ON quotaReadings (host, account, window, firstReadAt);
CREATE INDEX quotaByTime ON quotaReadings (readAt);

ALTER TABLE dispatches ADD COLUMN effortAsked TEXT;
ALTER TABLE dispatches ADD COLUMN effortChosen TEXT;
ALTER TABLE dispatches ADD COLUMN effortRan TEXT;
ALTER TABLE attempts ADD COLUMN effortChosen TEXT;
ALTER TABLE attempts ADD COLUMN effortRan TEXT;
`;
