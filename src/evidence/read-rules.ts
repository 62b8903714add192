// Claude Code's `Read(...)` deny rules, read as its permissions page describes them.
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import ignore from 'ignore';
import { parse } from 'jsonc-parser';
import { WaybillError } from '../core/errors.js';
import { claudeConfigFolder, MANAGED_FOLDER, managedSettings } from '../system/claude-settings.js';
import { type Environment, userHome } from '../system/home.js';
import { isFile } from '../system/is-file.js';
import { mainCheckout, realPath } from '../system/project.js';
import { readIfPresent } from '../system/read-text.js';

/** Patterns in the syntax of .gitignore, and the folder that they start from. */
export interface ReadRules {
  from: string;
  patterns: string[];
}

/** The rules of the managed, user, project and local settings, for a host that was started in any of `folders`. */
export function readRules(
  root: string,
  folders: readonly string[],
  env: Environment,
  managed = MANAGED_FOLDER,
): ReadRules[] {
  const shared = [...managedSettings(managed), join(claudeConfigFolder(env), 'settings.json')];
  const main = mainCheckout(root);
  const ownFiles = (folder: string): string[] =>
    ['settings.json', 'settings.local.json'].map((name) => join(folder, '.claude', name));
  const starts = [...new Set([root, ...folders])];
  const all = starts.flatMap((start) => [
    ...shared.flatMap((file) => rulesIn(file, dirname(file), start, env)),
    ...[...new Set([start, root, main])].flatMap(ownFiles).flatMap((file) => rulesIn(file, start, start, env)),
  ]);
  // What is denied by its place in the main checkout is the same secret in a worktree.
  const moved = all.flatMap(({ from, patterns }) =>
    main !== root && `${from}/`.startsWith(`${main}/`) ? [{ from: join(root, relative(main, from)), patterns }] : [],
  );
  return [...new Map([...all, ...moved].map((rules) => [JSON.stringify(rules), rules])).values()];
}

/** Tests paths from `cwd` that a model names for Waybill to read, each by its own name and by where it leads. */
export function deniedIn(root: string, cwd: string, env: Environment): (path: string) => boolean {
  const denies = deniedBy(readRules(root, [realPath(cwd), env.CLAUDE_PROJECT_DIR ?? root], env));
  return (path) => [resolve(cwd, path), realPath(resolve(cwd, path))].some(denies);
}

export function refuseDenied(paths: readonly string[], root: string, cwd: string, env: Environment): void {
  const denied = paths.find(deniedIn(root, cwd, env));
  if (denied !== undefined) throw new WaybillError(describeDenied(denied));
}

export function describeDenied(path: string): string {
  return `a \`Read\` rule in Claude Code's settings denies \`${path}\`; name a file that a model may read`;
}

/** Tests an absolute path. A folder's ends in a slash. */
export function deniedBy(all: readonly ReadRules[]): (path: string) => boolean {
  const matchers = all.map(({ from, patterns }) => ({
    prefix: join(from, '/'),
    rules: ignore({ allowRelativePaths: true }).add(patterns),
  }));
  return (path) =>
    matchers.some(
      ({ prefix, rules }) => path.startsWith(prefix) && path !== prefix && rules.ignores(path.slice(prefix.length)),
    );
}

/** `/path` starts from `source`, and a relative path from `start`. */
function rulesIn(file: string, source: string, start: string, env: Environment): ReadRules[] {
  const deny: unknown = isFile(file) && parse((readIfPresent(file) ?? '').replace(/^\ufeff/, ''))?.permissions?.deny;
  const paths = (Array.isArray(deny) ? deny : []).flatMap((rule) => {
    const found = /^\s*Read(?:\((.*)\))?\s*$/s.exec(String(rule));
    return found ? [found[1]?.replace(/\\([()])/g, '$1').trim() || '**'] : [];
  });
  const anchored: ReadRules[] = [];
  const relatives: string[] = [];
  for (const path of paths) {
    if (path.startsWith('//')) anchored.push(anchor('/', path.slice(2)));
    else if (path.startsWith('~/')) anchored.push(anchor(userHome(env), path.slice(2)));
    else if (isAbsolute(path)) anchored.push(anchor(source, path.slice(1)));
    else if (path.startsWith('../')) anchored.push(anchor(start, path));
    // In a deny rule, `secrets/**` is a folder of that name at any depth.
    else
      relatives.push(
        path
          .replace(/^(!?)\.\//, '$1')
          .replace(/^[^/!]+\/\*\*$/, '**/$&')
          .replace(/^#/, '\\#'),
      );
  }
  return relatives.length > 0 ? [...anchored, { from: start, patterns: relatives }] : anchored;
}

/** Starts from the last folder that the path spells out, with links followed. */
function anchor(from: string, path: string): ReadRules {
  const [, folder = '', rest = ''] = /^((?:[^*?[\\/]*\/(?=.))*)(.*)$/s.exec(path) ?? [];
  return { from: realPath(resolve(from, `./${folder}`)), patterns: [`/${rest || '**'}`] };
}
