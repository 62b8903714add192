// Workers leave backups and one-off scripts behind, which nobody wants applied.
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { COMMAND_KEYS } from '../core/verdict/evidence.js';
import type { Frozen } from '../evidence/freeze.js';
import { bytesOf } from '../system/file-names.js';
import { type Change, isAdded, isDeleted } from '../system/tree-diff.js';

/** The last is what GNU-style `sed -i -e` leaves on macOS. */
const BACKUP = /(\.(bak\d*|backup|orig|old|rej|tmp|temp|sw[op])|~|\.\w+-e)$/i;
const BY_PRODUCT =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|node_modules)\/|(^|\/)(\.DS_Store|nohup\.out|\.coverage)$|^[^/]+\.(log|patch|diff)$/;
const OUTPUT = /\.(out|c?prof|pprof|cover|lcov)$/;
/** What a worker tells itself, or saves from a command. */
const JOTTING =
  /(^|[_.-])(notes?|out(put)?|results?|summary|scratch|todo|plan|report|log|te?mp|errors?)\d*\.(txt|md|json|xml)$/i;
const SCRIPT = /\.(py|sh|bash|[cm]?[jt]s|pl|rb|sed|awk)$/;
const ONE_OFF =
  /^_?(fix|patch|rename|replace|apply|update|edit|convert|codemod|refactor|script|te?mp|scratch|debug|repro(duce)?)\d*([_.-]|(?=[A-Z]))|^(add|insert|remove|strip|move|migrate|transform|modify|verify)[_-]/;
/** Tools find these by their names. */
const FOUND_BY_NAME = /[._](test|spec|config)\.|^(\.|test_|(conftest|setup|noxfile|tasks|manage|index|main|__\w+__)\.)/;
const LARGEST_READ = 1e6;

/** The new files among `changes` that look like scratch work, and that neither the task nor the rest of the work names. */
export function straysAmong(changes: readonly Change[], frozen: Frozen, task: string, root: string): Change[] {
  const { contract, items } = frozen;
  const suspects = changes.filter((change) => isAdded(change) && looksStray(change.path, frozen, root));
  if (suspects.length === 0) return [];
  const commands = COMMAND_KEYS.map((key) => contract[key] ?? '');
  const asked = [task, ...commands, ...(contract.scope ?? []), ...items].join('\n');
  const others = changes.filter((change) => !suspects.includes(change));
  const texts = others.map(({ path }) => textOf(join(root, path)));
  const removed = new Set(others.filter(isDeleted).map(({ path }) => posix.parse(path).name));
  return suspects.filter(({ path }) => {
    const { base, name } = posix.parse(path);
    const ending = BACKUP.exec(path)?.[0];
    if (asked.includes(base) || (ending && ending !== '~' && asked.includes(ending))) return false;
    if (ending || BY_PRODUCT.test(path)) return true;
    if (JOTTING.test(base) && asked.toLowerCase().includes(name.toLowerCase().replace(/[_-]/g, ' '))) return false;
    const isImported = (text: string): boolean =>
      [base, `/${name}'`, `/${name}"`, `import ${name}`, `${name} import`].some((form) => text.includes(form));
    return !removed.has(name) && !texts.some(isImported);
  });
}

/** Any other file is suspect only where a worker stands, since `src/update.js` may well be the work. */
function looksStray(path: string, { cwd, fileItems }: Frozen, root: string): boolean {
  if (BACKUP.test(path) || BY_PRODUCT.test(path)) return true;
  const { dir, base, ext } = posix.parse(path);
  if (dir !== '' && dir !== cwd) return false;
  if (OUTPUT.test(base) || JOTTING.test(base)) return true;
  if (!SCRIPT.test(base) || FOUND_BY_NAME.test(base)) return false;
  const isOfItsKind = (name: string): boolean =>
    name !== base && name.endsWith(ext) && !FOUND_BY_NAME.test(name) && !ONE_OFF.test(name);
  // Work on given files seldom calls for a folder's first script in another language, whatever its name.
  const isForeign = fileItems.length > 0 && !/[jt]s$/.test(ext) && !fileItems.some((item) => item.endsWith(ext));
  return ONE_OFF.test(base) || (isForeign && !readdirSync(bytesOf(join(root, dir))).some(isOfItsKind));
}

function textOf(file: string): string {
  const stat = lstatSync(bytesOf(file), { throwIfNoEntry: false });
  return stat?.isFile() && stat.size <= LARGEST_READ ? readFileSync(bytesOf(file), 'utf8') : '';
}
