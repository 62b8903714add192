import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join, posix, relative } from 'node:path';
import picomatch from 'picomatch';
import { commaList } from '../core/contract/comma-list.js';
import type { Contract } from '../core/contract/schema.js';
import { ofEveryHost } from '../core/hosts.js';
import { COMMAND_KEYS } from '../core/verdict/evidence.js';
import { claudeConfigFolder } from '../system/claude-settings.js';
import { waybillHome } from '../system/home.js';
import { listFolder } from '../system/list-folder.js';
import { isInside } from '../system/project.js';
import { manifestScripts, scriptsOf } from './check-scripts.js';
import type { TreeOptions } from './snapshot.js';
import { commonGitFolder, isRepository } from './snapshot-store.js';

/** What no worker may change, whatever its contract says. */
export interface Protection {
  /** From the project's root: the contract, the policy and the scripts that the checks run. */
  files: string[];
  /** Manifest entries that the checks run, by the manifest's path from the root. */
  entries: Record<string, Record<string, string | null>>;
  /** Hashes, by absolute path, of what a snapshot can't see: files that git ignores, or that lie outside the tree. */
  pinned: Record<string, string | null>;
}

const SETTINGS = ofEveryHost('settings');
const ALWAYS = [
  '**/waybill.yaml',
  '.husky/**',
  '.githooks/**',
  ...ofEveryHost('scripts').map((folder) => `${folder}/**`),
  ...SETTINGS.map((path) => `**/${path}`),
];

/** `ownFiles` are the absolute paths of the policy and the contract. */
export function protectionOf(
  contract: Contract,
  root: string,
  cwd: string,
  ownFiles: string[],
  { env }: TreeOptions,
): Protection {
  const scripts = scriptsOf(
    COMMAND_KEYS.flatMap((key) => contract[key] ?? []),
    cwd,
  );
  const files = [...ownFiles, ...scripts.files].filter((path) => isInside(root, root, path));
  const gitHooks = isRepository(root) ? join(commonGitFolder(root), 'hooks') : [];
  const pinned = [
    ...new Set([...ownFiles, ...files]),
    ...SETTINGS.map((path) => join(root, path)),
    join(claudeConfigFolder(env), 'settings.json'),
    join(waybillHome(env), 'policy.yaml'),
  ].concat(gitHooks);
  return {
    files: files.map((path) => relative(root, path)),
    entries: Object.fromEntries(
      Object.entries(scripts.entries).flatMap(([manifest, used]) =>
        isInside(root, root, manifest) ? [[relative(root, manifest), used]] : [],
      ),
    ),
    pinned: Object.fromEntries(pinned.map((path) => [path, hashOf(path)])),
  };
}

/** Tests paths from the root against globs that start from `cwd`. A folder's name covers what is in it. */
export function globMatcher(globs: readonly string[], root: string, cwd: string): (path: string) => boolean {
  // A comma may part two globs, or be part of a name.
  const names = [...new Set(globs.flatMap((glob) => [glob, ...commaList(glob)]))].map((glob) =>
    posix
      .normalize(glob.startsWith('/') ? relative(join(root, cwd), glob) || '.' : glob)
      .replace(/\/$/, '')
      .normalize(),
  );
  const [excluded, included] = [
    names.filter((name) => name.startsWith('!')),
    names.filter((name) => !name.startsWith('!')),
  ];
  const prefix = cwd.normalize().replace(/[()[\]{}*?!+@|]/g, '\\$&');
  const fromRoot = (name: string): string[] => [posix.join(prefix, name), posix.join(prefix, name, '**')];
  const matches = picomatch(included.flatMap(fromRoot), {
    dot: true,
    ignore: excluded.flatMap((name) => fromRoot(name.slice(1))),
  });
  const literal = new Set(included.map((name) => posix.join(cwd.normalize(), name)));
  return (path) => literal.has(path.normalize()) || matches(path.normalize());
}

export function protectedMatcher(
  contract: Contract,
  protection: Protection,
  root: string,
  cwd: string,
): (path: string) => boolean {
  const always = picomatch(ALWAYS, { dot: true });
  const declared = globMatcher(contract.protect ?? [], root, cwd);
  return (path) => protection.files.includes(path) || always(path) || declared(path);
}

/** Whether a changed manifest, in the tree at `root`, now defines a check otherwise. */
export function entryChanged(protection: Protection, root: string, path: string): boolean {
  if (!Object.hasOwn(protection.entries, path)) return false;
  const scripts = manifestScripts(join(root, path));
  return Object.entries(protection.entries[path] ?? {}).some(([name, text]) => (scripts[name] ?? null) !== text);
}

export function changedPins(protection: Protection): string[] {
  return Object.entries(protection.pinned).flatMap(([path, hash]) => (hashOf(path) === hash ? [] : [path]));
}

/** The same protection, pinned to the files as they are now. */
export function pinnedNow(protection: Protection): Protection {
  return {
    ...protection,
    pinned: Object.fromEntries(Object.keys(protection.pinned).map((path) => [path, hashOf(path)])),
  };
}

function hashOf(path: string): string | null {
  try {
    const content = readFileSync(path);
    return sha256(/\/settings(\.local)?\.json$/.test(path) ? withoutApprovals(content.toString()) : content);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EISDIR') return null;
    return sha256(
      listFolder(path)
        .map((file) => `${file}:${hashOf(file)}`)
        .join(),
    );
  }
}

/** The host itself writes these while work runs, each time the user approves a command or picks a model. */
function withoutApprovals(text: string): string {
  try {
    const { permissions: { allow: _approved, ...permissions } = {}, model: _picked, ...rest } = JSON.parse(text);
    return JSON.stringify([rest, permissions]);
  } catch {
    return text;
  }
}

function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}
