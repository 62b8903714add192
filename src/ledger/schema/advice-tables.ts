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

CREATE TABLE audits (
  id TEXT PRIMARY KEY,
  fingerprint TEXT NOT NULL,
  file TEXT NOT NULL,
  project TEXT NOT NULL,
  question TEXT NOT NULL,
  screen TEXT NOT NULL,
  judge TEXT NOT NULL,
  seed TEXT NOT NULL,
  status TEXT NOT NULL,
  pid INTEGER,
  startedAt INTEGER NOT NULL,
  endedAt INTEGER,
  strays INTEGER NOT NULL DEFAULT 0,
  counts TEXT,
  missedAtMost INTEGER
);
CREATE INDEX auditsByFingerprint ON audits (fingerprint);

CREATE TABLE auditItems (
  auditId TEXT NOT NULL REFERENCES audits ON DELETE CASCADE,
  item TEXT NOT NULL,
  place INTEGER NOT NULL,
  mark TEXT,
  markWhy TEXT,
  sampled INTEGER NOT NULL DEFAULT 0,
  ruling TEXT,
  rulingWhy TEXT,
  PRIMARY KEY (auditId, item)
) WITHOUT ROWID;

CREATE TABLE labelChecks (
  id TEXT PRIMARY KEY,
  at INTEGER NOT NULL,
  worker TEXT NOT NULL,
  model TEXT,
  since INTEGER NOT NULL,
  population INTEGER NOT NULL,
  seed TEXT NOT NULL
);

CREATE TABLE labels (
  checkId TEXT NOT NULL REFERENCES labelChecks ON DELETE CASCADE,
  dispatchId TEXT NOT NULL,
  declared TEXT NOT NULL,
  dear INTEGER NOT NULL,
  label TEXT,
  why TEXT NOT NULL,
  draft TEXT,
  draftFault TEXT,
  PRIMARY KEY (checkId, dispatchId)
);
`;
