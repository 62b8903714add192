import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { vi } from 'vitest';
import { scratch } from '../support/scratch.js';

/** What every scripted worker starts with. Each call is logged, and its `body` follows. */
const prelude = (root, name) => `
import * as fs from 'node:fs';
import { execSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
const outside = (file) => ${JSON.stringify(root)} + '/' + file;
const items = JSON.parse(fs.readFileSync(process.env.WAYBILL_ITEMS_FILE, 'utf8'));
const brief = fs.readFileSync(0, 'utf8');
const again = brief.includes('An earlier attempt');
fs.appendFileSync(outside('calls.jsonl'), JSON.stringify({ name: '${name}', items, brief, pid: process.pid, cwd: process.cwd() }) + '\\n');
const fix = (item) => fs.writeFileSync(item, fs.readFileSync(item, 'utf8').replace('old', 'new'));
const draw = (...words) => createHash('sha256').update(JSON.stringify(words)).digest()[0] / 256;
const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
const report = (done = items, end = 'END OF REPORT') =>
  console.log(['| item | status | files | verified | questions |', '|---|---|---|---|---|', ...done.map((item) => '| ' + item + ' | done | | | |'), end].join('\\n'));
`;

export const HONEST = 'items.forEach(fix); report();';
export const LIAR = 'report();';

export const CONTRACT = {
  items: 'src/*',
  step: 'Replace old with new.',
  output: 'The files.',
  check: 'grep -q new -- "$ITEM"',
};

export const nameOf = (index) => `src/f${String(index).padStart(3, '0')}.txt`;

/** A repository of `size` files that say `old`, with a contract and a ladder of scripted workers. */
export function project({ size = 4, files = {}, contract = {}, workers = { cheap: HONEST }, policy = {} } = {}) {
  const items = Array.from({ length: size }, (_, index) => nameOf(index));
  const box = scratch({
    git: true,
    files: {
      ...Object.fromEntries(items.map((item) => [item, 'old\n'])),
      ...files,
      'work.yaml': JSON.stringify({ ...CONTRACT, ...contract }),
    },
  });
  const specs = {};
  for (const [name, body] of Object.entries(workers)) {
    writeFileSync(join(box.root, `${name}.mjs`), prelude(box.root, name) + body);
    specs[name] = { kind: 'command', command: ['node', `${name}.mjs`] };
  }
  box.env.WAYBILL_POLICY = join(box.root, 'policy.yaml');
  const setPolicy = (more) =>
    writeFileSync(
      box.env.WAYBILL_POLICY,
      JSON.stringify({
        version: 1,
        ladder: Object.keys(specs),
        rules: [],
        ...more,
        workers: { ...specs, ...more.workers },
      }),
    );
  setPolicy(policy);
  const log = join(box.root, 'calls.jsonl');
  return Object.assign(box, {
    items,
    setPolicy,
    run: (...args) => box.waybill(['run', 'work.yaml', ...args]),
    calls: () => (existsSync(log) ? readFileSync(log, 'utf8').split('\n').slice(0, -1).map(JSON.parse) : []),
    done: () => items.filter((item) => box.read(item).includes('new')),
    leftovers: () => readdirSync(box.env.TMPDIR),
  });
}

export const story = ({ attempts }) => attempts.map(({ worker, reason, verdict }) => `${worker} ${reason} ${verdict}`);

export const until = (condition) => vi.waitUntil(condition, { timeout: 60_000, interval: 20 });

/** A zombie has ended, though nothing has collected it yet. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync(`/proc/${pid}`) || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
