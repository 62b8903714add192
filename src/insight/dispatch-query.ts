// The filters of `waybill log` and of the dashboard's list, from what a user typed to what the ledger can test.
import { WaybillError } from '../core/errors.js';
import { CLASSES, DISPATCH_VERDICTS } from '../core/vocabulary.js';
import type { Bounds } from '../ledger/bounds.js';
import type { Prices } from '../ledger/costs.js';
import { type DispatchFilter, STATES } from '../ledger/find-dispatches.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Condition, joined } from '../ledger/search.js';
import { choicesIn } from './choices.js';
import { GROUP_NAMES, inGroup } from './dispatch-groups.js';
import { shortModel } from './dispatch-text.js';
import { modelName } from './report/sums.js';

export const QUERY_KEYS = [
  'search',
  'state',
  'verdict',
  'class',
  'model',
  'beganOn',
  'role',
  'rule',
  'only',
  'conversation',
  'partOf',
] as const;
export type DispatchQuery = Partial<Record<(typeof QUERY_KEYS)[number], string>>;

/** As a model, a role or a rule: those that have none. */
export const NONE = '(none)';
const LONGEST_SEARCH = 500;

/** A model as lists and filters name it. */
export function modelLabel(model: string): string {
  return shortModel(modelName(model));
}

function oneOf<Word extends string>(what: string, words: readonly Word[], typed?: string): Word | undefined {
  const plain = (text: string): string => text.replace(/[\s_-]+/g, '').toLowerCase();
  if (!typed?.trim()) return undefined;
  const word = words.find((each) => plain(each) === plain(typed));
  if (word) return word;
  throw new WaybillError(`\`${typed}\` is not a ${what}`, { hint: `Use one of ${words.join(', ')}.` });
}

function named(column: string, typed: string): Condition {
  return typed === NONE ? [`${column} IS NULL`] : [`${column} = ? COLLATE NOCASE`, typed];
}

/** The model of that name, with any date. Failing that, those whose names hold it, as `opus` does. */
function modelsNamed(known: readonly string[], typed: string): string {
  const wanted = modelLabel(typed.trim().toLowerCase());
  const exact = known.filter((model) => modelLabel(model.toLowerCase()) === wanted);
  return JSON.stringify(exact.length > 0 ? exact : known.filter((model) => model.toLowerCase().includes(wanted)));
}

const LISTED = '(SELECT value FROM json_each(?))';

/** In any attempt. Only a run's attempts and escalations can be on a model that neither the dispatch nor its usage names. */
function ranOn(models: string): Condition {
  const inAttempt = `coalesce(attempts.modelRan, worker) IN ${LISTED}`;
  const ways = [
    `modelRan IN ${LISTED}`,
    `id IN (SELECT dispatchId FROM spend WHERE dispatchId > '' AND tariffId IN (SELECT id FROM tariffs WHERE model IN ${LISTED}))`,
    `id IN (SELECT dispatchId FROM attempts INDEXED BY attemptsInBrief WHERE reason = 'escalation' AND ${inAttempt})`,
    `route = 'offsite' AND EXISTS (SELECT 1 FROM attempts WHERE dispatchId = dispatches.id AND ${inAttempt})`,
  ];
  return joined(
    ways.map((sql) => [sql, models]),
    'OR',
  );
}

export function filterOf(ledger: Ledger, prices: Prices, scope: Bounds, query: DispatchQuery): DispatchFilter {
  const { model, beganOn, role, rule, conversation, partOf, search } = query;
  if (search && search.length > LONGEST_SEARCH)
    throw new WaybillError(`a search can hold at most ${LONGEST_SEARCH} characters`, {
      hint: 'Use a few words of it.',
    });
  const known = model || beganOn ? choicesIn(ledger).models : [];
  const onModel = (typed: string, test: (models: string) => Condition): Condition =>
    typed === NONE ? ['modelRan IS NULL'] : test(modelsNamed(known, typed));
  const groups =
    query.only?.split(',').flatMap((typed) => oneOf('group of dispatches', GROUP_NAMES, typed) ?? []) ?? [];
  const conditions: (Condition | '' | undefined)[] = [
    role && named('role', role),
    rule && named('rule', rule),
    conversation && ['session = ?', conversation],
    partOf && ['groupId = ?', partOf],
    beganOn && onModel(beganOn, (models) => [`modelRan IN ${LISTED}`, models]),
    model && onModel(model, ranOn),
    ...[...new Set(groups)].map((group) => inGroup(group, ledger, prices, scope)),
  ];
  return {
    ...scope,
    search,
    state: oneOf('state', STATES, query.state),
    verdict: oneOf('verdict', [...DISPATCH_VERDICTS, 'not judged'], query.verdict),
    class: oneOf('class', CLASSES, query.class),
    conditions: conditions.filter((condition) => Array.isArray(condition)),
  };
}
