// Replays public per-task results through the real gate, ladder, holdout draw and estimator, with one try a rung.
// The data is SWE-bench Verified from OpenHands/openhands-index-results (MIT). The hidden tests stand for the check.
import { createHmac } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import Papa from 'papaparse';
import { loadSource } from './load-source.mjs';

const [SEEDS, DISPATCHES, HOLDOUT] = [1000, 500, 0.2];
const LADDERS = [
  ['cc/claude-sonnet-4-5', 'cc/claude-opus-4-7'],
  ['oh/claude-sonnet-4-6', 'oh/claude-opus-4-8'],
  ['oh/deepseek-v4-pro', 'oh/claude-fable-5'],
];
const file = process.argv[2] ?? '../shared/outcomes/outcomes.csv';
if (!existsSync(file)) {
  console.log(`savings coverage: skipped, since there is no ${file}`);
  process.exit(0);
}

/** Stands in for the gate's random draw, so that a run can be repeated. */
const drawOf = (seed, index) =>
  createHmac('sha256', `key ${seed}`).update(`d${index}`).digest().readUIntBE(0, 6) / 2 ** 48;

const { readPolicy, gate, rungAbove, nextStep, armSums, costPerAccepted, estimateSaving, seededRandom } =
  await loadSource(
    ...['read', 'gate', 'ladder'].map((name) => `core/policy/${name}`),
    'core/verdict/next-step',
    'core/statistics/saving',
    'core/statistics/random',
  );
const rows = Papa.parse(readFileSync(file, 'utf8'), { header: true, skipEmptyLines: true }).data;
const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;

function climb(policy, task, first) {
  let usd = 0;
  for (let worker = first; ; worker = rungAbove(policy, { worker })) {
    usd += Number(task[worker].cost_usd);
    const verdict = task[worker].resolved === '1' ? 'accepted' : 'refuted';
    const hasRungAbove = rungAbove(policy, { worker }) !== null;
    const next = nextStep({
      verdict,
      hasContract: true,
      sentBack: true,
      reachable: true,
      hasRungAbove,
      withinBudget: true,
    });
    if (next !== 'escalate') return { usd, accepted: verdict === 'accepted' };
  }
}

for (const [cheap, dear] of LADDERS) {
  const text = JSON.stringify({
    version: 1,
    ladder: ['cheap', 'dear'],
    workers: { cheap: { kind: 'claude-code', model: cheap }, dear: { kind: 'claude-code', model: dear } },
    rules: [{ id: 'down', when: 'dispatch.checkable', atMost: 'cheap' }],
  });
  const policy = readPolicy(text, 'bench');
  const routedTo = gate(policy, { dispatch: { checkable: true, model: dear }, spend: {} }).worker;
  const priced = (model) =>
    new Map(rows.filter((row) => row.model === model && row.cost_usd).map((row) => [row.task, row]));
  const dearRows = priced(dear);
  const tasks = [...priced(cheap)]
    .filter(([name]) => dearRows.has(name))
    .map(([name, row]) => ({ cheap: row, dear: dearRows.get(name) }))
    .map((task) => ({ routed: climb(policy, task, routedTo), holdout: climb(policy, task, 'dear') }));
  const [routed, holdout] = ['routed', 'holdout'].map((arm) => armSums(tasks.map((task) => task[arm])));
  const truth = 1 - costPerAccepted(routed).value / costPerAccepted(holdout).value;
  const perTask = 1 - (routed.accepted.usd + routed.rejected.usd) / (holdout.accepted.usd + holdout.rejected.usd);

  const verdicts = { saves: 0, 'costs more': 0, "can't tell yet": 0 };
  let covered = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const random = seededRandom(seed);
    const arms = { routed: [], holdout: [] };
    for (let index = 0; index < DISPATCHES; index++) {
      const arm = drawOf(seed, index) < HOLDOUT ? 'holdout' : 'routed';
      arms[arm].push(tasks[random.below(tasks.length)][arm]);
    }
    const { saving, verdict } = estimateSaving(armSums(arms.routed), armSums(arms.holdout), HOLDOUT);
    verdicts[verdict]++;
    if (saving && saving.low <= truth && truth <= saving.high) covered++;
  }
  console.log(`savings coverage: ${cheap} to ${dear}, ${tasks.length} tasks`);
  console.log(`  true saving ${percent(perTask, 0)} per task, ${percent(truth)} per accepted dispatch`);
  console.log(`  covered in ${percent(covered / SEEDS)} of ${SEEDS} seeds (target: at least 93%)`);
  const said = Object.entries(verdicts).map(([verdict, times]) => `"${verdict}" ${times}`);
  console.log(`  said ${said.join(', ')}${truth < 0 ? ' (target: never "saves")' : ''}`);
  if (covered < SEEDS * 0.93 || (truth < 0 && verdicts.saves > 0)) process.exitCode = 1;
}
