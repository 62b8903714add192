// Git as the user runs it: their identity, their signing key and their branches.
import { WaybillError } from '../../core/errors.js';
import { isRepository } from '../../evidence/snapshot-store.js';
import { entriesOf, type GitOptions, git, gitExitCode } from '../../system/git.js';
import type { Environment } from '../../system/home.js';

/** The other `GIT_` variables can name another repository or index, as they do inside a git hook. */
const GIT_VARIABLES = /^GIT_(AUTHOR_|COMMITTER_|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))/;
const STAND_IN = { NAME: 'Waybill', EMAIL: 'waybill@localhost' };

/** A signing program needs its agent, terminal and display, so this git gets the user's whole environment. */
export function asUser(root: string, env: Environment, signal?: AbortSignal): GitOptions {
  const passed = Object.entries(env).filter(([name]) => !name.startsWith('GIT_') || GIT_VARIABLES.test(name));
  return { cwd: root, env, signal, variables: Object.fromEntries(passed) };
}

/** Throws if a branch is named that can't be made now. For the start of a run, before any worker is paid. */
export async function vetBranch(root: string, env: Environment, name?: string | null): Promise<void> {
  if (typeof name !== 'string') return;
  const user = asUser(root, env);
  await vetBranchName(user, name);
  await refuseTakenName(user, name);
}

export async function vetBranchName(user: GitOptions, name: string): Promise<void> {
  if (!isRepository(user.cwd))
    throw new WaybillError(`${user.cwd} is not a git repository, so it can have no branch`, {
      hint: 'Leave out --branch.',
    });
  const isWellFormed =
    !/^(-|refs\/|HEAD$|@$)|\0/.test(name) &&
    (await gitExitCode(['check-ref-format', `refs/heads/${name}`], { ...user, answers: [0, 1] })) === 0;
  if (!isWellFormed)
    throw new WaybillError(`\`${name}\` is not a name for a branch`, { hint: 'Use one such as rename/format-money.' });
}

export async function refuseTakenName(user: GitOptions, name: string): Promise<void> {
  const listed = await git(['for-each-ref', '--format=%(refname)', 'refs/heads'], user);
  // A branch with no commit yet is not listed, and making it would move HEAD.
  const current = await git(['symbolic-ref', '--quiet', 'HEAD'], { ...user, answers: [0, 1] });
  const names = `${listed}${current}`.split('\n').map((ref) => ref.slice('refs/heads/'.length));
  const taken = names.find((each) => each && (`${each}/`.startsWith(`${name}/`) || name.startsWith(`${each}/`)));
  if (taken === undefined) return;
  const why = taken === name ? 'exists already' : `can't be made beside \`${taken}\``;
  throw new WaybillError(`the branch \`${name}\` ${why}`, { hint: 'Choose another name. Waybill moves no branch.' });
}

export async function tipOf(
  user: GitOptions,
  name: string,
): Promise<{ commit: string; tree: string; message: string } | null> {
  const ref = `refs/heads/${name}`;
  const format = '--format=%(refname)%00%(objectname)%00%(tree)%00%(contents)';
  const [found, commit = '', tree = '', message = ''] = entriesOf(
    await git(['for-each-ref', '--count=1', format, ref], user),
  );
  return found === ref ? { commit, tree, message } : null;
}

interface NewCommit {
  branch: string;
  tree: string;
  parent: string | null;
  message: string;
}

/** Makes the commit and its branch, or throws with no branch made. Runs no hook: one could change what was checked. */
export async function commitAsUser(
  user: GitOptions,
  { branch, tree, parent, message }: NewCommit,
  tellUser: (message: string) => void,
): Promise<string> {
  const variables = { ...user.variables };
  const unknown: string[] = [];
  for (const role of ['AUTHOR', 'COMMITTER']) {
    if ((await gitExitCode(['var', `GIT_${role}_IDENT`], { ...user, answers: [0, 128] })) === 0) continue;
    for (const [key, value] of Object.entries(STAND_IN)) variables[`GIT_${role}_${key}`] = value;
    unknown.push(role.toLowerCase());
  }
  // `commit-tree` does not read this setting by itself.
  const signs = (await git(['config', '--type=bool', '--default=false', 'commit.gpgSign'], user)).trim() === 'true';
  const args = ['commit-tree', ...(signs ? ['--gpg-sign'] : []), ...(parent ? ['-p', parent] : []), tree];
  const commit = (await git(args, { ...user, variables, input: message })).trim();
  // With an empty old value, git refuses a branch that appeared meanwhile. A stop now could leave it made and unsaid.
  const create = ['update-ref', '--no-deref', '-m', 'waybill: created', `refs/heads/${branch}`, commit, ''];
  await git(create, { ...user, variables, signal: undefined });
  if (unknown.length > 0)
    tellUser(`git has no user.name and user.email here, so the commit's ${unknown[0]} is ${STAND_IN.NAME}.`);
  return commit;
}
