// A host keeps the command that `init` gave it for months, while Node is upgraded and its old folder removed.
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { shellQuote } from '../core/text.js';
import { listFolder } from '../system/list-folder.js';

/** Homebrew keeps a link at opt/FORMULA to whichever version is installed. */
const CELLAR = /^(.*)\/Cellar\/([^/]+)\/[^/]+\//;
/** A folder for one version, as nvm, fnm, Volta, mise, asdf, Snap and Nix have. */
const VERSION = /(?<=\/)(?:v?\d+(?:\.\d+)*(?:_\d+)?|[^/]*-v?\d+\.\d+[^/]*)(?=\/)/g;
const NODE_OR_NEXT = '[ -x "$0" ] && exec "$0" "$@"; exec node "$@"';

/**
 * The command that runs one of Waybill's scripts. Node is started directly where its path will last. Otherwise a shell
 * starts it while it is there, and then the one on the PATH. The PATH is no first choice: a project may pin an old Node.
 */
export function nodeCommand(script: string, args: string[], execPath = process.execPath): [string, ...string[]] {
  const linked = execPath.replace(CELLAR, '$1/opt/$2/');
  const node = existsSync(linked) ? linked : execPath;
  if (!isVersioned(node)) return [node, script, ...args];
  return ['/bin/sh', '-c', findsScript(node, script) + NODE_OR_NEXT, node, script, ...args];
}

/** The Node and the script of a command that `nodeCommand` made, or that names them directly. */
export function readNodeCommand(words: readonly string[]): {
  node: string;
  script: string;
  args: string[];
  lasts: boolean;
} {
  const hasShell = words[0] === '/bin/sh' && words[2]?.endsWith(NODE_OR_NEXT) === true;
  const [node = '', script = '', ...args] = words.slice(hasShell ? 3 : 0);
  return { node, script, args, lasts: hasShell || !isVersioned(node) };
}

/** The first path that a command needs and that is gone. */
export function goneFrom(words: readonly string[]): string | undefined {
  const { node } = readNodeCommand(words);
  const needed = [...(words[0] === node ? [node] : []), scriptNow(words)];
  return needed.find((path) => path.startsWith('/') && !existsSync(path));
}

/** The script that a command runs today, which may be under another version of Node. */
export function scriptNow(words: readonly string[]): string {
  const { node, script } = readNodeCommand(words);
  const [before, after] = (words[0] !== node && !existsSync(script) && aroundVersion(node, script)) || [];
  if (before === undefined) return script;
  return (
    listFolder(before)
      .map((version) => version + after)
      .findLast(existsSync) ?? script
  );
}

function isVersioned(node: string): boolean {
  return node.search(VERSION) >= 0;
}

/** The script's path before and after Node's version. nvm, fnm and mise keep global packages in that folder. */
function aroundVersion(node: string, script: string): [string, string] | null {
  const version = [...node.matchAll(VERSION)].at(-1);
  if (!version || !script.startsWith(`${dirname(dirname(node))}/`)) return null;
  return [script.slice(0, version.index), script.slice(version.index + version[0].length)];
}

function findsScript(node: string, script: string): string {
  const anyVersion = aroundVersion(node, script)?.map(shellQuote).join('*');
  if (!anyVersion) return '';
  return `[ -f "$1" ] || for waybill_script in ${anyVersion}; do shift; set -- "$waybill_script" "$@"; done; `;
}
