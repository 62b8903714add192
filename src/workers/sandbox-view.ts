// On Linux the runtime allows all unix sockets or none, and a read-only mount does not stop a connection to one. But a
// socket that is seen through an overlay mount leads nowhere. So a program that may have sockets of its own starts in a
// view of the machine in which every folder but its own is an overlay, whenever and wherever another socket is bound.
import {
  accessSync,
  constants,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

/** The sandbox inside replaces the first two, and the third is the kernel's. */
const KERNEL_FOLDERS = ['/dev', '/proc', '/sys'];
/** No socket can be bound on these, and an overlay can't be laid over some of them. */
const SOCKETLESS = /^(vfat|msdos|exfat|iso9660|squashfs|erofs|proc|sysfs|cgroup2?|devpts|mqueue|nsfs|rpc_pipefs)$/;
const ENTER = 'mount --all --no-mtab --fstab fstab && exec "$@"';

/**
 * A command that runs `command` in such a view, from the folder `stage`, which must be empty. The paths in `own` are the
 * real ones there, and all else is read-only. Where the system refuses, as before Linux 5.11, it fails and runs nothing.
 */
export function withOwnSockets(
  command: readonly string[],
  own: readonly string[],
  cwd: string,
  stage: string,
): string[] {
  const mounts = mountTypes();
  const aboveMounts = new Set([...mounts.keys()].flatMap(foldersAbove));
  // An overlay with nothing to write to needs two layers, of which neither may hold the other.
  const fstab = [`tmpfs ${escaped(join(stage, 'empty'))} tmpfs defaults`];
  mkdirSync(join(stage, 'empty'));
  const overlayOf = (folder: string): string => {
    const [layer, overlay] = [`layer-${fstab.length}`, join(stage, `overlay-${fstab.length}`)];
    symlinkSync(folder, join(stage, layer));
    mkdirSync(overlay);
    fstab.push(`overlay ${escaped(overlay)} overlay ro,lowerdir=${layer}:empty`);
    return overlay;
  };

  const show = (folder: string, inherited: string): string[] => {
    const type = mounts.get(folder) ?? inherited;
    if (KERNEL_FOLDERS.includes(folder)) return ['--dev-bind', folder, folder];
    if (type === 'autofs' && !aboveMounts.has(folder)) return ['--dir', folder];
    if (!may(folder, constants.X_OK)) return ['--dir', folder];
    if (!aboveMounts.has(folder)) return ['--ro-bind', SOCKETLESS.test(type) ? folder : overlayOf(folder), folder];
    // The kernel lays no overlay over a folder that has mounts below it, so that is put together entry by entry.
    const entries = may(folder, constants.R_OK) ? readdirSync(folder, { withFileTypes: true }) : [];
    return ['--dir', folder].concat(
      entries.flatMap((entry) => {
        const path = join(folder, entry.name);
        if (entry.isSymbolicLink()) return ['--symlink', readlinkSync(path), path];
        if (entry.isDirectory()) return show(path, type);
        return isPlainFile(path) ? ['--ro-bind-try', path, path] : [];
      }),
    );
  };
  const view = [...show('/', ''), ...own.flatMap((path) => ['--bind', path, path])];
  writeFileSync(join(stage, 'fstab'), `${fstab.join('\n')}\n`);
  const user = ['--unshare-user', '--uid', `${process.getuid?.()}`, '--gid', `${process.getgid?.()}`];
  const bubblewrap = ['bwrap', '--die-with-parent', ...user, ...view, '--chdir', cwd, '--', ...command];
  return ['unshare', '--user', '--map-root-user', '--mount', 'sh', '-c', ENTER, 'sh', ...bubblewrap];
}

/** The file system at each mount point. See proc_pid_mountinfo(5). */
function mountTypes(): Map<string, string> {
  const unescaped = (_: string, octal: string): string => String.fromCharCode(Number.parseInt(octal, 8));
  const lines = readFileSync('/proc/self/mountinfo', 'utf8').trim().split('\n');
  return new Map(
    lines.map((line) => {
      const fields = line.split(' ');
      return [(fields[4] ?? '').replace(/\\([0-7]{3})/g, unescaped), fields[fields.indexOf('-') + 1] ?? ''];
    }),
  );
}

function escaped(path: string): string {
  return path.replace(/[ \t\n\\]/g, (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`);
}

function foldersAbove(path: string): string[] {
  return path === '/' ? ['/'] : [dirname(path), ...foldersAbove(dirname(path))];
}

/** A folder's listing won't do: a container's socket is often mounted over a plain file. */
function isPlainFile(path: string): boolean {
  return may(path, constants.R_OK) && (lstatSync(path, { throwIfNoEntry: false })?.isFile() ?? false);
}

function may(path: string, access: number): boolean {
  try {
    accessSync(path, access);
    return true;
  } catch {
    return false;
  }
}
