import { join } from 'node:path';
import type { WorkerSpec } from '../core/worker-spec.js';
import { packageRoot } from '../system/package-root.js';

/** A sandboxed program may read anything that is not hidden. */
export interface Confinement {
  /** Folders that it may write, besides a temporary one of its own. */
  write: readonly string[];
  /** Files inside those that it may not. */
  keep?: readonly string[];
  /** Files and folders that it may not read. */
  hide?: readonly string[];
  /** Hosts that it may reach, as `name` or `name:port`. */
  hosts?: readonly string[];
  /** It may use unix sockets in the folders that it may write. No program outside may have one there. */
  ownSockets?: boolean;
}

/** Opens the line on stderr with which the launcher exits 126, having run nothing. */
export const SANDBOX_FAULT = 'the sandbox could not start';

/**
 * A command that runs `command` inside the sandbox, with the same folder, input, output and exit code.
 * If the sandbox can't start it exits 126, as a shell does for a program that it can't run.
 */
export function sandboxed(command: readonly string[], confinement: Confinement): string[] {
  return [process.execPath, join(packageRoot, 'dist/sandbox.js'), JSON.stringify(confinement), ...command];
}

/** The wrapper for checks of this worker's work in the tree at `root`. It changes nothing for a worker with no sandbox. */
export function checkWrapper(spec: WorkerSpec, root: string): (command: readonly string[]) => string[] {
  if (spec.kind === 'api' || !spec.sandbox) return (command) => [...command];
  return (command) =>
    sandboxed(command, { write: [root], keep: [join(root, '.git')], hosts: spec.network ?? [], ownSockets: true });
}
