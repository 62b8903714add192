// Fills a ledger with made-up dispatches, for the dashboard's benchmark, tests and screenshot.
import { loadSource } from './load-source.mjs';

const waybill = await loadSource(
  ...['ledger', 'writable', 'responses', 'threads', 'aftermaths'].map((name) => `ledger/${name}`),
  'core/statistics/random',
  'core/verdict/judge',
);
const MODELS = { haiku: 'claude-haiku-4-5', sonnet: 'claude-sonnet-4-6', opus: 'claude-opus-4-8' };
const LADDER = Object.keys(MODELS);
const AREAS = ['billing', 'checkout', 'search', 'accounts', 'inventory', 'shipping', 'reports', 'admin'];
/** Out of 100 dispatches. */
const KINDS = [
  [
    22,
    {
      role: 'general-purpose',
      class: 'mechanical',
      rule: 'checked-goes-cheapest',
      to: 'haiku',
      task: 'Rename getUser to findUser in',
    },
  ],
  [
    28,
    {
      role: 'Explore',
      class: 'unstated',
      rule: 'lookup-goes-cheap',
      to: 'sonnet',
      task: 'Find who writes to the cache in',
    },
  ],
  [26, { role: 'code-reviewer', class: 'judgment', rule: 'judgment-goes-dear', task: 'Review the retry logic of' }],
  [16, { role: 'general-purpose', class: 'unstated', task: 'Work out why the tests are flaky in' }],
  [8, { role: 'Plan', class: 'judgment', rule: 'judgment-goes-dear', task: 'Plan the schema migration of' }],
].flatMap(([share, kind]) => Array(share).fill(kind));
const CHECK = '! grep -qw getUser "$ITEM"';
const FILLER = 'Keep to the conventions of the code around it, and say which files you read. '.repeat(8);

function evidenceOf(items, passes) {
  if (!items)
    return {
      ending: { kind: 'whole' },
      answer: `It is done in two places.\n\n${FILLER}`,
      toolLog: null,
      items: [],
      inspection: null,
    };
  const rows = items.map((item) => `| ${item} | done | ${item} | | |`);
  const failures = passes ? [] : items.slice(-2).map((item) => ({ item, exitCode: 1, output: '' }));
  const check = { command: CHECK, perItem: true, failures, error: null };
  return {
    ending: { kind: 'whole' },
    answer: [
      '| item | status | files | verified | questions |',
      '|---|---|---|---|---|',
      ...rows,
      'END OF REPORT',
    ].join('\n'),
    toolLog: null,
    items,
    inspection: { check, guard: null, violations: [], vanished: [], doubts: [], notes: [] },
  };
}

export function fillLedger(home, total, now = Date.now(), days = 30) {
  const { Ledger, recordDispatch, dispatches, attempts, threads, recordResponses, recordAftermath, judge } = waybill;
  const ledger = new Ledger(home);
  const { below } = waybill.seededRandom(4);
  const response = (key, worker, at, size) => {
    const tokens = {
      input: 40 * size,
      output: 90 * size,
      cacheWrite5m: 400 * size,
      cacheWrite1h: 0,
      cacheRead: 3000 * size,
    };
    return { key, model: MODELS[worker], at, tokens, context: 30_000 };
  };
  const curve = (base, growth, turns) => turns.map((turn) => Math.round(base + below(3000) + growth * turn ** 0.8));

  const addDispatch = (index, { session, project }, at) => {
    const { to, task, ...kind } = KINDS[below(KINDS.length)];
    const [id, area] = [`d${below(2 ** 31).toString(36)}${index.toString(36)}`, AREAS[below(AREAS.length)]];
    const items =
      kind.class === 'mechanical'
        ? ['api', 'jobs', 'model', 'routes', 'store'].map((name) => `src/${area}/${name}.ts`)
        : null;
    const arm = to ? (below(5) === 0 ? 'holdout' : 'routed') : null;
    const [first, description] = [arm === 'routed' ? to : 'opus', `${task} ${area}`];
    const action = to ? 'atMost' : kind.rule ? 'atLeast' : 'allow';
    const where = {
      source: 'hook',
      host: 'claude-code',
      session,
      project,
      startedAt: at,
      gated: true,
      mode: 'enforce',
    };
    const models = {
      modelAsked: MODELS.opus,
      modelNamed: false,
      modelChosen: arm === 'routed' ? to : MODELS.opus,
      modelRan: MODELS[first],
    };
    const row = {
      id,
      ...where,
      ...kind,
      ...models,
      description,
      action,
      arm,
      holdoutShare: arm && 0.2,
      checkable: items !== null,
      items: items?.length,
    };
    recordDispatch(ledger, row, `${description}.\n\n${FILLER}`);
    const contract = {
      items: `src/${area}/*.ts`,
      step: 'Replace each use of getUser with findUser.',
      output: 'The edited files.',
      check: CHECK,
    };
    if (items) ledger.run('UPDATE briefs SET frozen = ? WHERE dispatchId = ?', JSON.stringify({ contract }), id);

    const [hardness, size] = [below(1000), 10 + below(30) + (below(8) === 0 ? below(150) : 0)];
    let [worker, reason, startedAt] = [first, 'first', at];
    for (let next = null; next !== 'none' && next !== 'person'; startedAt += 60_000) {
      const evidence = evidenceOf(
        items,
        hardness <
          { haiku: 740, sonnet: 930, opus: 985 }[worker] +
            (reason === 'send-back' ? 5 : 0) * (worker === 'haiku' ? 16 : 1),
      );
      const judgement = judge(evidence);
      const { verdict, falseDone } = judgement;
      next =
        verdict !== 'refuted'
          ? 'none'
          : reason !== 'send-back'
            ? 'send-back'
            : worker === 'opus'
              ? 'person'
              : 'escalate';
      const [endedAt, agentId] = [startedAt + 20_000 + below(30_000), `a${id}${worker}`];
      const ran = {
        worker,
        reason,
        agentId,
        modelChosen: worker,
        modelRan: MODELS[worker],
        startedAt,
        endedAt,
        ending: evidence.ending,
      };
      const attemptId = attempts.insert(ledger, {
        dispatchId: id,
        ...ran,
        verdict,
        next,
        falseDone,
        judgement,
        report: evidence.answer,
      });
      const scale = reason === 'send-back' ? 0.4 : worker === 'opus' ? 1 : 1.5;
      recordResponses(ledger, [response(`${id}:${attemptId}`, worker, startedAt, Math.round(size * scale))], {
        dispatchId: id,
        attemptId,
      });
      if (next === 'none' || next === 'person')
        dispatches.update(ledger, id, { verdict, next, reason: judgement.reason, endedAt });
      [worker, reason] =
        next === 'escalate' ? [LADDER[LADDER.indexOf(worker) + 1], 'escalation'] : [worker, 'send-back'];
    }
    threads.insert(ledger, {
      ...{ host: 'claude-code', session, agentId: id, kind: 'worker', project, startedAt: at },
      contexts: curve(11_000, 1900, [1, 2, 5, 10, 20]),
    });
    const overwrite = {
      kind: 'overwrite',
      at: startedAt,
      evidence: 'The controller took out 4 of the 6 lines that the worker added, in store.ts.',
      quotes: ['const user = await findUser(id);'],
      responses: [`${session}:${index}`],
    };
    recordAftermath(ledger, { dispatchId: id, ...(items && hardness < 20 ? overwrite : { kind: 'none' }) });
  };

  ledger.transaction(() => {
    for (let index = 0; index < total; ) {
      const [session, project] = [`s${index}`, `/home/dev/shop/${AREAS[index % AREAS.length]}`];
      let at = now - 3_600_000 - Math.round((1 - index / total) * (days - 1) * 86_400_000) - below(20 * 3_600_000);
      const contexts = curve(19_000, 3400, [1, 2, 5, 10, 20, 50, 100]);
      const threadId = threads.insert(ledger, {
        host: 'claude-code',
        session,
        agentId: '',
        kind: 'main',
        project,
        startedAt: at,
        contexts,
      });
      for (const end = Math.min(total, index + 3 + below(14)); index < end; index++, at += 180_000) {
        addDispatch(index, { session, project }, at);
        recordResponses(ledger, [response(`${session}:${index}`, 'opus', at, 20 + below(50))], { threadId });
      }
    }
  });
  ledger.close();
}
