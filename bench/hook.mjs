// What the hook costs on each event, in CPU time beside a bare Node start.
import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { median } from './median.mjs';
import { fillLedger } from './sample-ledger.mjs';

const ROUNDS = 21;
const STARTS = 5;
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const project = join(root, 'project');
const hook = [resolve('dist/waybill-hook.cjs'), 'claude-code'];
const envOf = (state) => ({ PATH: '/usr/bin:/bin', HOME: root, WAYBILL_HOME: join(root, state) });
const waybill = (state, ...args) =>
  execFileSync(process.execPath, [resolve('dist/cli.js'), ...args], { cwd: project, env: envOf(state), stdio: 'pipe' });

mkdirSync(project);
execFileSync('git', ['init', '--quiet'], { cwd: project, env: envOf('new') });
waybill('new', 'init');
fillLedger(join(root, 'full'), 100_000);
waybill('full', 'trust', '--yes');
const quota = { rate_limits: { five_hour: { used_percentage: 40, resets_at: Date.now() / 1000 + 3600 } } };
for (const state of ['new', 'full'])
  execFileSync(process.execPath, [resolve('dist/cli.js'), 'status'], {
    env: envOf(state),
    input: JSON.stringify(quota),
  });

const LOOKUP = { id: 'lookup', when: 'dispatch.role == "Explore"', atMost: 'sonnet' };
const POLICIES = {
  budget: { limits: { dayUsd: 1e6 }, rules: [LOOKUP] },
  // Each key that adds to the gate's work. The holdout draws for every dispatch, and keeps next to none back.
  everything: {
    limits: { parallel: 1e6, depth: 2, dispatchUsd: 5, dayUsd: 1e6, quotaPercent: 90 },
    holdout: 1e-9,
    rules: [
      { id: 'spent', when: 'spend.dayUsd > 1000000.0', deny: 'Too dear.' },
      { id: 'tight', when: 'quota.usedPercent > 80 && dispatch.effort == "max"', deny: 'Not now.' },
      { id: 'pattern', when: 'dispatch.prompt.matches("drop +table")', deny: 'Not that.' },
      LOOKUP,
    ],
  },
};
const ownRules = (...conditions) => ({
  controller: { rules: conditions.map((when, index) => ({ id: `own-${index}`, when, deny: 'Hand it out.' })) },
});
POLICIES.counts = ownRules('controller.repeats > 1000', 'controller.sameEdits > 8', 'controller.reads > 1000');
// Its last rule matches, which shows that every fact was known.
POLICIES.costs = ownRules('controller.repeats > 1000');
POLICIES.costs.controller.rules.push({
  id: 'dear',
  when: 'controller.contextTokens > 100000 && controller.turnUsd > 0.01',
  ask: 'Go on?',
});
for (const [name, policy] of Object.entries(POLICIES))
  writeFileSync(join(root, `${name}.yaml`), JSON.stringify({ version: 1, ...policy }));

let calls = 0;
// No worker starts here, so in one long conversation the calls would pile up as they never do in a host.
let conversations = 0;
const event = (name, fields) => ({
  hook_event_name: name,
  session_id: `bench-${conversations}`,
  cwd: project,
  ...fields,
});
// A lookup, which only the default policy's last rule matches, so that every rule is evaluated.
const dispatch = () =>
  event('PreToolUse', {
    model: 'claude-opus-4-8',
    tool_name: 'Agent',
    tool_use_id: `toolu_${++calls}`,
    tool_input: { subagent_type: 'Explore', description: 'Find it', prompt: 'Who writes to the cache? '.repeat(80) },
  });
const prompt = () => event('UserPromptSubmit', { prompt: 'Go on.' });

// One long turn, whose log grows by a response and 20 KB of output for each call.
const log = join(root, 'conversation.jsonl');
function ownCall() {
  const id = `toolu_${++calls}`;
  const input = { command: `sed -i s/old/new/ src/file${calls}.js` };
  const usage = { input_tokens: 10, cache_read_input_tokens: 150_000, output_tokens: 100 };
  const content = [{ type: 'tool_use', id, name: 'Bash', input }];
  const records = [
    { type: 'user', promptId: 'p', message: { content: [{ type: 'tool_result', content: 'line\n'.repeat(4000) }] } },
    {
      type: 'assistant',
      timestamp: new Date(),
      message: { id: `msg_${id}`, model: 'claude-opus-4-8', content, usage },
    },
  ];
  appendFileSync(log, records.map((record) => `${JSON.stringify(record)}\n`).join(''));
  const fields = { prompt_id: 'p', transcript_path: log, tool_name: 'Bash', tool_use_id: id, tool_input: input };
  return { ...event('PreToolUse', fields), session_id: 'long' };
}
const onOwnCall = { args: [...hook, 'controller'], payload: ownCall, target: '2x' };

const gate = {
  args: [...hook, 'PreToolUse'],
  payload: dispatch,
  answer: /"model":"sonnet"/,
  target: '2.5x, then under 2x',
};
const withPolicy = (policy, state, name) => ({ ...gate, policy, state, name, target: '2.2x' });
const cases = [
  { args: ['-e', '0'], state: 'new', payload: prompt, answer: /^$/ },
  { ...gate, name: 'gating a dispatch with no contract', state: 'new' },
  { ...gate, name: 'the same with 100,000 dispatches', state: 'full' },
  withPolicy('budget', 'new', 'with limits.dayUsd'),
  withPolicy('budget', 'full', 'the same with 100,000 dispatches'),
  withPolicy('everything', 'new', 'with every limit, a holdout, and rules on spend, quota and a pattern'),
  withPolicy('everything', 'full', 'the same with 100,000 dispatches'),
  {
    ...onOwnCall,
    name: "a controller's tool call, with rules on counts",
    policy: 'counts',
    state: 'new',
    answer: /^$/,
  },
  { ...onOwnCall, name: 'the same with rules on context and cost', policy: 'costs', state: 'full', answer: /"ask"/ },
  {
    name: 'an ordinary prompt',
    args: [...hook, 'UserPromptSubmit'],
    state: 'new',
    payload: prompt,
    answer: /^$/,
    target: '1.3x',
  },
  {
    name: 'the end of a turn that edited nothing',
    args: [...hook, 'Stop'],
    state: 'new',
    payload: () => event('Stop'),
    answer: /^$/,
    target: '2.5x',
  },
];

/** User and system milliseconds of one start. Node can't read a child's CPU time, and the shell's `times` can. */
function cpuOf({ args, state, policy, payload, answer }) {
  conversations++;
  for (let start = 0; start < STARTS; start++) writeFileSync(join(root, `${start}.json`), JSON.stringify(payload()));
  const script = 'for payload in ../*.json; do "$@" <"$payload"; echo; done; times';
  const lines = execFileSync('bash', ['-c', script, 'bash', process.execPath, ...args], {
    cwd: project,
    env: { ...envOf(state), WAYBILL_POLICY: policy && join(root, `${policy}.yaml`) },
  })
    .toString()
    .split('\n');
  const wrong = lines.slice(0, STARTS).find((line) => !answer.test(line));
  if (wrong !== undefined) throw new Error(`the hook answered: ${wrong}`);
  return [...lines.at(-2).matchAll(/m([\d.]+)s/g)].reduce((sum, [, seconds]) => sum + seconds * 1000, 0) / STARTS;
}

// In turn, so that all meet the same load. The first round fills the caches.
const rounds = Array.from({ length: ROUNDS + 1 }, () => cases.map(cpuOf)).slice(1);
console.log(
  `hook: a bare start of Node ${process.version} takes ${median(rounds.map(([bare]) => bare)).toFixed(1)} ms of CPU`,
);
cases.forEach(({ name, target }, index) => {
  const ratio = median(rounds.map((round) => round[index] / round[0]));
  if (name) console.log(`  ${name}: ${ratio.toFixed(2)}x (target: at most ${target})`);
});
rmSync(root, { recursive: true, force: true });
