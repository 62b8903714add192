import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { describeError, WaybillError } from '../core/errors.js';
import type { Policy } from '../core/policy/policy.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { BUILD } from '../system/build.js';
import { type Environment, waybillHome } from '../system/home.js';
import { ancestorsInProject, mainCheckout } from '../system/project.js';
import { readText } from '../system/read-text.js';
import { cachedPolicies, trustedTexts } from './store.js';

export const PROJECT_POLICY = 'waybill.yaml';

export interface PolicyInForce {
  policy: Policy;
  /** Null for the default. */
  file: string | null;
  /** Where the policy's relative paths start. */
  folder: string;
  /** Why this is not the policy that the user may expect. Always to be shown. */
  notices: string[];
  /** A worktree's own waybill.yaml differs from the one in force. That is usual on a branch, so it is said only once. */
  aside?: string;
}

export interface PolicyRequest {
  cwd: string;
  env?: Environment;
  /** From `--policy`. */
  file?: string;
  /** Go on with a file's last good text instead of throwing, as the hook must. */
  survive?: boolean;
}

/** `--policy` or `WAYBILL_POLICY`, else the project's trusted file, else the user's, else the default. No merging. */
export async function loadPolicy(request: PolicyRequest): Promise<PolicyInForce> {
  const { cwd, env = process.env, survive = false } = request;
  const home = waybillHome(env);
  const notices: string[] = [];
  const inForce = async (file: string | null, text: string): Promise<PolicyInForce> => {
    const cached = cachedPolicies(home).find(
      (entry) => entry.file === file && entry.text === text && entry.build === BUILD,
    );
    const policy = cached?.policy ?? (await import('./compile.js')).compilePolicy(home, file, text);
    return { policy, file, folder: file ? dirname(file) : cwd, notices };
  };
  const usersOwn = async (file: string): Promise<PolicyInForce | undefined> => {
    try {
      return await inForce(file, readText(file));
    } catch (error) {
      if (!survive) throw error;
      const good = cachedPolicies(home).find((entry) => entry.file === file);
      notices.push(
        `${describeError(error)}\n  Until it is fixed, ${good ? 'its last good text' : 'the next policy in line'} is in force.`,
      );
      return good && inForce(file, good.text);
    }
  };
  const homeFile = join(home, 'policy.yaml');
  const nextInLine = async (): Promise<PolicyInForce> =>
    (existsSync(homeFile) ? await usersOwn(homeFile) : undefined) ?? inForce(null, '');
  const projects = async (): Promise<PolicyInForce | undefined> => {
    const trusted = trustedTexts(home);
    const place = projectPolicy(cwd, trusted);
    if (!place) return undefined;
    const { file, own, trustedAs } = place;
    const text = trusted[trustedAs];
    if (text === undefined) {
      const other = await nextInLine();
      const instead = `${other.file ?? 'The default policy'} is in force instead, in ${other.policy.mode} mode.`;
      notices.push(`${file} is not trusted. ${instead} Read the file, then run \`waybill trust\`.`);
      return other;
    }
    if (own !== trustedAs && !changeNotice(own, text)) return inForce(own, text);
    // A bare repository has no checkout of its own to hold the file.
    const isBare = own !== trustedAs && !existsSync(join(place.main, '.git'));
    const notice = isBare ? null : changeNotice(trustedAs, text);
    if (notice) notices.push(notice);
    const aside =
      own !== trustedAs && existsSync(own)
        ? `${own} differs from the repository's trusted policy, which is in force. Run \`waybill trust\` to use it in this worktree.`
        : undefined;
    return { ...(await inForce(trustedAs, text)), aside };
  };

  const named = request.file ?? env.WAYBILL_POLICY;
  return (named ? await usersOwn(resolve(cwd, named)) : undefined) ?? (await projects()) ?? nextInLine();
}

/** Where a project's policy is. Outside a linked worktree, the three files are one. */
export interface PolicyPlace {
  /** The one to read or edit from here: this worktree's, else the main checkout's. */
  file: string;
  /** Its place in this worktree, and in the main checkout. */
  own: string;
  shared: string;
  /** The one of those two under which its trusted text is kept, or would be. */
  trustedAs: string;
  /** The root of the main checkout. */
  main: string;
}

/** The nearest `waybill.yaml`, or the place of a trusted one that has gone. A repository's worktrees share it. */
export function projectPolicy(cwd: string, trusted: Record<string, string>): PolicyPlace | undefined {
  const folders = ancestorsInProject(realpathSync.native(cwd));
  const root = folders.at(-1) ?? cwd;
  const main = mainCheckout(root);
  for (const folder of folders) {
    const [own, shared] = [join(folder, PROJECT_POLICY), join(main, relative(root, folder), PROJECT_POLICY)];
    if (![own, shared].some((file) => file in trusted || existsSync(file))) continue;
    // Trust in one worktree's own text ends once its file is gone, or is the repository's again.
    const standsAlone =
      own in trusted &&
      (!(shared in trusted) || (existsSync(own) && changeNotice(own, trusted[shared] ?? '') !== null));
    return { file: existsSync(own) ? own : shared, own, shared, trustedAs: standsAlone ? own : shared, main };
  }
  return undefined;
}

export function projectPolicyFile(cwd: string, trusted: Record<string, string>): string | undefined {
  return projectPolicy(cwd, trusted)?.file;
}

function changeNotice(file: string, trusted: string): string | null {
  const kept = 'The text that you last trusted is in force.';
  if (!existsSync(file)) return `${file} is gone. ${kept} Restore it, or run \`waybill trust --forget\`.`;
  try {
    return readText(file) === trusted
      ? null
      : `${file} has changed. ${kept} Run \`waybill trust\` to check and accept the change.`;
  } catch (error) {
    return `${describeError(error)}\n  ${kept}`;
  }
}

/** A worker of the policy by name, or a clear error. */
export function workerNamed({ policy, folder }: PolicyInForce, name: string): NamedWorker {
  const spec = Object.hasOwn(policy.workers, name) ? policy.workers[name] : undefined;
  if (spec) return { name, spec, folder };
  throw new WaybillError(`no worker is named \`${name}\``, {
    hint: `Use one of ${Object.keys(policy.workers).join(', ')}, or define it under \`workers\` in the policy.`,
  });
}
