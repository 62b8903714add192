import { existsSync, lstatSync, statSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { pathsRead, refusalOf, type Vetting } from '../core/contract/allow.js';
import type { Contract } from '../core/contract/schema.js';
import { WaybillError } from '../core/errors.js';
import { COMMAND_KEYS, type CommandKey } from '../core/verdict/evidence.js';
import type { TestReport } from '../core/verdict/test-report.js';
import { isInside, projectRoot, realPath } from '../system/project.js';
import { listItems, pathOutside } from './items.js';
import { type Privacy, PrivateFiles, privacyOf } from './private-files.js';
import { type Protection, protectedMatcher, protectionOf } from './protection.js';
import { headOf, type TreeOptions } from './snapshot.js';

/** A contract as it stood at dispatch. Every attempt is judged by this, whatever happens to the files it came from. */
export interface Frozen {
  contract: Contract;
  /** The project's real, absolute root. */
  root: string;
  /** Where paths and commands start, from the root. */
  cwd: string;
  /** What is left to do. Empty for a single task. */
  items: string[];
  /** Items that passed their check before the work. */
  alreadyDone: string[];
  /** Items that were files at dispatch, and so must not vanish. */
  fileItems: string[];
  /** The git tree of the project at dispatch. Null until it is taken, and when it can't be. */
  snapshot: string | null;
  /** The commit that was checked out then. What the snapshot has beyond it is someone's uncommitted work. */
  head?: string | null;
  /** What the test runners reported before the work, where they did. */
  tests?: Partial<Record<CommandKey, TestReport>>;
  /** Once it is accepted in a shared tree: the snapshot of that, and the paths that were its own. */
  accepted?: { tree: string; paths: string[] };
  protection: Protection;
  /** The policy's `checks.allow`, when a model wrote the contract. Null when a person did: it runs as written. */
  allow: string[] | null;
  /** The contract's `env`, unless a model named what the policy does not list. */
  variables?: string[];
  /** Links that a glob of `items` matched, and left out. */
  linksLeftOut?: string[];
  /** What a model's commands may not read. Absent where none was frozen. */
  privacy?: Privacy;
  /** False where the policy turns the inspection off. */
  inspects?: boolean;
  /** Why a command is not run. */
  skipped: Partial<Record<CommandKey, string>>;
  /** Null until the guard has been tried on the state before the work. */
  guardWasRed: boolean | null;
}

export interface FreezeOptions extends TreeOptions {
  /** The folder that the contract was given in. */
  from: string;
  /** The project, when that is not the repository around `from`. */
  root?: string;
  allow: string[] | null;
  /** The policy's `checks.env`, which holds a model's contract. */
  allowEnv?: readonly string[];
  inspects?: boolean;
  /** Absolute paths of the policy and the contract file. */
  ownFiles: string[];
}

/** Lists the items and works out what is protected and what may run. Runs nothing. A fault is thrown as `bad-input`. */
export async function freezeContract(contract: Contract, options: FreezeOptions): Promise<Frozen> {
  const { from, allow, root = projectRoot(from) } = options;
  const folder = realPath(resolve(from, contract.cwd ?? '.'));
  const frozen: Frozen = {
    contract,
    root,
    cwd: relative(root, folder),
    items: [],
    alreadyDone: [],
    fileItems: [],
    snapshot: null,
    protection: { files: [], entries: {}, pinned: {} },
    allow,
    inspects: options.inspects,
    skipped: {},
    guardWasRed: null,
  };
  const stray = isInside(root, root, folder)
    ? allow && contract.items && pathOutside(contract.items, folder, root)
    : folder;
  if (stray && !allow)
    throw new WaybillError(`\`cwd\` lies outside the project ${root}`, {
      hint: 'Run it from the project that it changes.',
    });
  if (stray) return { ...skipAll(frozen, `\`${stray}\` lies outside the project`), cwd: '' };
  if (!existsSync(folder) || !statSync(folder).isDirectory()) {
    throw new WaybillError(`\`cwd\` is no folder: ${contract.cwd}`, { hint: `It starts from ${from}.` });
  }

  const own = options.ownFiles.map((file) => relative(root, realPath(file)));
  if (allow) frozen.privacy = { ...(await privacyOf(root, from, options)), own };
  const files = await privateFilesOf(frozen, root, options);
  // Asked before the table is read, since its errors quote it.
  const table = typeof contract.items === 'object' && !Array.isArray(contract.items) ? [contract.items.file] : [];
  const privateTable = await files?.refusal(table, folder);
  if (privateTable) throw new WaybillError(privateTable, { hint: 'Or list the items in the contract.' });
  const isHidden = (path: string): boolean => files?.isDenied(path) ?? false;
  const items = contract.items === undefined ? null : await listItems(contract.items, folder, { ...options, isHidden });
  frozen.items = items?.names ?? [];
  frozen.fileItems = items?.files ?? [];
  if (items?.links.length) frozen.linksLeftOut = items.links;
  frozen.protection = protectionOf(contract, root, folder, options.ownFiles.map(realPath), options);
  const isProtected = protectedMatcher(contract, frozen.protection, root, frozen.cwd);
  const standsFor = (path: string): string[] => (lstatSync(path).isSymbolicLink() ? [path, realPath(path)] : [path]);
  const clash =
    contract.scope?.length !== 0 &&
    frozen.fileItems.find((item) => standsFor(resolve(folder, item)).some((path) => isProtected(relative(root, path))));
  if (clash) {
    const goal = standsFor(resolve(folder, clash))[1];
    const link = goal ? ` a link to \`${relative(root, goal)}\`, which is` : '';
    throw new WaybillError(`the item \`${clash}\` is${link} protected`, {
      hint: 'Take it out of `items` or `protect`, or say `scope: []` if it is only read. Policies, host settings and the scripts that a check runs are always protected.',
    });
  }
  const skipped = refusals(frozen, root);
  for (const key of COMMAND_KEYS) {
    const command = contract[key];
    const refusal =
      command && !skipped[key] && (await files?.refusal(pathsRead(command, vettingOf(frozen, root)), folder));
    if (refusal) skipped[key] = refusal;
  }
  const vetted = { ...frozen, skipped, head: await headOf(root, options) };
  // Without its set-up, a check could fail on good work.
  return withVariables(skipped.setup ? skipAll(vetted, 'its setup may not run') : vetted, options.allowEnv ?? []);
}

/** Grants the contract's `env`. A model's commands are not run at all if it names a variable that the policy does not list. */
export function withVariables(frozen: Frozen, listed: readonly string[]): Frozen {
  const { env: variables } = frozen.contract;
  const unlisted = frozen.allow && variables?.find((name) => !listed.includes(name));
  if (!unlisted) return { ...frozen, variables };
  return skipAll({ ...frozen, variables: undefined }, `the policy's checks.env does not list ${unlisted}`);
}

/** What a model's commands may not read in the tree at `root`. Null for a person's. */
export async function privateFilesOf(frozen: Frozen, root: string, options: TreeOptions): Promise<PrivateFiles | null> {
  if (!frozen.allow) return null;
  const privacy = frozen.privacy ?? (await privacyOf(frozen.root, join(frozen.root, frozen.cwd), options));
  return new PrivateFiles(privacy, frozen.root, root, options);
}

export function vettingOf({ allow, items, cwd, fileItems }: Frozen, root: string): Vetting {
  // The work may have removed an item, and that is for the verdict to say.
  const known = new Set(fileItems.map((item) => item.split('/')[0]));
  return {
    allow: allow ?? [],
    items,
    isInside: (path) => isInside(root, join(root, cwd), path),
    exists: (path) => known.has(path) || existsSync(resolve(root, cwd, path)),
  };
}

/** Why each command that a model wrote may not run in the tree at `root`. Asked again before each run: links can change. */
export function refusals(frozen: Frozen, root: string): Frozen['skipped'] {
  const { contract, allow, items } = frozen;
  if (!allow) return {};
  const vetting = vettingOf(frozen, root);
  const stray = ['.', ...items].find((item) => !vetting.isInside(item));
  const reasons: Frozen['skipped'] = {};
  for (const key of COMMAND_KEYS) {
    const command = contract[key];
    const reason = command && (stray ? `\`${stray}\` lies outside the project` : refusalOf(command, vetting));
    if (reason) reasons[key] = reason;
  }
  return reasons;
}

export function skipAll(frozen: Frozen, why: string): Frozen {
  const skipped = Object.fromEntries(
    COMMAND_KEYS.flatMap((key) => (frozen.contract[key] ? [[key, frozen.skipped[key] ?? why]] : [])),
  );
  return { ...frozen, skipped };
}

/** Whether Waybill's own runs can accept this work. */
export function isCheckable({ contract, skipped }: Frozen): boolean {
  return contract.check !== undefined && Object.keys(skipped).length === 0;
}

/** Why commands are not run, a sentence for each reason. */
export function describeSkipped(skipped: Frozen['skipped']): string[] {
  return [...new Set(Object.values(skipped))].map((why) => {
    const names = COMMAND_KEYS.filter((key) => skipped[key] === why).map((key) => `the ${key}`);
    return `${names.join(' and ')} ${names.length > 1 ? 'are' : 'is'} not run: ${why}`;
  });
}
