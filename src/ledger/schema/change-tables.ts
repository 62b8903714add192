export const HOUR_MS = 3_600_000;

const began = (row: string): string => `SELECT startedAt FROM dispatches WHERE id = ${row}.dispatchId`;
const BILLED_AT = 'SELECT at FROM spend WHERE dispatchId = old.id';

/** For each table that figures are summed from, the times under which a row of it counts. */
const TIMES: Record<string, (row: string) => string> = {
  dispatches: (row) => `SELECT ${row}.startedAt`,
  attempts: began,
  aftermaths: began,
  spend: (row) => `SELECT ${row}.at UNION ALL ${began(row)}`,
  threads: (row) => `SELECT ${row}.startedAt`,
  toolUse: (row) => `SELECT ${row}.at`,
};

export const noteChange = (times: string): string => `BEGIN
  INSERT INTO changes WITH changed (at) AS (${times})
  SELECT floor(at / ${HOUR_MS}.0), 1, random() >> 33 FROM changed WHERE at IS NOT NULL
  ON CONFLICT DO UPDATE SET count = count + 1, stamp = excluded.stamp; END;`;

/**
 * Format 1. For each hour of history, how often its rows were written, and a random stamp that is new each time.
 * That tells whether sums made earlier still hold, even in a ledger that was restored from a backup.
 */
export const CHANGE_TABLES = `
CREATE TABLE changes (hour INTEGER PRIMARY KEY, count INTEGER NOT NULL, stamp INTEGER NOT NULL);
${Object.entries(TIMES)
  .map(
    ([table, timesOf]) => `
CREATE TRIGGER ${table}Inserted AFTER INSERT ON ${table} ${noteChange(timesOf('new'))}
CREATE TRIGGER ${table}Updated AFTER UPDATE ON ${table} ${noteChange(`${timesOf('old')} UNION ALL ${timesOf('new')}`)}
CREATE TRIGGER ${table}Deleted AFTER DELETE ON ${table} ${noteChange(timesOf('old'))}`,
  )
  .join('')}

-- Usage takes its spender from its thread, and its project from its dispatch.
CREATE TRIGGER threadRecast AFTER UPDATE OF kind ON threads
${noteChange('SELECT at FROM responseFacts WHERE threadId = new.id UNION SELECT at FROM toolUse WHERE threadId = new.id')}
CREATE TRIGGER dispatchMoved AFTER UPDATE OF project ON dispatches ${noteChange(BILLED_AT)}
CREATE TRIGGER dispatchGone AFTER DELETE ON dispatches ${noteChange(BILLED_AT)}
`;
