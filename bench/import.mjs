// `waybill report` and `waybill tune` beside ccusage on generated logs. Usage: node bench/import.mjs [megabytes] [rounds]
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { writeCorpus } from './corpus.mjs';
import { median } from './median.mjs';

const PEER = 'ccusage@20.0.24';
const [megabytes = 1000, rounds = 11] = process.argv.slice(2).map(Number);
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const state = join(root, 'state');
const peakFile = join(root, 'peak');
const probe = join(root, 'peak.cjs');

/** Wall and CPU seconds of a Node program and its children, in an environment built from nothing. */
function measure(args, logs) {
  const env = { PATH: '/usr/bin:/bin', HOME: root, WAYBILL_HOME: state, CLAUDE_CONFIG_DIR: logs, LC_ALL: 'C' };
  const timed = ['-c', 'TIMEFORMAT="%R %U %S"; time "$@"', 'bash', process.execPath, ...args];
  const { status, stdout, stderr } = spawnSync('bash', timed, { env, encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  const [wall, user, system] = stderr.trim().split('\n').at(-1).split(' ').map(Number);
  return { wall, cpu: user + system, stdout };
}

/** Reading every file first puts it in the page cache, for either tool. */
function warm(logs) {
  for (const name of readdirSync(logs, { recursive: true })) if (/\.jsonl?$/.test(name)) readFileSync(join(logs, name));
}

function report({ logs, truth }, { fresh }) {
  if (fresh) rmSync(state, { recursive: true, force: true });
  if (fresh) warm(logs);
  const run = measure(['--require', probe, resolve('dist/cli.js'), 'report', '--json'], logs);
  const { usage, dispatches } = JSON.parse(run.stdout);
  const models = Object.fromEntries(
    usage.byModel.map(({ model, requests, tokens }) => [model, { requests, ...tokens }]),
  );
  if (!isDeepStrictEqual(models, truth.models) || dispatches.total !== truth.dispatches)
    throw new Error('wrong totals');
  return { ...run, peak: Number(readFileSync(peakFile, 'utf8')), usd: usage.costUsd };
}

function firstTune({ logs }) {
  rmSync(state, { recursive: true, force: true });
  warm(logs);
  const run = measure([resolve('dist/cli.js'), 'tune', '--user', '--json'], logs);
  return { ...run, usd: JSON.parse(run.stdout).fit.loggedUsd };
}

function peerReport({ logs }) {
  warm(logs);
  const run = measure([join(root, 'peer/node_modules/ccusage/src/cli.js'), 'daily', '--json', '--offline'], logs);
  return { ...run, usd: JSON.parse(run.stdout).totals.totalCost };
}

try {
  mkdirSync(join(root, 'peer'));
  execFileSync('npm', ['install', '--prefix', join(root, 'peer'), '--ignore-scripts', '--silent', PEER]);
  writeFileSync(
    probe,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS * 1024 / 1e6)));`,
  );
  const [small, large] = [megabytes / 10, megabytes].map((size) => {
    const logs = join(root, `logs-${size}`);
    return { logs, truth: writeCorpus(logs, size) };
  });
  // Or the first round would wait for the generated files to reach the disk.
  execFileSync('sync');

  const runs = Array.from({ length: rounds }, () => ({
    tenth: report(small, { fresh: true }),
    peer: peerReport(large),
    first: report(large, { fresh: true }),
    repeat: report(large, { fresh: false }),
    tune: firstTune(large),
  }));
  if (runs.some(({ tune, first }) => Math.abs(tune.usd / first.usd - 1) > 1e-6))
    throw new Error('tune missed some usage');
  const medianOf = (pick) => median(runs.map(pick));
  const line = (name, base, target) => {
    const [wall, cpu] = ['wall', 'cpu'].map((kind) => medianOf((run) => run[name][kind] / run[base][kind]).toFixed(2));
    return `${medianOf((run) => run[name].wall).toFixed(2)} s, ${wall}x wall (target ${target}), ${cpu}x CPU`;
  };
  const { files, responses, dispatches } = large.truth;
  const [{ first, peer }] = runs;
  console.log(`${megabytes} MB: ${files} files, ${responses} responses, ${dispatches} dispatches. Medians of ${rounds}.
${PEER} daily:        ${medianOf((run) => run.peer.wall).toFixed(2)} s
first import and report:      ${line('first', 'peer', 'under 1, toward 0.6')}
repeat with nothing new:      ${line('repeat', 'peer', 'at most 0.15')}
first import and tune:        ${line('tune', 'first', 'at most 1.5 of a first report')}
against a tenth of the logs:  ${line('first', 'tenth', 'at most 10')}
peak memory:                  ${Math.round(Math.max(...runs.map((run) => run.first.peak)))} MB (target under 400)
cost:                         $${first.usd.toFixed(2)}, and ccusage says $${peer.usd.toFixed(2)}`);
} finally {
  rmSync(root, { recursive: true, force: true });
}
