import { createHash } from 'node:crypto';
import { effortOf } from '../core/effort.js';
import { WaybillError } from '../core/errors.js';
import { abandonDispatch } from '../dispatch/lifecycle.js';
import { type AuditRow, auditItems, audits } from '../ledger/audits.js';
import { dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { newId } from '../ledger/table.js';
import { isAlive } from '../system/alive.js';
import type { AuditPlan } from './load.js';

/** The stored audit that this process is to run: the unfinished one with the same content, or a new one. */
export function claimAudit(ledger: Ledger, plan: AuditPlan, fresh: boolean): { audit: AuditRow; resumed: boolean } {
  const { spec, items, project, screen, judge, file } = plan;
  const { question, sample } = spec;
  // The default repeats, so that running an audit again is no way to shop for a kinder sample.
  const seed = spec.seed ?? hashOf([question, ...items.map(({ name }) => name)]).slice(0, 8);
  const screener = [screen.name, screen.spec.model, ...[effortOf(screen.spec) ?? []].flat()];
  const fingerprint = hashOf([project, question, sample, seed, ...screener, ...items]);

  return ledger.transaction(() => {
    const [last] = audits.where(ledger, 'fingerprint = ? ORDER BY startedAt DESC LIMIT 1', fingerprint);
    const resumed = last !== undefined && last.status !== 'done' && !fresh;
    const id = resumed ? last.id : newId('a');
    if (resumed) {
      takeOver(ledger, last, judge.name);
    } else {
      const workers = { screen: screen.name, judge: judge.name };
      audits.insert(ledger, {
        id,
        fingerprint,
        file,
        project,
        question,
        ...workers,
        seed,
        status: 'screening',
        pid: process.pid,
        startedAt: Date.now(),
      });
      items.forEach((item, place) => {
        const [mark, why] = 'unreadable' in item ? ['unreadable', item.unreadable] : [null, null];
        ledger.run(
          'INSERT INTO auditItems (auditId, item, place, mark, markWhy) VALUES (?, ?, ?, ?, ?)',
          id,
          item.name,
          place,
          mark,
          why,
        );
      });
    }
    return { audit: audits.get(ledger, id) as AuditRow, resumed };
  });
}

function takeOver(ledger: Ledger, { id, pid, judge }: AuditRow, newJudge: string): void {
  if (pid !== null && isAlive(pid)) {
    throw new WaybillError(`this audit is already running, as ${id} in process ${pid}`, {
      code: 'blocked',
      hint: 'Wait for it, or start another with --fresh.',
    });
  }
  for (const left of dispatches.where(ledger, "groupId = ? AND verdict = 'running'", id))
    abandonDispatch(ledger, left.id, 'its process was killed');
  // The bound is on what one judge would see, so another judge starts over. The screen's work stands.
  if (judge !== newJudge) auditItems.update(ledger, id, { ruling: null, rulingWhy: null });
  // Until there is a ruling nothing rests on the sample, so a screen that was out of reach gets another chance.
  if (!ledger.get('SELECT 1 FROM auditItems WHERE auditId = ? AND ruling IS NOT NULL', id)) {
    auditItems.update(ledger, id, { sampled: false, rulingWhy: null });
    audits.update(ledger, id, { status: 'screening' });
  }
  audits.update(ledger, id, { pid: process.pid, judge: newJudge });
}

function hashOf(values: readonly unknown[]): string {
  const hash = createHash('sha256');
  for (const value of values) hash.update(`${JSON.stringify(value)}\n`);
  return hash.digest('hex');
}
