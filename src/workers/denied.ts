// What Claude Code's `Read` deny rules keep from a worker of any kind.
import { type Dirent, existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { WorkOrder } from '../core/worker.js';
import { deniedBy, type ReadRules, readRules } from '../evidence/read-rules.js';
import type { Environment } from '../system/home.js';
import { isInside, realPath } from '../system/project.js';

/** A rule about these spares a model's context, and hiding them would break every command. */
const NOT_SEARCHED = /^(\.git|node_modules|\.venv)$/;

/** The rules of the user's project, for its own files and for their copies in the worker's tree. */
export function readRulesOf({ cwd, root = cwd, project = root }: WorkOrder, env: Environment): ReadRules[] {
  const [tree, own] = [realPath(root), realPath(project)];
  const folder = relative(tree, realPath(cwd));
  const session = env.CLAUDE_PROJECT_DIR && realPath(env.CLAUDE_PROJECT_DIR);
  const starts = [join(own, folder), ...(session && isInside(own, own, session) ? [session] : [])];
  const rules = readRules(own, starts, env);
  const copied = rules
    .filter(({ from }) => isInside(own, own, from))
    .map(({ from, patterns }) => ({ from: join(tree, relative(own, from)), patterns }));
  // A machine that serves a queue has no project, and finds the shared settings in the tree.
  const all = [...rules, ...copied, ...readRules(tree, [join(tree, folder)], env)];
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}

/**
 * The files and folders that the rules deny, for a host that takes paths and no patterns. Both trees are searched.
 * Elsewhere only the folder that a rule starts from is.
 */
export function deniedPaths(rules: readonly ReadRules[], { cwd, root = cwd, project = root }: WorkOrder): string[] {
  if (rules.length === 0) return [];
  const denies = deniedBy(rules);
  const found = new Set<string>();
  const search = (folder: string, deep: boolean): void => {
    for (const entry of entriesOf(folder).filter(({ name }) => !NOT_SEARCHED.test(name))) {
      const path = join(folder, entry.name);
      if (denies(entry.isDirectory() ? `${path}/` : path)) found.add(realPath(path));
      else if (deep && entry.isDirectory()) search(path, true);
    }
  };
  for (const tree of new Set([root, project].map(realPath))) search(tree, true);
  for (const { from } of rules) search(from, false);
  return [...found].filter(existsSync);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    // What Waybill can't list, its worker can't either.
    return [];
  }
}
