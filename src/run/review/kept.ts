// Which of a run's patches a command means, and which of its files.
import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { WaybillError } from '../../core/errors.js';
import { count, listSome } from '../../core/text.js';
import type { DispatchVerdict } from '../../core/vocabulary.js';
import { type AttemptRow, attemptsOf } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import type { Ledger } from '../../ledger/ledger.js';
import { shownName } from '../../system/file-names.js';
import { isInside, realPath } from '../../system/project.js';
import { type FilePatch, readPatch } from '../../tree/patch-file.js';
import { findRun, isRunning, type RunRow } from '../state.js';

export interface Choice {
  /** Counts from 1, as `log` shows them. */
  attempt?: number;
  /** Files, folders and globs. One that starts with `!` is left out. None means all. */
  paths?: readonly string[];
  /** Where the paths start, if that is in the project. Otherwise they start from its root. */
  cwd?: string;
}

export interface Kept {
  run: RunRow;
  dispatchId: string;
  project: string;
  patch: string;
  /** The attempt that made it. Null for the run's result. */
  row: AttemptRow | null;
  /** The verdict on the work in this patch, and why. */
  verdict: DispatchVerdict | null;
  why: string | null;
  /** What it changes that its contract forbade. */
  violations: string[];
  files: FilePatch[];
  /** Those of them that were asked for. */
  chosen: FilePatch[];
}

/** A run's result, or its last attempt's patch where nothing stood. */
export function keptPatch(ledger: Ledger, id: string, { attempt, paths = [], cwd }: Choice = {}): Kept {
  const run = findRun(ledger, id);
  const { dispatchId } = run;
  const dispatch = dispatches.get(ledger, dispatchId);
  const rows = attemptsOf(ledger, dispatchId);
  const result = attempt === undefined ? run.outcome?.patch : null;
  const named =
    attempt === undefined ? rows.findLast(({ patch, chunk }) => patch && chunk === null) : rows[attempt - 1];
  const row = result ? null : (named ?? null);
  const patch = result ?? row?.patch;
  if (!patch) throw noPatch(run, rows, attempt);
  if (!existsSync(patch)) throw new WaybillError(`${patch} is gone`, { code: 'blocked' });

  const project = dispatch?.project ?? '';
  const files = readPatch(patch);
  const from = cwd && isInside(project, project, cwd) ? realPath(cwd) : project;
  return {
    run,
    dispatchId,
    project,
    patch,
    row,
    verdict: (row ?? dispatch)?.verdict ?? null,
    why: (row ? row.judgement : dispatch)?.reason ?? null,
    violations: row?.judgement?.violations ?? [],
    files,
    chosen: choose(files, paths, { dispatchId, project, from }),
  };
}

/** For what goes on to use the project. */
export function usablePatch(ledger: Ledger, id: string, choice: Choice): Kept {
  const run = findRun(ledger, id);
  if (isRunning(run)) throw new WaybillError(`dispatch ${run.dispatchId} is still running`, { code: 'blocked' });
  const kept = keptPatch(ledger, id, choice);
  if (!existsSync(kept.project)) throw new WaybillError(`${kept.project} is gone`, { code: 'blocked' });
  return kept;
}

function noPatch(run: RunRow, rows: readonly AttemptRow[], attempt: number | undefined): WaybillError {
  const { dispatchId, resumable } = run;
  const kept = rows.flatMap((each, index) => (each.patch ? [String(index + 1)] : []));
  const others =
    kept.length > 0
      ? `Name one of its ${count(rows.length, 'attempt')} that has one: --attempt ${listSome(kept, 10)}.`
      : 'No attempt changed a file.';
  const resume = resumable && !isRunning(run) ? ` \`waybill run --resume ${dispatchId}\` finishes it.` : '';
  const which = attempt === undefined ? '' : `attempt ${attempt} of `;
  return new WaybillError(`${which}dispatch ${dispatchId} has no patch`, { hint: others + resume });
}

interface Place {
  dispatchId: string;
  project: string;
  from: string;
}

/** A path that matches nothing is refused: it is more likely misspelt than meant. */
function choose(files: FilePatch[], paths: readonly string[], place: Place): FilePatch[] {
  if (paths.length === 0) return files;
  const origin = place.from === place.project ? '' : ` Paths start from ${place.from}.`;
  const hint = `\`waybill diff ${place.dispatchId} --stat\` lists its files.${origin}`;
  const known = new Map(files.map((file) => [shownName(file.path), file]));
  const wanted: FilePatch[][] = [];
  const unwanted: FilePatch[][] = [];
  for (const given of paths) {
    const path = known.has(fromRoot(given, place)) ? given : given.replace(/^:?!/, '');
    // An empty word is a script's unset variable, and must not mean every file.
    const found = path === '' ? [] : matching(known, fromRoot(path, place));
    if (found.length === 0) throw new WaybillError(`the patch changes nothing at \`${path}\``, { hint });
    (path === given ? wanted : unwanted).push(found);
  }
  const taken = new Set(wanted.length > 0 ? wanted.flat() : files);
  for (const file of unwanted.flat()) taken.delete(file);
  if (taken.size === 0) throw new WaybillError('those paths leave no file of the patch', { hint });
  return files.filter((file) => taken.has(file));
}

/** The last part of a path may be a link that the patch changes, so that is not followed. */
function fromRoot(path: string, { project, from }: Place): string {
  const direct = relative(project, resolve(from, path));
  if (!isAbsolute(path) || !direct.startsWith('..')) return direct;
  return realPath(path) === project ? '' : relative(project, join(realPath(dirname(path)), basename(path)));
}

/** A name comes before a glob, since `[id].tsx` is both. As in git, `*` matches slashes too. */
function matching(known: ReadonlyMap<string, FilePatch>, pattern: string): FilePatch[] {
  const where = (test: (name: string) => boolean): FilePatch[] =>
    [...known].filter(([name]) => test(name)).map(([, file]) => file);
  const named = where((name) => pattern === '' || name === pattern || name.startsWith(`${pattern}/`));
  if (named.length > 0) return named;
  const isMatch = picomatch(pattern, { bash: true, dot: true, nonegate: true });
  return where((name) => isMatch(name));
}
