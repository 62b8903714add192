// Runs every benchmark in turn, or those named: `npm run bench -- hook decide`.
import { spawnSync } from 'node:child_process';

const ALL = [
  'hook',
  'status',
  'import',
  'refresh',
  'run',
  'worktrees',
  'decide',
  'dashboard',
  'worker-context',
  'worker-output',
  'savings-coverage',
  'audit-coverage',
];
const named = process.argv.slice(2);
const unknown = named.find((name) => !ALL.includes(name));
if (unknown) {
  console.error(`No benchmark is named ${unknown}. Use any of: ${ALL.join(', ')}.`);
  process.exit(2);
}

for (const name of named.length > 0 ? named : ALL) {
  console.log(`\n== ${name}`);
  if (spawnSync(process.execPath, [`bench/${name}.mjs`], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
