// Replays `waybill verify` over commits of public projects: node bench/replay.mjs [--flags | --plant | --time N] CLONE...
// docs/inspection-figures.md has the method, and replay.json the commits and their labels.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';

const { values, positionals: clones } = parseArgs({
  options: { flags: { type: 'boolean' }, plant: { type: 'boolean' }, time: { type: 'string' } },
  allowPositionals: true,
});
const projects = JSON.parse(readFileSync(new URL('replay.json', import.meta.url), 'utf8'));
const { inspectChange, readChange } = await loadSource('inspect/index', 'inspect/read-change');
const home = mkdtempSync(join(tmpdir(), 'waybill-replay-'));
const env = { PATH: process.env.PATH, HOME: home, WAYBILL_HOME: join(home, 'waybill') };
const git = (cwd, ...args) => execFileSync('git', args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();

/** A clone is known by the commits that it holds. The replay works in a copy that borrows its objects. */
function open(clone) {
  const root = mkdtempSync(join(home, 'project-'));
  git(root, 'clone', '-q', '--shared', '--no-checkout', resolve(clone), '.');
  const ids = new Set(git(root, 'rev-list', '--all').match(/^\w{10}/gm));
  const project = projects.find(({ commits }) => ids.has(commits.slice(0, 10)));
  if (!project) throw new Error(`${clone} is a full clone of none of ${projects.map(({ name }) => name).join(', ')}`);
  return { ...project, root, commits: project.commits.split(' ') };
}

async function replay({ name, root, commits, labels }) {
  const tally = {
    commits: commits.length,
    flagged: 0,
    falsely: 0,
    refuted: 0,
    'falsely refuted': 0,
    unsure: 0,
    unlabelled: 0,
  };
  for (const commit of commits) {
    const [to, from] = git(root, 'rev-parse', commit, `${commit}^`).split('\n');
    const { findings, unsure } = await inspectChange({ root, from, to, benefitOfDoubt: true }, { env });
    const labelOf = ({ kind }) => labels[commit]?.[kind];
    const wrong = findings.filter((finding) => labelOf(finding)?.startsWith('false'));
    tally.flagged += findings.length > 0;
    tally.falsely += wrong.length > 0;
    tally.refuted += findings.some(({ refutes }) => refutes);
    tally['falsely refuted'] += wrong.some(({ refutes }) => refutes);
    tally.unsure += unsure.length > 0;
    tally.unlabelled += !findings.every(labelOf);
    for (const finding of values.flags ? findings : []) {
      console.log(JSON.stringify({ name, commit, ...finding, label: labelOf(finding) }));
    }
  }
  return tally;
}

async function plant({ root, commits }) {
  const { DELETIONS, outcomeOf, planted } = await import('./planted.mjs');
  const tally = {};
  for (const commit of commits) {
    const { files } = await readChange(root, `${commit}^`, commit, { env });
    for (const deletion of Object.keys(DELETIONS)) {
      const change = await planted(files, deletion, Number.parseInt(commit, 16));
      const outcome = change && (await outcomeOf(change));
      if (outcome) tally[`${deletion} ${outcome}`] = (tally[`${deletion} ${outcome}`] ?? 0) + 1;
    }
  }
  return tally;
}

/** User and system seconds of a command and its children. */
function cpuOf(cwd, ...command) {
  const script = 'TIMEFORMAT="%3U %3S"; { time "$@" >/dev/null 2>&1; } 2>&1; echo $?';
  const output = execFileSync('bash', ['-c', script, '-', ...command], { cwd, env, encoding: 'utf8' });
  const [user, system, code] = output.trim().split(/\s/).map(Number);
  if (code > 1) throw new Error(`${command.join(' ')} exited with ${code} in ${cwd}`);
  return user + system;
}

/** Waybill has no state folder here, as in a CI job. */
function time({ root, commits }, count) {
  const node = (...args) => median([1, 2, 3].map(() => cpuOf(root, process.execPath, ...args)));
  return Array.from({ length: count }, (_, at) => {
    git(root, 'checkout', '-q', '--force', commits[Math.floor((at * commits.length) / count)]);
    return node(resolve('dist/cli.js'), 'verify', '--base', 'HEAD^', '--json') / node('-e', '');
  });
}

function summaryOf(samples) {
  const ratios = samples.map((sample) => Number(sample.toFixed(1)));
  return { median: median(ratios), slowest: Math.max(...ratios) };
}

try {
  const opened = clones.map(open);
  if (values.time) {
    const ratios = opened.map((project) => [project.name, time(project, Number(values.time))]);
    ratios.push(['all', ratios.flatMap(([, each]) => each)]);
    console.table(Object.fromEntries(ratios.map(([name, samples]) => [name, summaryOf(samples)])));
  } else {
    const [rows, halves] = [{}, {}];
    for (const project of opened) {
      rows[project.name] = await (values.plant ? plant : replay)(project);
      halves[project.half] ??= {};
      const sums = halves[project.half];
      for (const [key, count] of Object.entries(rows[project.name])) sums[key] = (sums[key] ?? 0) + count;
    }
    console.table({ ...rows, ...halves });
  }
} finally {
  rmSync(home, { recursive: true, force: true });
}
