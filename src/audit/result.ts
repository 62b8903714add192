import { type Spent, spentOn } from '../ask/cost.js';
import { workerGaps } from '../ask/gaps.js';
import type { Asker } from '../ask/inquiry.js';
import { missBound, recallAtLeast, sampleToReach } from '../core/statistics/miss-bound.js';
import { count, listSome } from '../core/text.js';
import { type AuditCounts, type AuditItemRow, type AuditRow, audits, itemsOfAudit } from '../ledger/audits.js';
import { dispatches } from '../ledger/dispatches.js';
import { isFlagged } from './sample.js';

/** `not flagged` is not `fine`: no judge saw the item. */
export type ItemStatus = 'problem' | 'unsure' | 'fine' | 'unresolved' | 'not flagged';

export interface AuditedItem {
  item: string;
  status: ItemStatus;
  /** How it came before the judge. */
  via: 'flag' | 'sample' | null;
  /** The judge's reason, or why there is no ruling. */
  why: string | null;
}

export interface Bound {
  /** The most problems, at 95% confidence, among the items that no judge was sent. */
  missedAtMost: number;
  /** The least share of all problems that the screen flagged. */
  recallAtLeast: number | null;
  /** A sample that would about halve the bound. */
  tighter: { sample: number; missedAtMost: number } | null;
}

export interface AuditResult extends Bound {
  id: string;
  question: string;
  /** False while a run of the same audit has more to do. */
  finished: boolean;
  findings: AuditedItem[];
  unsure: AuditedItem[];
  unresolved: AuditedItem[];
  counts: AuditCounts;
  stages: Record<'screen' | 'judge', Spent & { worker: string; items: number }>;
  gaps: string[];
  seed: string;
  /** Every item, in input order. */
  items: AuditedItem[];
}

/** An audit as the ledger has it, finished or not. */
export function auditResult(data: Pick<Asker, 'ledger' | 'prices'>, id: string): AuditResult | undefined {
  const audit = audits.get(data.ledger, id);
  if (!audit) return undefined;
  const rows = itemsOfAudit(data.ledger, id);
  const items = rows.map(auditedItem);
  const having = (status: ItemStatus): AuditedItem[] => items.filter((item) => item.status === status);
  const [findings, unsure, unresolved] = [having('problem'), having('unsure'), having('unresolved')];
  const counts = {
    items: rows.length,
    flagged: rows.filter(isFlagged).length,
    sampled: rows.filter(({ sampled }) => sampled).length,
    findings: findings.length,
    unsure: unsure.length,
    fine: having('fine').length,
    unresolved: unresolved.length,
  };
  const stage = (name: 'screen' | 'judge', answered: number): AuditResult['stages']['screen'] => {
    const ids = dispatches.where(data.ledger, 'groupId = ? AND stage = ?', id, name).map((row) => row.id);
    return { worker: audit[name], items: answered, ...spentOn(data, ids) };
  };
  const stages = {
    screen: stage('screen', rows.filter(({ mark }) => mark === 'seen' || mark === 'flag').length),
    judge: stage('judge', rows.filter(({ ruling }) => ruling).length),
  };
  const { question, status, seed } = audit;
  const gaps = [...gapsOf(audit, rows), ...workerGaps(data.ledger, id)];
  return {
    id,
    question,
    finished: status === 'done',
    findings,
    unsure,
    unresolved,
    counts,
    ...boundOf(rows),
    stages,
    gaps,
    seed,
    items,
  };
}

function auditedItem(row: AuditItemRow): AuditedItem {
  const { item, mark, markWhy, sampled, ruling, rulingWhy } = row;
  if (!isFlagged(row) && !sampled) return { item, status: 'not flagged', via: null, why: null };
  const via = sampled ? 'sample' : 'flag';
  if (ruling) return { item, status: ruling, via, why: rulingWhy };
  const why = mark === 'unreadable' ? markWhy : `no ruling: ${rulingWhy ?? 'it has not been sent to the judge'}`;
  return { item, status: 'unresolved', via, why };
}

/**
 * A sampled item counts as a problem unless the judge ruled it fine.
 * @public for the benchmark of its coverage
 */
export function boundOf(rows: readonly Pick<AuditItemRow, 'item' | 'mark' | 'sampled' | 'ruling'>[]): Bound {
  const sampled = rows.filter((row) => row.sampled);
  const sample = {
    unflagged: rows.filter((row) => !isFlagged(row)).length,
    sampled: sampled.length,
    bad: sampled.filter(({ ruling }) => ruling !== 'fine').length,
  };
  const bound = missBound(sample);
  const confirmed = rows.filter((row) => isFlagged(row) && row.ruling === 'problem').length;
  const target = Math.floor(bound.hidden / 2);
  const canTighten = bound.hidden > 0 && sampled.every(({ ruling }) => ruling);
  return {
    missedAtMost: bound.hidden,
    recallAtLeast: recallAtLeast(confirmed, bound),
    tighter: canTighten ? { sample: sampleToReach(sample, target), missedAtMost: target } : null,
  };
}

function gapsOf({ screen, judge, strays, status }: AuditRow, rows: readonly AuditItemRow[]): string[] {
  const causes = new Map<string, string[]>();
  const add = (cause: string, item: string): void => {
    if (!causes.get(cause)?.push(item)) causes.set(cause, [item]);
  };
  for (const { item, mark, markWhy, ruling, rulingWhy } of rows) {
    if (mark === 'unreadable') add(`Not sent to any worker: ${markWhy}`, item);
    else if (markWhy && (mark === null || mark === 'unanswered'))
      add(`No mark from ${screen}, so counted as flagged: ${markWhy}`, item);
    if (!ruling && rulingWhy) add(`No ruling from ${judge}: ${rulingWhy}`, item);
  }
  const gaps = [...causes].map(
    ([cause, items]) => `${cause.replace(/\.$/, '')} (${count(items.length, 'item')}: ${listSome(items, 5)}).`,
  );
  if (status === 'screening') gaps.push('The screen has not finished, so nothing has gone to the judge.');
  if (strays > 0) gaps.push(`Ignored ${count(strays, 'row')} about no item that the worker was sent.`);
  return gaps;
}
