// The values that filters can take: those that the ledger holds.
import { EVERYTHING } from '../ledger/bounds.js';
import type { Ledger } from '../ledger/ledger.js';
import { Snapshot, type Summary } from './snapshot.js';
import { during, summedBy } from './tables.js';

/** `models` are as they were logged, with the names of workers that logged none. */
export type Choices = Record<'projects' | 'hosts' | 'roles' | 'rules' | 'models', string[]>;

const UNPRICED = (): null => null;
const THEN = during('dispatches.startedAt');

const CHOICES: Summary<{ values: { kind: keyof Choices; value: string }[] }> = {
  name: 'choices',
  tables: {
    values: summedBy(
      `WITH alike AS MATERIALIZED (
         SELECT project, host, role, rule, modelRan FROM dispatches WHERE ${THEN}
         UNION SELECT project, host, NULL, NULL, NULL FROM threads WHERE kind = 'main' AND ${during('startedAt')})
       SELECT NULL AS project, * FROM (
         SELECT 'projects' AS kind, project AS value FROM alike
         UNION SELECT 'hosts', coalesce(host, 'waybill') FROM alike
         UNION SELECT 'roles', role FROM alike
         UNION SELECT 'rules', rule FROM alike
         UNION SELECT 'models', modelRan FROM alike
         UNION SELECT 'models', coalesce(attempts.modelRan, worker)
           FROM dispatches INDEXED BY dispatchesOffsite CROSS JOIN attempts ON dispatchId = dispatches.id
           WHERE route = 'offsite' AND ${THEN}
       ) WHERE value != ''`,
      [],
    ),
  },
};

export function choicesIn(ledger: Ledger): Choices {
  const { values } = Snapshot.take(ledger, UNPRICED, (snapshot) => snapshot.sum(CHOICES, EVERYTHING));
  const billed = ledger.all<{ model: string }>('SELECT DISTINCT model FROM tariffs').map(({ model }) => model);
  const of = (wanted: keyof Choices, more: string[] = []): string[] =>
    [...new Set([...values.flatMap(({ kind, value }) => (kind === wanted ? value : [])), ...more])].sort();
  return {
    projects: of('projects'),
    hosts: of('hosts'),
    roles: of('roles'),
    rules: of('rules'),
    models: of('models', billed),
  };
}
