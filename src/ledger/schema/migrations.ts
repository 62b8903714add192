import { ADVICE_TABLES } from './advice-tables.js';
import { CHANGE_TABLES } from './change-tables.js';
import { CONTROLLER_TABLES } from './controller-tables.js';
import { DELIVERY_COLUMNS } from './delivery-columns.js';
import { DISPATCH_TABLES } from './dispatch-tables.js';
import { HISTORY_TABLES } from './history-tables.js';
import { QUOTA_TABLES } from './quota-tables.js';
import { READING_TABLES } from './reading-tables.js';
import { REDO_TABLES } from './redo-tables.js';
import { RUN_TABLES } from './run-tables.js';
import { USAGE_TABLES } from './usage-tables.js';

/**
 * Entry n takes a ledger from format n to n + 1, in one transaction; SQLite's `user_version` holds the format.
 * A released entry never changes. To change the schema, add one.
 */
export const MIGRATIONS: readonly string[] = [
  [DISPATCH_TABLES, USAGE_TABLES, HISTORY_TABLES, ADVICE_TABLES, REDO_TABLES, RUN_TABLES, CHANGE_TABLES].join('\n'),
  DELIVERY_COLUMNS,
  CONTROLLER_TABLES,
  QUOTA_TABLES,
  READING_TABLES,
];
