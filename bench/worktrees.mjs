// Four private worktrees of a project with 500 MB of packages, and a later attempt in one, beside `cp -a` of the project.
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { loadSource } from './load-source.mjs';
import { median } from './median.mjs';

const ROUNDS = Number(process.argv[2] ?? 3);
const PACKAGES = { count: 1000, files: 40, bytes: 12_500 };
const { WorktreePool, createStore, storeAt, findDependencies } = await loadSource(
  'run/tree/pool',
  'run/tree/store',
  'tree/dependencies',
);

const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const project = join(root, 'project');
const env = { PATH: process.env.PATH, HOME: root, TMPDIR: root, WAYBILL_HOME: join(root, 'state') };
const exec = (program, ...args) => execFileSync(program, args, { cwd: project, env });

function write(path, content) {
  mkdirSync(dirname(join(project, path)), { recursive: true });
  writeFileSync(join(project, path), content);
}

function makeProject() {
  write('.gitignore', 'node_modules\n');
  for (let index = 0; index < 500; index++) write(`src/${index % 20}/m${index}.js`, `export const value = ${index};\n`);
  for (let index = 0; index < PACKAGES.count; index++) {
    // As pnpm lays them out.
    const folder = `.pnpm/p${index}@1/node_modules/p${index}`;
    for (let file = 0; file < PACKAGES.files; file++)
      write(`node_modules/${folder}/lib${file % 4}/${file}.js`, randomBytes(PACKAGES.bytes));
    symlinkSync(folder, join(project, `node_modules/p${index}`));
  }
  const git = (...args) => exec('git', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', ...args);
  for (const args of [
    ['init', '--quiet'],
    ['add', '--all'],
    ['commit', '--quiet', '--message', 'Start'],
  ])
    git(...args);
}

async function seconds(work) {
  // What an earlier step left to write would be charged to this one.
  exec('sync');
  const began = performance.now();
  await work();
  return (performance.now() - began) / 1000;
}

async function round() {
  const copies = [1, 2, 3, 4].map((number) => join(root, `copy-${number}`));
  const copying = await seconds(() => copies.map((copy) => exec('cp', '-a', project, copy)));
  exec('rm', '-rf', ...copies);

  const pool = new WorktreePool(env);
  let source;
  const checkOut = () => pool.withLease(({ worktree }) => worktree.checkOut(source, source.commit));
  const first = await seconds(async () => {
    const store = storeAt(join(pool.folder, 'git'), pool.env);
    const dependencies = await findDependencies(project, pool.env);
    source = { store, dependencies, ...(await createStore(store, dependencies)) };
    // A run has one for its trial before it makes the others.
    await checkOut();
    await Promise.all(copies.map(checkOut));
  });
  const spoilt = await pool.withLease(async ({ worktree }) => join(worktree.root, 'node_modules/p7/lib0/0.js'));
  appendFileSync(spoilt, 'A worker wrote here.');
  const later = await seconds(checkOut);
  if (readFileSync(spoilt).length !== PACKAGES.bytes) throw new Error('the later attempt got a changed package');
  await pool.close();
  return [copying, first, later];
}

try {
  makeProject();
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round());
  const [copying, first, later] = [0, 1, 2].map((column) => median(rounds.map((times) => times[column])));
  const show = (what, ours, theirs, target) =>
    console.log(`${what}: ${ours.toFixed(2)} s / ${theirs.toFixed(2)} s = ${(ours / theirs).toFixed(2)}x (${target})`);
  show('Four worktrees / four times cp -a', first, copying, 'target: at most 1x');
  show('A later attempt / one cp -a', later, copying / 4, 'target: under 0.1x');
} finally {
  rmSync(root, { recursive: true, force: true });
}
