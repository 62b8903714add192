// How soon the real `waybill ui` answers for each page on a large ledger that is being written to, beside a bare Node
// start, and how long its two summaries take to compute. Usage: node bench/dashboard.mjs [dispatches]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';
import { fillLedger } from './sample-ledger.mjs';

const [TOTAL, RUNS, TARGET] = [Number(process.argv[2] ?? 100_000), 5, 10];
const { Ledger, recordDispatch } = await loadSource('ledger/ledger', 'ledger/dispatches');

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const home = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
fillLedger(home, TOTAL);
const ledger = new Ledger(home);
const server = spawn(process.execPath, ['dist/cli.js', 'ui'], { env: { HOME: home, WAYBILL_HOME: home } });
try {
  const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
  const get = async (path) => {
    const response = await fetch(url + path);
    const page = await response.text();
    if (!response.ok) throw new Error(`${path}: ${page}`);
    return page;
  };
  const untilCurrent = async (path) => {
    const version = `data-version="${await get('version')}"`;
    while (!(await get(path)).includes(version));
  };
  const settle = async () => {
    for (const path of ['', 'savings']) await untilCurrent(path);
  };
  const firstPage = await timed(() => get(''));
  await settle();
  const starts = [];
  for (let run = 0; run < 15; run++)
    starts.push(await timed(() => spawnSync(process.execPath, ['-e', '0'], { env: {} })));
  const bare = median(starts);
  console.log(`dashboard: ${TOTAL.toLocaleString('en')} dispatches; a bare Node start takes ${bare.toFixed(0)} ms`);
  const figures = (ms) => `${ms.toFixed(0).padStart(5)} ms ${(ms / bare).toFixed(1).padStart(5)}x`;
  const show = (name, times) => {
    const [first, typical] = [times[0], median(times)];
    const missed = Math.max(first, typical) / bare < TARGET ? '' : ' MISSED';
    console.log(
      `  ${name.padEnd(26)} first ${figures(first)}, median ${figures(typical)} (target: under ${TARGET}x)${missed}`,
    );
  };
  show('overview, right at start', [firstPage]);

  const measure = async (name, pathOf, write) => {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      if (write) recordDispatch(ledger, { source: 'hook' }, 'More work.');
      times.push(await timed(() => get(pathOf(run))));
    }
    show(name, times);
    await settle();
  };
  const { id } = ledger.get("SELECT dispatchId AS id FROM attempts WHERE reason = 'escalation'");
  const pages = {
    dispatches: 'dispatches',
    'dispatches, last page': 'dispatches?page=999999',
    'dispatches, filtered': 'dispatches?verdict=refuted&class=mechanical',
    'dispatches, rare word': `dispatches?search=${id}`,
    'one dispatch': `dispatch?id=${id}`,
    'audits and decisions': 'advice',
    waiting: 'waiting',
    'overview, cached sums': '',
    'savings, cached sums': 'savings',
  };
  for (const [name, path] of Object.entries(pages)) await measure(name, () => path, true);
  // A zone that it has not been asked for leaves the server nothing to reuse.
  await measure('overview, summed afresh', (run) => `?timezone=Etc/GMT-${run + 1}`, false);
  await measure('savings, summed afresh', (run) => `savings?timezone=Etc/GMT-${run + 1}`, false);
} finally {
  server.kill();
  await once(server, 'close');
  ledger.close();
  rmSync(home, { recursive: true });
}
