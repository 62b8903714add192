import { join, relative } from 'node:path';
import type { Violation } from '../core/verdict/evidence.js';
import type { ToolLog } from '../core/worker.js';
import { isInside } from '../system/project.js';
import { touchedBy } from './attribution.js';
import type { Frozen } from './freeze.js';
import { changedPins, entryChanged, globMatcher, protectedMatcher } from './protection.js';

/** Where an attempt worked. */
export interface Workplace {
  /** The project's root, or that of the worktree. */
  root: string;
  /** The snapshot or commit that changes are measured against. Null when there is none. */
  base: string | null;
  /** Others write here too, so a change is the worker's only if its log says so. */
  shared: boolean;
  toolLog: ToolLog | null;
  /** Paths that an earlier attempt at this dispatch had no right to change. They stay the dispatch's to put back. */
  inherited?: readonly string[];
  /** The logs of everyone who has worked in a shared tree since the snapshot. */
  toolLogs?(): Promise<ToolLog[]>;
  /** Paths where an earlier attempt at this dispatch threw away work that was not its own. */
  discarded?: readonly string[];
}

export interface Changes {
  violations: Violation[];
  /** Protected files that someone unknown changed. */
  tampered: string[];
}

/** Sorts the paths that changed since the snapshot by whose they are and whether the contract allows them. */
export function weighChanges(frozen: Frozen, place: Workplace, changed: readonly string[]): Changes {
  const { contract, protection, cwd } = frozen;
  const { root, toolLog, shared, inherited = [] } = place;
  let touched: ((path: string) => boolean) | undefined;
  const inLog = (absolute: string): boolean => {
    touched ??= toolLog ? touchedBy(toolLog, [root, join(root, cwd)]) : () => false;
    return touched(absolute);
  };
  const isOwn = (path: string): boolean => !shared || inherited.includes(path) || inLog(join(root, path));
  const isProtected = protectedMatcher(contract, protection, frozen.root, cwd);
  const inScope = contract.scope && globMatcher(contract.scope, frozen.root, cwd);

  const changes: Changes = { violations: [], tampered: [] };
  for (const path of changed) {
    if (isProtected(path) || entryChanged(protection, root, path)) {
      if (isOwn(path)) changes.violations.push({ path, kind: 'protected' });
      else changes.tampered.push(path);
    } else if (inScope && !inScope(path) && isOwn(path)) {
      changes.violations.push({ path, kind: 'scope' });
    }
  }
  for (const absolute of changedPins(protection)) {
    const path = isInside(frozen.root, frozen.root, absolute) ? relative(frozen.root, absolute) : absolute;
    if (changed.includes(path)) continue;
    const wrote =
      inLog(absolute) || inherited.includes(path) || toolLog?.edits.some((edit) => edit.startsWith(`${absolute}/`));
    if (wrote) changes.violations.push({ path, kind: 'protected' });
    // A worktree has its own copies, so the user's edits to theirs can't sway its check. Git's hooks are common to both.
    else if (shared || absolute.endsWith('/hooks')) changes.tampered.push(path);
  }
  return changes;
}
