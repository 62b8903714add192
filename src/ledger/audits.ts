import { type Bounds, EVERYTHING, inScope } from './bounds.js';
import type { Ledger } from './ledger.js';
import { defineTable } from './table.js';

export interface AuditCounts {
  items: number;
  /** By the screen, or for want of its answer. */
  flagged: number;
  sampled: number;
  findings: number;
  unsure: number;
  fine: number;
  unresolved: number;
}

/** One two-stage audit. Its dispatches have its id as their `groupId`. */
export interface AuditRow {
  id: string;
  /** The same for the same audit of the same content, which is how one is resumed. */
  fingerprint: string;
  file: string;
  project: string;
  question: string;
  screen: string;
  judge: string;
  seed: string;
  /** From `judging` on, the marks and the sample are frozen. */
  status: 'screening' | 'judging' | 'done';
  /** The process that is running it. */
  pid: number | null;
  startedAt: number;
  endedAt: number | null;
  /** Rows of the workers that named no item of their call. */
  strays: number;
  /** As of its last stop. */
  counts: AuditCounts | null;
  missedAtMost: number | null;
}

export interface AuditItemRow {
  auditId: string;
  item: string;
  place: number;
  /** `unanswered`: the screen gave no mark. `unreadable`: the item has no text to send. Null: it was not reached. */
  mark: 'seen' | 'flag' | 'unanswered' | 'unreadable' | null;
  markWhy: string | null;
  sampled: boolean;
  ruling: 'problem' | 'unsure' | 'fine' | null;
  /** The judge's reason, or why it gave no ruling. */
  rulingWhy: string | null;
}

export const audits = defineTable<AuditRow>('audits', { key: 'id', json: ['counts'] });
export const auditItems = defineTable<AuditItemRow>('auditItems', { key: 'auditId', boolean: ['sampled'] });

/** Newest first. */
export function listAudits(ledger: Ledger, most: number, scope: Bounds = EVERYTHING): AuditRow[] {
  const { where, values } = inScope(scope, 'startedAt', 'project', 'NULL');
  return audits.where(ledger, `${where} ORDER BY startedAt DESC LIMIT ?`, ...values, most);
}

/** In input order. */
export function itemsOfAudit(ledger: Ledger, auditId: string): AuditItemRow[] {
  return auditItems.where(ledger, 'auditId = ? ORDER BY place', auditId);
}
