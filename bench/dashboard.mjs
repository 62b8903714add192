// What each page of the dashboard costs on a large ledger, in CPU time beside a bare Node start. Nothing is cached:
// every request runs the page's queries and renders it. Usage: node bench/dashboard.mjs [dispatches]
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSource } from './load-source.mjs';
import { fillLedger } from './sample-ledger.mjs';

const [TOTAL, RUNS, TARGET] = [Number(process.argv[2] ?? 100_000), 5, 10];
const { dashboardApp, Ledger, loadPrices } = await loadSource('web/app', 'ledger/ledger', 'ledger/prices/prices');
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

function bareStart() {
  const { stdout } = spawnSync('bash', ['-c', '"$0" -e 0; times', process.execPath], { env: {}, encoding: 'utf8' });
  return [...stdout.split('\n')[1].matchAll(/m([\d.]+)s/g)].reduce((ms, [, seconds]) => ms + seconds * 1000, 0);
}

const home = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
try {
  fillLedger(home, TOTAL);
  const ledger = new Ledger(home, undefined, { readOnly: true });
  const app = dashboardApp({ ledger, prices: loadPrices(home) }, { token: 'bench' });
  const { id } = ledger.get("SELECT dispatchId AS id FROM attempts WHERE reason = 'escalation'");
  const pages = {
    overview: '',
    'overview, 7 days': '?since=6d',
    dispatches: 'dispatches',
    'dispatches, last page': 'dispatches?page=999999',
    'dispatches, filtered': 'dispatches?verdict=refuted&class=mechanical',
    'dispatches, rare word': `dispatches?search=${id}`,
    'one dispatch': `dispatch?id=${id}`,
    savings: 'savings',
    'audits and decisions': 'advice',
    waiting: 'waiting',
  };
  const bare = median(Array.from({ length: 15 }, bareStart));
  console.log(`dashboard: ${TOTAL.toLocaleString('en')} dispatches; a bare Node start takes ${bare.toFixed(0)} ms`);
  for (const [name, path] of Object.entries(pages)) {
    const times = [];
    for (let run = 0; run < RUNS; run++) {
      const before = process.cpuUsage();
      const response = await app.request(`/bench/${path}`, { headers: { host: 'localhost' } });
      const page = await response.text();
      const { user, system } = process.cpuUsage(before);
      if (!response.ok) throw new Error(`${name}: ${page}`);
      times.push((user + system) / 1000);
    }
    const ratio = median(times) / bare;
    console.log(
      `  ${name.padEnd(22)} ${median(times).toFixed(0).padStart(5)} ms ${ratio.toFixed(1).padStart(5)}x (target: under ${TARGET}x)${ratio < TARGET ? '' : ' MISSED'}`,
    );
  }
  ledger.close();
} finally {
  rmSync(home, { recursive: true });
}
