// `waybill verify CONTRACT`: the work is done already, so the state before it is a copy of the base commit.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { readContract } from '../core/contract/read.js';
import { type CheckRun, passed } from '../core/verdict/evidence.js';
import { assessWork } from '../evidence/assess.js';
import { freezeContract } from '../evidence/freeze.js';
import type { Inspected } from '../evidence/inspect.js';
import type { TreeOptions } from '../evidence/snapshot.js';
import { git } from '../system/git.js';
import { isInside, realPath } from '../system/project.js';
import { readText } from '../system/read-text.js';
import { runOnCopy, withCopyOf } from '../tree/guard-before.js';
import type { TreeRequest, Verified } from './verify-tree.js';

export async function verifyContract(
  { cwd, root, base, contract: name, permit = [] }: TreeRequest & { contract: string; root: string },
  given: TreeOptions,
): Promise<Verified> {
  const file = realPath(resolve(cwd, name));
  const written = readContract(readText(name), name);
  const contract = { ...written, permit: [...(written.permit ?? []), ...permit] };
  const own = isInside(root, root, file) ? relative(root, file) : null;
  // A contract that git tracks can be part of the change, and must not be what excuses it.
  const isTracked = own && (await git(['ls-files', '--', `:(literal)${own}`], { ...given, cwd: root }));
  const home = mkdtempSync(join(given.env.TMPDIR ?? tmpdir(), 'waybill-verify-'));
  const options = { ...given, env: { ...given.env, WAYBILL_HOME: home } };
  try {
    return await withCopyOf({ root }, base, options, async (copy, inCopy) => {
      // What the items are, and what the check's scripts say, is for the base to tell.
      const from = join(copy, relative(root, realPath(cwd)));
      const freezing = { ...options, allow: null, ownFiles: [] };
      const listed = await freezeContract(contract, { ...freezing, from, root: copy }).catch(() =>
        freezeContract(contract, { ...freezing, from: cwd, root }),
      );
      const files = [...listed.protection.files, ...(isTracked ? [own] : [])];
      const frozen = {
        ...listed,
        root,
        head: null,
        snapshot: base,
        protection: { ...listed.protection, files, pinned: {} },
      };

      const amend = async (inspection: Inspected): Promise<string[]> => {
        const { check, guard } = inspection;
        if (own && !isTracked) inspection.violations = inspection.violations.filter(({ path }) => path !== own);
        if (check && passed(check)) {
          const before = await runOnCopy(frozen, check.command, copy, inCopy);
          if (passed(before)) inspection.doubts.push('the check passes without the change too, so it proves nothing');
          if (before.error) inspection.doubts.push(`the check could not be tried on the base: ${before.error}`);
          inspection.testsBefore.check = before.tests;
          const failed = new Set(before.failures.map(({ item }) => item));
          if (before.perItem) inspection.unchanged = inspection.unchanged.filter((item) => failed.has(item));
        }
        if (guard && !guard.error && (!passed(guard) || guard.tests)) {
          const before = await runOnCopy(frozen, guard.command, copy, inCopy);
          inspection.guardWasRed = !passed(before) && !before.error;
          inspection.testsBefore.guard = before.tests;
        }
        return [];
      };
      const tryBefore = (command: string): Promise<CheckRun> => runOnCopy(frozen, command, copy, inCopy);
      const turn = { ending: { kind: 'whole' }, answer: 'done', toolLog: null, items: [] } as const;
      const setting = { root, base, shared: false, checked: frozen.items, checkedAnswer: '', amend, tryBefore };
      const { judgement, inspection } = await assessWork(frozen, turn, setting, options);
      const { verdict, reason, weakened = [], problems } = judgement;
      return {
        verdict,
        reason,
        base,
        weakened,
        unsure: [],
        problems: problems.filter(({ weakening }) => !weakening),
        notes: judgement.notes.filter(
          (note) => !/^(if that is meant|the change has|not inspected|it changed)/.test(note),
        ),
        uncovered: inspection.uncovered,
        changed: inspection.changed,
      };
    });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
