import type { DispatchFacts } from '../core/policy/facts.js';
import { type GateDecision, gate } from '../core/policy/gate.js';
import { type CanStart, isPlainWorkerOf } from '../core/policy/ladder.js';
import type { Policy } from '../core/policy/policy.js';
import type { Action } from '../core/vocabulary.js';
import { asksFor, factsOfRow } from '../dispatch/facts.js';
import { inScope } from '../ledger/bounds.js';
import { type DispatchRow, dispatches } from '../ledger/dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Scope } from './scope.js';

export interface ReplayExample {
  id: string;
  startedAt: string;
  role: string | null;
  description: string | null;
  model: string | null;
}

export interface RuleEffect {
  rule: string;
  action: Action;
  /** The worker that it would have moved them to, or sent them offsite to. */
  to: string | null;
  count: number;
  /** The newest few. */
  examples: ReplayExample[];
}

export interface Replay {
  total: number;
  /** Takes in those sent offsite, which is a denial with another call to make. */
  denied: number;
  rerouted: number;
  asked: number;
  unchanged: number;
  /** Only where something would have changed. */
  byRule: RuleEffect[];
  /** Rules that changed no dispatch. */
  idleRules: string[];
  /** Rules that needed a fact that history lacks, and so were passed over. */
  unevaluated: { rule: string; count: number; why: string }[];
  gaps: { gap: string; count: number }[];
}

const EXAMPLES = 3;
const PAGE = 2000;

/** A hook can start only its own host's workers, on the conversation's own account. */
function canStartFor({ source, host }: DispatchRow): CanStart {
  if (source === 'run') return () => true;
  return (spec) => host !== null && isPlainWorkerOf(host, spec);
}

/** Newest first, a page at a time. Audits and consultations pass no gate. */
function* pastDispatches(ledger: Ledger, scope: Scope): Generator<DispatchRow> {
  const { where, values } = inScope(scope, 'startedAt', 'project');
  const clause = `${where} AND source IN ('hook', 'log', 'run') AND (startedAt, id) < (?, ?) ORDER BY startedAt DESC, id DESC LIMIT ${PAGE}`;
  for (
    let last: Pick<DispatchRow, 'startedAt' | 'id'> | undefined = { startedAt: Number.MAX_SAFE_INTEGER, id: '' };
    last;
  ) {
    const page: DispatchRow[] = dispatches.where(ledger, clause, ...values, last.startedAt, last.id);
    yield* page;
    last = page[PAGE - 1];
  }
}

function effectOf(
  { action, worker }: GateDecision,
  facts: DispatchFacts,
): 'denied' | 'rerouted' | 'asked' | 'unchanged' {
  if (action === 'offsite') return facts.offsite ? 'unchanged' : 'denied';
  if (action === 'deny') return 'denied';
  if (action === 'ask') return 'asked';
  return worker ? 'rerouted' : 'unchanged';
}

/** What a policy's rules would have decided of past dispatches. It runs no check, and applies no limit or holdout. */
export function replayPolicy(ledger: Ledger, policy: Policy, scope: Scope): Replay {
  const counts = { total: 0, denied: 0, rerouted: 0, asked: 0, unchanged: 0 };
  const effects = new Map<string, RuleEffect>();
  const unevaluated = new Map<string, Replay['unevaluated'][number]>();
  const gaps = new Map<string, number>();
  const needsPrompt = asksFor(policy, 'prompt');
  let { rules } = policy;

  for (const row of pastDispatches(ledger, scope)) {
    const facts = factsOfRow(ledger, row, needsPrompt);
    const decision = gate({ ...policy, rules }, { dispatch: facts, spend: {} }, { canStart: canStartFor(row) });
    const effect = effectOf(decision, facts);
    counts.total++;
    counts[effect]++;
    for (const gap of decision.gaps) gaps.set(gap, (gaps.get(gap) ?? 0) + 1);
    for (const { rule, why, runaway } of decision.unevaluated) {
      const count = (unevaluated.get(rule)?.count ?? 0) + 1;
      unevaluated.set(rule, {
        rule,
        count,
        why: runaway
          ? `${why}, so it was left out from then on`
          : why.replace(/^No such key: .*/s, 'it needs a fact that was not recorded'),
      });
      if (runaway) rules = rules.filter(({ id }) => id !== rule);
    }
    const { rule, action, worker: to } = decision;
    if (effect === 'unchanged' || rule === null) continue;
    const entry = effects.get(`${rule}\n${to}`) ?? { rule, action, to, count: 0, examples: [] };
    effects.set(`${rule}\n${to}`, entry);
    if (entry.count++ < EXAMPLES) {
      const { id, role, description } = row;
      entry.examples.push({
        id,
        startedAt: new Date(row.startedAt).toISOString(),
        role,
        description,
        model: facts.model ?? null,
      });
    }
  }

  const byRule = [...effects.values()].sort((a, b) => b.count - a.count);
  return {
    ...counts,
    byRule,
    idleRules: policy.rules.map(({ id }) => id).filter((id) => !byRule.some(({ rule }) => rule === id)),
    unevaluated: [...unevaluated.values()],
    gaps: [...gaps].map(([gap, count]) => ({ gap, count })),
  };
}
