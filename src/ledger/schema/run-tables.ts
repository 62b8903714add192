/** Format 1. What `waybill run` needs to go on after a stop. `run/records.ts` says what each column means. */
export const RUN_TABLES = `
CREATE TABLE runs (
  dispatchId TEXT PRIMARY KEY REFERENCES dispatches ON DELETE CASCADE,
  plan TEXT NOT NULL,
  pid INTEGER,
  folder TEXT,
  resumable INTEGER NOT NULL DEFAULT 1,
  outcome TEXT
);

CREATE TABLE chunks (
  dispatchId TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
  number INTEGER NOT NULL,
  state TEXT NOT NULL,
  PRIMARY KEY (dispatchId, number)
);
`;
