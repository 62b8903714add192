import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openDispatch } from '../../src/dispatch/lifecycle.js';
import { briefs } from '../../src/ledger/dispatches.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { applyPatch } from '../../src/run/apply.js';
import { runs } from '../../src/run/state.js';
import { keepOriginals } from '../../src/run/tree/patch.js';
import { markApplied } from '../../src/tree/journal.js';
import { undoDispatch } from '../../src/tree/undo.js';
import { scratch } from '../support/scratch.js';
import { treeAt } from '../support/tree.js';

export const ID = 'd000000001';
export const lines = (changes = {}) =>
  Array.from({ length: 12 }, (_, at) => `${changes[at] ?? `line ${at}`}\n`).join('');

/** A repository that the script `start` fills, and a kept run whose patch is what the script `work` does in a clone. */
export async function patched(start, work) {
  const box = scratch({ git: true });
  const sh = async (script, cwd = box.project) => {
    const { code, stderr } = await box.exec(['sh', '-ec', script], { cwd, env: { LINES_12: lines() } });
    if (code !== 0) throw new Error(stderr);
  };
  const folder = join(box.state, 'runs', ID);
  const [patch, clone] = [join(folder, 'result.patch'), join(box.root, 'clone')];
  fs.mkdirSync(folder, { recursive: true });
  await sh(`text() { for each; do printf %s "$LINES_12" > "$each"; done; }; ${start}
    git add --all; git commit --quiet --allow-empty --message Files; git clone --quiet . '${clone}'`);
  await sh(`${work}\ngit add --all --force; git diff --cached --binary --full-index --no-renames > '${patch}'`, clone);
  await keepOriginals({ cwd: clone, env: box.env }, folder);

  const ledger = new Ledger(box.state);
  onTestFinished(() => ledger.close());
  const [head, snapshot] = box.git('rev-parse', 'HEAD', 'HEAD^{tree}').split('\n');
  const row = { id: ID, source: 'run', project: box.project, verdict: 'accepted', reason: 'it passes' };
  openDispatch(ledger, row, 'step: Change it.');
  briefs.update(ledger, ID, { frozen: { contract: { step: 'Change it.' }, head, protection: { files: [] } } });
  runs.insert(ledger, { dispatchId: ID, plan: { snapshot }, outcome: { applied: false, patch } });
  const told = [];
  const context = { ledger, env: box.env, tellUser: (line) => told.push(line) };
  const record = () => markApplied(ledger, ID, true);
  return Object.assign(box, {
    sh,
    patch,
    context,
    told,
    record,
    tree: () => treeAt(box.project),
    wanted: () => treeAt(clone),
    isApplied: () => ledger.get("SELECT outcome ->> 'applied' AS applied FROM runs").applied === 1,
    outcome: () => runs.get(ledger, ID).outcome,
    apply: () => applyPatch(context, { dispatchId: ID, root: box.project, patch, record }),
    undo: () => undoDispatch(context, ID),
  });
}

const WRITES = 'open writeFile fsync fchmod fchown chmod chown symlink link rename unlink rm rmdir mkdir'.split(' ');

/**
 * Runs `work` with its write number `at`, or its first write to a path that matches `at`, failing, half done if it has bytes. After a `kill` no other call reaches the disk
 * either, so the disk is as a dead process leaves it. Returns whether `work` got that far, and its result.
 */
export async function withFault({ at, kill, under }, work) {
  const real = { ...fs };
  let writes = 0;
  let depth = 0;
  let struck = false;
  for (const name of [...WRITES, 'lstat']) {
    const call = real[`${name}Sync`];
    fs[`${name}Sync`] = (...args) => {
      const target = args[name === 'symlink' ? 1 : 0];
      const isOurs = typeof target === 'number' || under.some((folder) => String(target).startsWith(folder));
      if (depth > 0 || !isOurs) return call(...args);
      const isWrite = name !== 'lstat' && !(name === 'open' && (args[1] ?? 'r') === 'r');
      const isFault = isWrite && !struck && (at.test?.(target) ?? writes++ === at);
      struck ||= isFault;
      depth++;
      try {
        if (isFault && name === 'writeFile') call(target, args[1].slice(0, args[1].length / 2));
        if (isFault || (kill && struck)) throw Object.assign(new Error('injected'), { code: 'ENOSPC' });
        // What a dead process wrote is on the disk with or without it.
        return name === 'fsync' ? undefined : call(...args);
      } finally {
        depth--;
      }
    };
  }
  fs.fsync = (descriptor, done) => done(fs.fsyncSync(descriptor));
  syncBuiltinESMExports();
  try {
    const result = await work().catch((error) => ({ error }));
    return { struck, result };
  } finally {
    for (const name of [...WRITES, 'lstat']) fs[`${name}Sync`] = real[`${name}Sync`];
    fs.fsync = real.fsync;
    syncBuiltinESMExports();
  }
}
