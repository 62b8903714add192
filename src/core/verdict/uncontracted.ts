import type { CheckRun } from './evidence.js';
import type { Judgement } from './judge.js';
import type { Weakened } from './weakened.js';

/** What Waybill found for itself of edits that had no contract. */
export interface EditEvidence {
  weakened: Weakened[];
  /** Its own runs of what the worker said to pass. */
  claimed: CheckRun[];
  /** The policy's guard. Null when it was not run, or its failure is not the worker's. */
  guard: CheckRun | null;
}

/** Findings are only told, since nothing says what the work was meant to change. A failing run refutes. */
export function withEdits(judgement: Judgement, { weakened, claimed, guard }: EditEvidence): Judgement {
  const runs = [
    ...claimed.map((run) => ({
      run,
      kind: 'check' as const,
      says: `it says that \`${run.command}\` passes, and that`,
    })),
    ...(guard ? [{ run: guard, kind: 'guard' as const, says: `the policy's guard \`${guard.command}\`` }] : []),
  ].filter(({ run }) => run.error === null);
  const problems = runs.flatMap(({ run, says }) =>
    run.failures.map(({ exitCode, output }) => ({
      item: null,
      text: `${says} exits ${exitCode}`,
      ...(output && { output }),
    })),
  );
  const own = runs.filter(({ kind }) => kind === 'check');
  const found = {
    ...judgement,
    weakened: weakened.map((finding) => ({ ...finding, refutes: false })),
    problems: [...problems, ...judgement.problems],
    ran: runs.map(({ run, kind }) => ({ kind, command: run.command, failed: run.failures.length, error: null })),
    falseDone: own.length > 0 ? own.some(({ run }) => run.failures.length > 0) : null,
  };
  if (runs.length === 0 || judgement.verdict === 'blocked' || judgement.verdict === 'incomplete') return found;
  if (problems[0]) return { ...found, verdict: 'refuted', reason: problems[0].text };
  if (judgement.verdict === 'refuted') return found;
  return {
    ...found,
    reason: `${runs.map(({ run }) => `\`${run.command}\``).join(' and ')} passed, and there is no check to prove the work`,
  };
}
