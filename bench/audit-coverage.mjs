// How often the audit's bound covers a real screen's misses. The screen is a Haiku judge's score of Haiku's own MBPP
// solutions, and the judge is the hidden tests. The data is from dshakes/firstpass (Apache-2.0).
import { existsSync, readFileSync } from 'node:fs';
import Papa from 'papaparse';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';

const SEEDS = 1000;
const file = process.argv[2] ?? '../shared/outcomes/screener.csv';
if (!existsSync(file)) {
  console.log(`audit coverage: skipped, since there is no ${file}`);
  process.exit(0);
}

const { drawSample, boundOf } = await loadSource('audit/sample', 'audit/result');

const tasks = Papa.parse(readFileSync(file, 'utf8'), { header: true, skipEmptyLines: true }).data.map((row) => ({
  item: row.task,
  mark: Number(row.haiku_judge_score) < 0.5 ? 'flag' : 'seen',
  isBad: row.resolved === '0',
}));
const missed = tasks.filter(({ mark, isBad }) => mark === 'seen' && isBad);
console.log(
  `audit coverage: the screen missed ${missed.length} of ${tasks.filter(({ isBad }) => isBad).length} bad solutions in ${tasks.length}`,
);

for (const size of [30, 100, 300]) {
  const bounds = [];
  let covered = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const sample = new Set(drawSample(tasks, size, String(seed)));
    const rows = tasks.map((task) => {
      const sampled = sample.has(task);
      return { ...task, sampled, ruling: sampled || task.mark === 'flag' ? (task.isBad ? 'problem' : 'fine') : null };
    });
    const { missedAtMost } = boundOf(rows);
    bounds.push(missedAtMost);
    if (missedAtMost >= missed.filter((task) => !sample.has(task)).length) covered++;
  }
  const target = size === 100 ? ' (target: at least 93%)' : '';
  console.log(
    `  sample ${size}: covered in ${((covered / SEEDS) * 100).toFixed(1)}% of ${SEEDS} seeds${target}, median bound ${median(bounds)}`,
  );
}
