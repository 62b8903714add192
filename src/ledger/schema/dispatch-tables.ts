/** Format 1. The row types in `dispatches.ts` and `attempts.ts` say what each column means. */
export const DISPATCH_TABLES = `
CREATE TABLE dispatches (
  id TEXT PRIMARY KEY,
  source TEXT NOT NULL,
  startedAt INTEGER NOT NULL,
  endedAt INTEGER,
  host TEXT,
  session TEXT,
  parentAgent TEXT,
  callId TEXT,
  depth INTEGER,
  project TEXT,
  role TEXT,
  description TEXT,
  class TEXT NOT NULL DEFAULT 'unstated',
  fault TEXT,
  checkable INTEGER,
  review INTEGER,
  items INTEGER,
  fingerprint TEXT,
  gated INTEGER NOT NULL DEFAULT 0,
  mode TEXT,
  action TEXT,
  rule TEXT,
  modelAsked TEXT,
  modelNamed INTEGER,
  modelChosen TEXT,
  modelRan TEXT,
  route TEXT NOT NULL DEFAULT 'local',
  arm TEXT,
  holdoutShare REAL,
  groupId TEXT,
  stage TEXT,
  verdict TEXT,
  next TEXT,
  reason TEXT,
  resolvedAt INTEGER,
  resolution TEXT,
  gaps TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX dispatchesByTime ON dispatches (startedAt);
CREATE INDEX dispatchesByCall ON dispatches (session, callId);
CREATE INDEX dispatchesByFingerprint ON dispatches (fingerprint) WHERE fingerprint IS NOT NULL;
CREATE INDEX dispatchesWaiting ON dispatches (startedAt) WHERE next = 'person' AND resolvedAt IS NULL;
CREATE INDEX dispatchesByGroup ON dispatches (groupId) WHERE groupId IS NOT NULL;

CREATE TABLE briefs (
  dispatchId TEXT PRIMARY KEY REFERENCES dispatches ON DELETE CASCADE,
  prompt TEXT,
  frozen TEXT
);

CREATE TABLE attempts (
  id INTEGER PRIMARY KEY,
  dispatchId TEXT NOT NULL REFERENCES dispatches ON DELETE CASCADE,
  chunk INTEGER,
  worker TEXT,
  reason TEXT NOT NULL,
  callId TEXT,
  agentId TEXT,
  modelChosen TEXT,
  modelRan TEXT,
  startedAt INTEGER NOT NULL,
  endedAt INTEGER,
  slotUntil INTEGER,
  hostPid INTEGER,
  workerStarted INTEGER NOT NULL DEFAULT 0,
  verdict TEXT,
  next TEXT,
  falseDone INTEGER,
  told INTEGER NOT NULL DEFAULT 0,
  fixedContext INTEGER,
  ending TEXT,
  place TEXT,
  patch TEXT,
  items TEXT,
  judgement TEXT,
  report TEXT
);
CREATE INDEX attemptsByDispatch ON attempts (dispatchId);
CREATE INDEX attemptsByCall ON attempts (callId) WHERE callId IS NOT NULL;
CREATE INDEX attemptsByAgent ON attempts (agentId) WHERE agentId IS NOT NULL;
CREATE INDEX attemptsHoldingSlots ON attempts (slotUntil) WHERE slotUntil IS NOT NULL;

CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL);
`;
