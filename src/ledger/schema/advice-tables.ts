/** Format 1. The row types in `decisions.ts`, `audits.ts` and `labels.ts` say what each column means. */
export const ADVICE_TABLES = `
CREATE TABLE decisions (
  id TEXT PRIMARY KEY,
  decidedAt INTEGER NOT NULL,
  now INTEGER NOT NULL,
  file TEXT NOT NULL,
  project TEXT NOT NULL,
  question TEXT,
  ruleHash TEXT NOT NULL,
  pick TEXT,
  candidates INTEGER,
  eligible INTEGER NOT NULL,
  tied INTEGER NOT NULL,
  gaps INTEGER NOT NULL,
  note TEXT
);

CREATE TABLE decisionDetails (
  decisionId TEXT PRIMARY KEY REFERENCES decisions ON DELETE CASCADE,
  text TEXT NOT NULL,
  inputs TEXT NOT NULL,
  outcome TEXT NOT NULL
);
`;
