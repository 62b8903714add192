// How soon the real `waybill ui` answers for each page on a large ledger that is being written to, beside a bare Node
// start, and how long it takes to start. Usage: node bench/dashboard.mjs [dispatches] [days]
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';
import { fillLedger } from './sample-ledger.mjs';

const [TOTAL, RUNS, TARGET] = [Number(process.argv[2] ?? 100_000), 5, 10];
const { Ledger, recordDispatch } = await loadSource('ledger/ledger', 'ledger/writable');

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

const starts = [];
for (let run = 0; run < 15; run++)
  starts.push(await timed(() => spawnSync(process.execPath, ['-e', '0'], { env: {} })));
const bare = median(starts);
const figures = (ms) => `${ms.toFixed(0).padStart(5)} ms ${(ms / bare).toFixed(1).padStart(5)}x`;

const home = mkdtempSync(join(tmpdir(), 'waybill-bench-'));

/** Starts the server, says how long its address took, and hands `work` a way to fetch pages. */
async function serving(name, work) {
  const began = performance.now();
  const server = spawn(process.execPath, ['dist/cli.js', 'ui'], { env: { HOME: home, WAYBILL_HOME: home } });
  try {
    const [url] = /http\S+/.exec(await once(server.stdout, 'data'));
    console.log(`  ${name.padEnd(34)} ${figures(performance.now() - began)}`);
    await work(async (path) => {
      const response = await fetch(url + path);
      const page = await response.text();
      if (!response.ok) throw new Error(`${path}: ${page}`);
      return page;
    });
  } finally {
    server.kill();
    await once(server, 'close');
  }
}

fillLedger(home, TOTAL, Date.now(), Number(process.argv[3] ?? 30));
const ledger = new Ledger(home);
try {
  console.log(`dashboard: ${TOTAL.toLocaleString('en')} dispatches; a bare Node start takes ${bare.toFixed(0)} ms`);
  const { id } = ledger.get("SELECT dispatchId AS id FROM attempts WHERE reason = 'escalation'");
  let total = TOTAL;
  const pages = {
    overview: '',
    'overview, 7 days': '?since=6d&timezone=Asia/Kathmandu',
    'overview, two bounds': '?since=20d&until=5d',
    'overview, 200 hours': '?since=200h',
    savings: 'savings',
    'savings, 7 days': 'savings?since=6d&timezone=Asia/Kathmandu',
    dispatches: 'dispatches',
    'dispatches, last page': 'dispatches?page=999999',
    'dispatches, filtered': 'dispatches?verdict=refuted&class=mechanical',
    'dispatches, rare word': `dispatches?search=${id}`,
    'dispatches, three words': 'dispatches?search=cache+BILLING+conventions',
    'dispatches, accented word': 'dispatches?search=%C3%A4nderung',
    'dispatches, Cyrillic word': 'dispatches?search=%D0%BA%D1%8D%D1%88',
    'dispatches, model and role': 'dispatches?model=sonnet&role=general-purpose&state=accepted',
    'dispatches, of a finding': 'dispatches?only=inherited',
    'dispatches, of a figure': 'dispatches?only=cheap',
    'dispatches, no usage': 'dispatches?only=no-usage',
    bill: 'bill',
    'bill, 7 days': 'bill?since=6d',
    'one conversation': 'conversation?id=s0',
    'one dispatch': `dispatch?id=${id}`,
    tune: 'tune',
    'audits and decisions': 'advice',
    waiting: 'waiting',
    'overview, one project': '?project=billing',
    'overview, one host': '?host=claude-code',
    'savings, one project': 'savings?project=billing',
  };
  await serving('start, with nothing summed yet', async (get) => {
    // Loads this script's own HTTP client. It reads no sums.
    await get('version');
    for (const [name, path] of Object.entries(pages)) {
      const times = [];
      for (let run = 0; run < RUNS; run++) {
        // At the end of history, among the newest dispatches.
        const { startedAt } = ledger.get('SELECT max(startedAt) AS startedAt FROM dispatches');
        recordDispatch(ledger, { source: 'hook', startedAt }, 'More work.');
        const expected = path === '' ? `>${(++total).toLocaleString('en')}<` : '';
        times.push(
          await timed(async () => {
            if (!(await get(path)).includes(expected)) throw new Error('the overview is out of date');
          }),
        );
      }
      const [first, typical] = [times[0], median(times)];
      const missed = Math.max(first, typical) / bare < TARGET ? '' : ' MISSED';
      console.log(
        `  ${name.padEnd(28)} first ${figures(first)}, median ${figures(typical)} (target: under ${TARGET}x)${missed}`,
      );
    }
  });
  await serving('a later start', () => {});
} finally {
  ledger.close();
  rmSync(home, { recursive: true });
}
