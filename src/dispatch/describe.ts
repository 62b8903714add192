import type { Contract } from '../core/contract/schema.js';
import type { Tokens } from '../core/usage.js';
import type { Judgement } from '../core/verdict/judge.js';
import { type AttemptRow, attemptsOf } from '../ledger/attempts.js';
import { dispatchCost, type Prices } from '../ledger/costs.js';
import { briefs, type DispatchRow } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { isUnapplied } from '../ledger/unapplied.js';
import { frozenOf } from './same-work.js';

type Plain =
  'worker' | 'reason' | 'verdict' | 'next' | 'chunk' | 'falseDone' | 'ending' | 'place' | 'fixedContext' | 'patch';

export interface AttemptSummary extends Pick<AttemptRow, Plain> {
  model: { chosen: string | null; ran: string | null };
  effort: { chosen: string | null; ran: string | null };
  startedAt: string;
  endedAt: string | null;
  /** Why it has its verdict. */
  why: string | null;
  tokens: Tokens | null;
  costUsd: number | null;
}

type Copied =
  | 'id'
  | 'source'
  | 'host'
  | 'project'
  | 'role'
  | 'description'
  | 'class'
  | 'fault'
  | 'checkable'
  | 'items'
  | 'gated'
  | 'mode';

/** A dispatch as JSON shows it. Null is unknown, and money is API-equivalent. */
export interface Dispatch
  extends Pick<DispatchRow, Copied | 'action' | 'rule' | 'route' | 'arm' | 'verdict' | 'next' | 'gaps'> {
  startedAt: string;
  endedAt: string | null;
  model: { asked: string | null; named: boolean | null; chosen: string | null; ran: string | null };
  /** `chosen` is null where Waybill set none. */
  effort: { asked: string | null; chosen: string | null; ran: string | null };
  why: string | null;
  resolved: { at: string; note: string | null } | null;
  /** It holds work that is in neither the working tree nor a branch, and that nobody has dismissed. */
  unapplied: boolean;
  attempts: AttemptSummary[];
  tokens: Tokens | null;
  costUsd: number | null;
}

export interface DispatchDetail extends Dispatch {
  prompt: string | null;
  contract: Contract | null;
  attempts: (AttemptSummary & { items: string[] | null; evidence: Judgement | null; report: string | null })[];
}

const time = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());

export function describeDispatch(ledger: Ledger, prices: Prices, row: DispatchRow): Dispatch {
  const cost = dispatchCost(ledger, prices, row.id);
  return {
    id: row.id,
    source: row.source,
    host: row.host,
    project: row.project,
    startedAt: time(row.startedAt) as string,
    endedAt: time(row.endedAt),
    role: row.role,
    description: row.description,
    class: row.class,
    fault: row.fault,
    checkable: row.checkable,
    items: row.items,
    gated: row.gated,
    mode: row.mode,
    action: row.action,
    rule: row.rule,
    route: row.route,
    arm: row.arm,
    model: { asked: row.modelAsked, named: row.modelNamed, chosen: row.modelChosen, ran: row.modelRan },
    effort: { asked: row.effortAsked, chosen: row.effortChosen, ran: row.effortRan },
    verdict: row.verdict,
    next: row.next,
    why: row.reason,
    resolved: row.resolvedAt === null ? null : { at: time(row.resolvedAt) as string, note: row.resolution },
    unapplied: row.source === 'run' && isUnapplied(ledger, row.id),
    attempts: attemptsOf(ledger, row.id).map((attempt) => {
      const { worker, reason, verdict, next, chunk, falseDone, ending, place, fixedContext, patch } = attempt;
      return {
        worker,
        reason,
        verdict,
        next,
        why: attempt.judgement?.reason ?? null,
        model: { chosen: attempt.modelChosen, ran: attempt.modelRan },
        effort: { chosen: attempt.effortChosen, ran: attempt.effortRan },
        startedAt: time(attempt.startedAt) as string,
        endedAt: time(attempt.endedAt),
        chunk,
        falseDone,
        ending,
        place,
        fixedContext,
        patch,
        tokens: cost.attempts.get(attempt.id)?.tokens ?? null,
        costUsd: cost.attempts.get(attempt.id)?.costUsd ?? null,
      };
    }),
    tokens: cost.tokens,
    costUsd: cost.costUsd,
    gaps: row.gaps,
  };
}

/** With its prompt, its contract, and each attempt's evidence and report. */
export function describeInFull(ledger: Ledger, prices: Prices, row: DispatchRow): DispatchDetail {
  const dispatch = describeDispatch(ledger, prices, row);
  const rows = attemptsOf(ledger, row.id);
  return {
    ...dispatch,
    prompt: briefs.get(ledger, row.id)?.prompt ?? null,
    contract: frozenOf(ledger, row.id)?.contract ?? null,
    attempts: dispatch.attempts.map((attempt, index) => {
      const { items = null, judgement = null, report = null } = rows[index] ?? {};
      return { ...attempt, items, evidence: judgement, report };
    }),
  };
}
