// What a refresh of the dashboard costs while one long log grows. Usage: node bench/refresh.mjs [turns]
import { appendFileSync, createReadStream, mkdtempSync, rmSync, statSync, truncateSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { globSync } from 'tinyglobby';
import { writeCorpus } from './corpus.mjs';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';

const [turns = 39_500] = process.argv.slice(2).map(Number);
const LINES = 100;
const { Ledger, importHistory, scanForRedos } = await loadSource(
  'ledger/ledger',
  'insight/import/import-history',
  'insight/redos/scan',
);
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));

/** The CPU time of what `waybill ui` does every ten seconds, in milliseconds. */
async function refresh(ledger, env) {
  const before = process.cpuUsage();
  await importHistory(ledger, { env });
  await scanForRedos(ledger, { env, patient: true });
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measure(name, file) {
  const { size } = statSync(file);
  const last = (await text(createReadStream(file, { start: size - 2e6 }))).split(/(?<=\n)/).slice(-LINES);
  truncateSync(file, size - Buffer.byteLength(last.join('')));
  const env = { HOME: root, CLAUDE_CONFIG_DIR: join(root, 'logs') };
  const [ledger, fresh] = ['growing', 'whole'].map((folder) => new Ledger(join(root, `${name} ${folder}`)));
  const first = await refresh(ledger, env);
  // The import's threads are of the built program, whose bookmark this copy of the source would not take.
  appendFileSync(file, '\n');
  await refresh(ledger, env);
  const times = [];
  for (const line of last) {
    appendFileSync(file, line);
    times.push(await refresh(ledger, env));
  }
  await refresh(fresh, env);
  const sums = (from) =>
    JSON.stringify([
      from.all('SELECT total(requests), total(output), total(cacheRead) FROM spend'),
      from.all('SELECT hex(arrivals), length(turns), subjects FROM traces'),
      from.all('SELECT kind, count(*) FROM aftermaths GROUP BY kind'),
    ]);
  if (sums(ledger) !== sums(fresh)) throw new Error('reading on gave other results than a whole read');
  const share = (time) => `${time.toFixed(1)} ms, ${((time / first) * 100).toFixed(2)}%`;
  const mean = times.reduce((sum, time) => sum + time) / LINES;
  console.log(
    `${name}: first import ${(first / 1000).toFixed(2)} s of CPU. One more line: median ${share(median(times))}; mean ${share(mean)}`,
  );
}

try {
  const { files, responses, dispatches } = writeCorpus(join(root, 'logs'), 1, turns);
  const [file] = globSync('logs/projects/*/*.jsonl', { cwd: root, absolute: true });
  console.log(
    `A log of ${Math.round(statSync(file).size / 1e6)} MB, in ${files} files with ${responses} responses and ${dispatches} dispatches`,
  );
  await measure("with its workers' logs", file);
  for (const folder of globSync('*', {
    cwd: dirname(file),
    absolute: true,
    onlyDirectories: true,
    expandDirectories: false,
  }))
    rmSync(folder, { recursive: true });
  await measure('alone', file);
} finally {
  rmSync(root, { recursive: true, force: true });
}
