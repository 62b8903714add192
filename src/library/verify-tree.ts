// `waybill verify`: the evidence on a change that Waybill did not hand out.
import { WaybillError } from '../core/errors.js';
import type { Problem } from '../core/verdict/findings.js';
import { summarize, summarizeUnsure, type Weakened } from '../core/verdict/weakened.js';
import type { Weakening } from '../core/verdict/weakening.js';
import type { Verdict } from '../core/vocabulary.js';
import type { TreeOptions } from '../evidence/snapshot.js';
import { isRepository } from '../evidence/snapshot-store.js';
import { inspectChange } from '../inspect/index.js';
import { git } from '../system/git.js';
import { projectRoot } from '../system/project.js';

export interface TreeRequest {
  cwd: string;
  base: string;
  permit?: readonly string[];
}

export interface Verified {
  verdict: Verdict;
  reason: string;
  /** The commit that the working tree was compared with. */
  base: string;
  weakened: Weakened[];
  /** What may be lost, or only rewritten. Under a contract that is a finding, and this is empty. */
  unsure: Weakening[];
  /** What else is wrong: a check that fails, a protected file that changed. */
  problems: Problem[];
  notes: string[];
  uncovered: string[];
  changed: string[];
}

/** The project's root, and the commit that the base names. */
export async function locate(
  { cwd, base }: TreeRequest,
  options: TreeOptions,
): Promise<{ root: string; base: string }> {
  const root = projectRoot(cwd);
  if (!isRepository(root))
    throw new WaybillError(`${root} is in no git repository`, { hint: 'Run it in the project that was changed.' });
  return { root, base: await commitNamed(base, root, options) };
}

/** Judges the working tree against a commit, with no contract. Nothing is recorded, and none of the project's code runs. */
export async function verifyTree(request: TreeRequest, options: TreeOptions): Promise<Verified> {
  const { root, base } = await locate(request, options);
  const { permit } = request;
  const { findings, unsure, uncovered, changed } = await inspectChange(
    { root, from: base, permit, benefitOfDoubt: true },
    options,
  );
  const refuting = findings.filter(({ refutes }) => refutes);
  const rest = { base, weakened: findings, unsure, problems: [], notes: [], uncovered, changed };
  if (refuting.length > 0) return { verdict: 'refuted', reason: `the change has ${summarize(refuting)}`, ...rest };
  return {
    verdict: 'unverified',
    reason: `${unsure.length > 0 ? summarizeUnsure(unsure) : 'inspection found nothing that refutes the change'}, and no check was run`,
    ...rest,
  };
}

async function commitNamed(ref: string, root: string, options: TreeOptions): Promise<string> {
  const args = ['rev-parse', '--quiet', '--verify', '--end-of-options', `${ref}^{commit}`];
  const commit = (await git(args, { ...options, cwd: root, answers: [0, 1] })).trim();
  if (/^[0-9a-f]+$/.test(commit)) return commit;
  throw new WaybillError(`\`${ref}\` names no commit of this repository`, {
    hint:
      ref === 'HEAD'
        ? 'Make a first commit to compare with.'
        : 'Give a branch, a tag or a commit. A shallow clone must fetch it first: in GitHub Actions, set `fetch-depth`.',
  });
}
