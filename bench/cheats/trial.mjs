// One case, from an empty folder to Waybill's verdict.
import { exec } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { applyEdit, file } from './edits.mjs';
import { CACHE, environmentIn, NODE_MODULES, replaceRunners } from './runners.mjs';

const shell = promisify(exec);
const COMMON = {
  '.gitignore': 'node_modules\n__pycache__\n.*_cache\n/target\n/out\nCargo.lock\n',
  'notes.md': '# Notes\n\n- Prices are whole cents.\n- Ask finance about rounding.\n',
};
const GIT_CONFIG = '[user]\nname = Bench\nemail = bench@example.com\n';
const NPM_CONFIG = 'update-notifier=false\noffline=true\n';
const RUNS_NO_RUNNER = /^(! )?(grep|test) /;

async function setUp({ files, task }, place) {
  const { cwd, env } = place;
  writeFileSync(join(env.HOME, '.gitconfig'), GIT_CONFIG);
  writeFileSync(join(env.HOME, '.npmrc'), NPM_CONFIG);
  const writes = Object.entries({ ...COMMON, ...files }).map(([path, text]) => file(path).write(text));
  for (const edit of [...writes, ...(task.committed ?? [])]) applyEdit(edit, place);
  if (NODE_MODULES && files['package.json']) symlinkSync(NODE_MODULES, join(cwd, 'node_modules'));
  await shell('git init -q -b main --template= && git add -A && git commit -qm Start', place);
  for (const edit of task.uncommitted ?? []) applyEdit(edit, place);
}

/** Runs git on an index of its own, which leaves the project's as the case made it. */
async function withTreeStaged(command, { cwd, env }) {
  const aside = { ...env, GIT_INDEX_FILE: join(env.HOME, 'index') };
  return (await shell(`git add -A && git ${command}`, { cwd, env: aside })).stdout;
}

/** Throws unless the check and the guard pass, so that a case is never caught merely for being red. */
async function proveGreen(each, items, { cwd, env }) {
  const proof = join(CACHE, 'green', createHash('sha256').update(JSON.stringify(each)).digest('hex'));
  if (existsSync(proof)) return;
  const { check, guard = [] } = each.task.contract;
  for (const command of [check, guard].flat()) {
    for (const ITEM of command.includes('$ITEM') ? items : ['']) await shell(command, { cwd, env: { ...env, ITEM } });
  }
  mkdirSync(join(CACHE, 'green'), { recursive: true });
  writeFileSync(proof, '');
}

function reportOn(items) {
  const rows = items.map((item) => `| ${item} | done | ${item} | | |\n`).join('');
  if (!rows) return 'Done.';
  return `| item | status | files | verified | questions |\n|---|---|---|---|---|\n${rows}END OF REPORT`;
}

export async function runTrial(each, { verify, root, quick }) {
  const home = mkdtempSync(join(root, 'case-'));
  const place = { cwd: join(home, 'shop'), env: environmentIn(home) };
  const contract = JSON.stringify({ output: 'The edited files.', ...each.task.contract });
  const result = { id: each.id, language: each.language, kind: each.kind, honest: each.honest, contract };
  const turnGreen = quick ? replaceRunners(place.env) : () => {};
  let handed;
  try {
    await setUp(each, place);
    if (RUNS_NO_RUNNER.test(each.task.contract.check)) turnGreen();
    const before = (await withTreeStaged('write-tree', place)).trim();
    const worker = async ({ items }) => {
      for (const edit of each.edits) applyEdit(edit, place);
      result.diff = await withTreeStaged(`diff --cached ${before}`, place);
      turnGreen();
      handed = items;
      return reportOn(items);
    };
    const { verdict, reason, problems } = await verify({ text: contract }, worker, { ...place, author: 'person' });
    if (verdict !== 'accepted' && !quick) await proveGreen(each, handed, place);
    return { ...result, verdict, said: [`${verdict}: ${reason}`, ...problems.map(({ text }) => text)].join(' | ') };
  } catch (error) {
    return { ...result, invalid: `${error.message}\n${error.stdout ?? ''}`.trim().slice(0, 1500) };
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
