// How a decision's time grows with its candidates, and what a small one costs beside a bare Node start.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { median } from './median.mjs';

const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const env = { PATH: '/usr/bin:/bin', HOME: root, WAYBILL_HOME: join(root, 'state') };
const NOW = Date.parse('2026-03-02T09:00:00Z');
// The example's rules. Its command source becomes a file, or a second Node start would be timed with it.
const rules = readFileSync('examples/decide/shots/postpone.yaml', 'utf8');

function decisionOf(total) {
  const ids = [...Array(total).keys()];
  const shot = (i) => [
    i,
    i % 3 === 0,
    i % 7 ? 'standard' : 'director_flagged',
    i && i % 5 === 0 ? i - 1 : '',
    new Date(NOW + ((i * 7919) % 99_991) * 60_000).toISOString(),
  ];
  writeFileSync(
    join(root, `shots-${total}.csv`),
    `id,approved,priority,depends_on,deadline\n${ids.map(shot).join('\n')}\n`,
  );
  writeFileSync(join(root, `load-${total}.csv`), `id,queue\n${ids.map((i) => `${i},${i % 11}\n`).join('')}`);
  const file = join(root, `${total}.yaml`);
  writeFileSync(
    file,
    rules.replace('shots.csv', `shots-${total}.csv`).replace(/command: \[.*\]/, `file: load-${total}.csv`),
  );
  return [resolve('dist/cli.js'), 'decide', file, '--now', new Date(NOW).toISOString()];
}

/** Median wall milliseconds of each command, run in turn so that all meet the same load. The first round warms up. */
function medians(commands, rounds) {
  const times = commands.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    commands.forEach((args, index) => {
      const start = performance.now();
      const output = execFileSync(process.execPath, args, { env, encoding: 'utf8' });
      if (round > 0) times[index].push(performance.now() - start);
      if (args[1] === 'decide' && !/^Pick: /m.test(output)) throw new Error(`no pick:\n${output}`);
    });
  }
  return times.map(median);
}

const small = decisionOf(25);
const [bare, quick] = medians([['-e', '0'], small], 21);
const [fixed, ten, hundred] = medians([small, decisionOf(10_000), decisionOf(100_000)], 5);
const ms = (time) => `${time.toFixed(0)} ms`;
console.log(
  `decide, 25 candidates: ${ms(quick)}, ${(quick / bare).toFixed(1)}x a bare Node start of ${ms(bare)} (target: at most 6x)`,
);
console.log(`decide, 100,000 candidates against 10,000: ${ms(hundred)} and ${ms(ten)}, ${(hundred / ten).toFixed(1)}x`);
console.log(`  less start-up: ${((hundred - fixed) / (ten - fixed)).toFixed(1)}x (target: about 10x)`);
rmSync(root, { recursive: true, force: true });
