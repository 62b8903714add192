// `waybill run` with an instant worker, beside a shell script that makes the same edits, worktrees and checks.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { median } from './median.mjs';

const ROUNDS = Number(process.argv[2] ?? 5);
const cli = resolve(import.meta.dirname, '../dist/cli.js');
const root = mkdtempSync(join(tmpdir(), 'waybill-bench-'));
const env = {
  PATH: [dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(delimiter),
  HOME: root,
  TMPDIR: root,
  WAYBILL_HOME: join(root, 'state'),
  WAYBILL_POLICY: join(root, 'policy.yaml'),
  CHECK: '! grep -qw oldName "$ITEM"',
};

const EDIT = "perl -pi -e 's/oldName/newName/g'";
writeFileSync(
  join(root, 'worker.sh'),
  `set -- $(tr '[",]' ' ' <"$WAYBILL_ITEMS_FILE")
${EDIT} "$@"
printf '| item | status |\\n|---|---|\\n'; printf '| %s | done |\\n' "$@"; echo END OF REPORT\n`,
);
writeFileSync(
  env.WAYBILL_POLICY,
  'version: 1\nladder: [instant]\nrules: []\nworkers: { instant: { kind: command, command: [sh, worker.sh] } }\n',
);

// Four worktrees side by side, as Waybill has. Each item is checked before the work, after it and once merged.
// Unlike Waybill it takes a worktree's whole share in one go, and never wipes or inspects one.
writeFileSync(
  join(root, 'plain.sh'),
  `set -e
work=$(mktemp -d)
checks() { while read -r ITEM; do ITEM=$ITEM sh -c "$CHECK" || echo "$ITEM"; done; }
ls src/todo*/* >"$work/all"
git worktree add -q --detach "$work/0"
(cd "$work/0" && checks <"$work/all" >"$work/todo")
for lane in 0 1 2 3; do
  [ $lane = 0 ] || git worktree add -q --no-checkout --detach "$work/$lane"
done
for lane in 0 1 2 3; do (
  cd "$work/$lane"
  [ $lane = 0 ] || git reset -q --hard
  awk "NR % 4 == $lane" "$work/todo" >"$work/$lane.items"
  xargs ${EDIT} <"$work/$lane.items"
  test -z "$(checks <"$work/$lane.items")"
  git diff >"$work/$lane.patch"
) & done
wait
(cd "$work/0" && git apply "$work"/[123].patch && test -z "$(checks <"$work/all")")
git apply "$work"/*.patch
rm -rf "$work"
git worktree prune\n`,
);

function repository(files, items) {
  const cwd = join(root, `project-${files}-${items}`);
  for (let index = 0; index < files; index++) {
    const folder = join(cwd, 'src', `${index < items ? 'todo' : 'rest'}${Math.floor(index / 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `m${index}.js`), `export const value${index} = oldName(${index});\n`.repeat(10));
  }
  writeFileSync(
    join(cwd, 'work.yaml'),
    JSON.stringify({ items: 'src/todo*/*', step: 'Rename.', output: 'Files.', check: env.CHECK }),
  );
  const exec = (program, ...args) => execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  const git = (...args) =>
    exec('git', '-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0', ...args);
  for (const args of [['init'], ['add', '--all'], ['commit', '--quiet', '--message', 'Start']]) git(...args);
  const seconds = (...command) => {
    const began = performance.now();
    exec(...command);
    const took = (performance.now() - began) / 1000;
    const edited = git('grep', '-lw', 'newName').trim().split('\n').length;
    if (edited !== items) throw new Error(`${command.join(' ')} edited ${edited} of ${items} files`);
    git('reset', '--quiet', '--hard');
    return took;
  };
  return {
    waybill: () => seconds(process.execPath, cli, 'run', 'work.yaml'),
    plain: () => seconds('sh', join(root, 'plain.sh')),
  };
}

/** The median of each side, over alternating rounds. */
function compare(first, second) {
  const rounds = Array.from({ length: ROUNDS }, () => [first(), second()]);
  return [0, 1].map((side) => median(rounds.map((round) => round[side])));
}

const show = (what, [ours, theirs], target) =>
  console.log(
    `${what}: ${ours.toFixed(1)} s / ${theirs.toFixed(1)} s = ${(ours / theirs).toFixed(2)}x (target: ${target})`,
  );
try {
  const small = repository(5000, 1000);
  const [waybill, plain] = compare(small.waybill, small.plain);
  show('1,000 items in 5,000 files, Waybill / shell script', [waybill, plain], 'at most 1.2x');
  // 5,000 files can't hold 10,000 items, so the larger job has a larger repository as well.
  show('10,000 items in 10,000 files / 1,000 in 5,000', [repository(10_000, 10_000).waybill(), waybill], 'about 10x');
} finally {
  rmSync(root, { recursive: true, force: true });
}
