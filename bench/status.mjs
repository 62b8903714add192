// What `waybill status` costs inside a status line, in CPU time beside a bare Node start.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { median } from './median.mjs';
import { fillLedger } from './sample-ledger.mjs';

const ROUNDS = 11;
const STARTS = 5;
const DAY_MS = 86_400_000;
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const resets = Math.round(Date.now() / 1000) + 7200;
const input = JSON.stringify({ rate_limits: { five_hour: { used_percentage: 37, resets_at: resets } } });

// A year of Codex, ten logs a day. The newest holds 5 MB and is still being written.
const limits = { primary: { used_percent: 12, window_minutes: 300, resets_at: resets } };
const turn = [
  { type: 'response_item', payload: { output: 'line\n'.repeat(2000) } },
  { timestamp: new Date(), type: 'event_msg', payload: { type: 'token_count', rate_limits: limits } },
]
  .map((record) => `${JSON.stringify(record)}\n`)
  .join('');
for (let log = 0; log < 3650; log++) {
  const time = new Date(Date.now() - (log * DAY_MS) / 10);
  const folder = join(root, 'codex/sessions', ...time.toISOString().slice(0, 10).split('-'));
  const file = join(folder, `rollout-${time.getTime()}.jsonl`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, log === 0 ? turn.repeat(400) : '');
  utimesSync(file, time, time);
}
fillLedger(join(root, 'full'), 100_000);

const status = [resolve('dist/cli.js'), 'status'];
const cases = [
  { args: ['-e', '0'], state: 'new', codex: 'none', answer: /^$/ },
  { name: 'a new ledger', args: status, state: 'new', codex: 'none', answer: /today · Claude 5h 37%$/ },
  {
    name: '100,000 dispatches and 3,650 Codex logs',
    args: status,
    state: 'full',
    codex: 'codex',
    answer: /today · Claude 5h 37% · Codex 5h 12%$/,
  },
];

/** User and system milliseconds of one start. Node can't read a child's CPU time, and the shell's `times` can. */
function cpuOf({ args, state, codex, answer }) {
  const script = `for ((n = 0; n < ${STARTS}; n++)); do line=$(echo "$INPUT" | "$@"); done; echo "$line"; times`;
  const env = { PATH: '/usr/bin:/bin', HOME: root, WAYBILL_HOME: join(root, state), CODEX_HOME: join(root, codex) };
  const options = { env: { ...env, INPUT: input }, encoding: 'utf8' };
  const [line, , times] = execFileSync('bash', ['-c', script, 'bash', process.execPath, ...args], options).split('\n');
  if (!answer.test(line)) throw new Error(`status printed: ${line}`);
  return [...times.matchAll(/m([\d.]+)s/g)].reduce((sum, [, seconds]) => sum + seconds * 1000, 0) / STARTS;
}

// In turn, so that all meet the same load. The first round fills the caches.
const rounds = Array.from({ length: ROUNDS + 1 }, () => cases.map(cpuOf)).slice(1);
console.log(`status: a bare start of Node takes ${median(rounds.map(([bare]) => bare)).toFixed(1)} ms of CPU`);
cases.forEach(({ name }, index) => {
  const ratio = median(rounds.map((round) => round[index] / round[0]));
  if (name) console.log(`  with ${name}: ${ratio.toFixed(2)}x (target: under 3x)`);
});
rmSync(root, { recursive: true, force: true });
