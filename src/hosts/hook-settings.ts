import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { readJsonSettings, setJson } from '../system/json-settings.js';
import { packageRoot } from '../system/package-root.js';
import { mainCheckout } from '../system/project.js';
import { nodeCommand } from './node-command.js';

export interface HookEntry {
  type: 'command';
  command: string;
  args?: string[];
  [key: string]: unknown;
}

export interface HookGroup {
  matcher?: string;
  hooks: HookEntry[];
}

/** Waybill's hooks by event, in the shape that all three hosts share. */
export type HookGroups = Record<string, HookGroup>;

const LAUNCHER = 'waybill-hook.cjs';

/** Above the most that `checks.timeoutSeconds` can be, since a host lets everything through when a hook times out. */
export const HOOK_TIMEOUT_SECONDS = 3120;

export function hookCommand(host: HostName, event: string): [string, ...string[]] {
  return nodeCommand(join(packageRoot, 'dist', LAUNCHER), [host, event]);
}

/** For a host that runs its hooks through a shell, whose parent is then the host itself. */
export function shellHookCommand(host: HostName, event: string): string {
  return `WAYBILL_HOST_PID=$PPID ${hookCommand(host, event).map(shellQuote).join(' ')}`;
}

export function isOurs(entry: { command?: string; args?: string[] } | null): boolean {
  return [entry?.command, ...(Array.isArray(entry?.args) ? entry.args : [])].some((word) =>
    String(word).includes(LAUNCHER),
  );
}

function groupsIn(text: string, file: string): Record<string, HookGroup[]> {
  const { hooks } = readJsonSettings(text, file) as { hooks?: Record<string, unknown> };
  return Object.fromEntries(
    Object.entries(hooks ?? {}).filter((pair): pair is [string, HookGroup[]] => Array.isArray(pair[1])),
  );
}

function entriesOf(group: HookGroup | null): HookEntry[] {
  return Array.isArray(group?.hooks) ? group.hooks : [];
}

/** Waybill's own entries in a host's settings. */
export function hooksIn(text: string, file: string): { event: string; matcher?: string; entry: HookEntry }[] {
  return Object.entries(groupsIn(text, file)).flatMap(([event, groups]) =>
    groups.flatMap((group) =>
      entriesOf(group)
        .filter(isOurs)
        .map((entry) => ({ event, matcher: group.matcher, entry })),
    ),
  );
}

/** Groups by event, as `hooksIn` would give them once installed. */
export function entriesIn(groups: readonly [string, HookGroup][]): ReturnType<typeof hooksIn> {
  return groups.flatMap(([event, { matcher, hooks }]) => hooks.map((entry) => ({ event, matcher, entry })));
}

/** The settings with Waybill's hooks replaced by `wanted`. Everything else stays as it was, comments included. */
export function withHooks(original: string, file: string, wanted: readonly [string, HookGroup][]): string {
  const present = hooksIn(original, file);
  const sorted = (list: unknown[]): string =>
    list
      .map((each) => JSON.stringify(each))
      .sort()
      .join();
  if (sorted(present) === sorted(entriesIn(wanted))) return original;

  let text = original;
  for (const [event, groups] of Object.entries(groupsIn(original, file))) {
    for (const [index, group] of [...groups.entries()].reverse()) {
      const ours = [...entriesOf(group).entries()].filter(([, entry]) => isOurs(entry)).reverse();
      if (ours.length === 0) continue;
      const paths = ours.length === group.hooks.length ? [[index]] : ours.map(([place]) => [index, 'hooks', place]);
      for (const path of paths) text = setJson(text, file, ['hooks', event, ...path], undefined);
    }
  }
  for (const [event, group] of wanted) text = setJson(text, file, ['hooks', event, -1], group);
  return text;
}

/** Claude Code and Codex take a worktree's hooks from the main checkout, if the repository has one. */
export function hooksRoot(root: string): string {
  const main = mainCheckout(root);
  return existsSync(join(main, '.git')) ? main : root;
}
