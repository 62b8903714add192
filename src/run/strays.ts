// Workers leave backups and one-off scripts behind, which nobody wants applied.
import { lstatSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { COMMAND_KEYS } from '../core/verdict/evidence.js';
import type { Frozen } from '../evidence/freeze.js';
import { bytesOf } from '../system/file-names.js';
import type { Change } from '../system/tree-diff.js';

/** The last is what GNU-style `sed -i -e` leaves on macOS. */
const BACKUP = /(\.(bak\d*|backup|orig|old|rej|tmp|temp|sw[op])|~|\.\w+-e)$/i;
const BY_PRODUCT =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|node_modules)\/|(^|\/)(\.DS_Store|nohup\.out|\.coverage)$|^[^/]+\.(log|patch|diff)$/;
const SCRIPT = /\.(py|sh|bash|[cm]?[jt]s|pl|rb|sed|awk)$/;
const ONE_OFF =
  /^_?(fix|patch|rename|replace|apply|update|edit|convert|codemod|refactor|script|te?mp|scratch|debug|repro(duce)?)\d*([_.-]|(?=[A-Z]))/;
const LARGEST_READ = 1e6;

/** The new files among `changes` that look like scratch work, and that neither the task nor the rest of the work names. */
export function straysAmong(changes: readonly Change[], frozen: Frozen, task: string, root: string): Change[] {
  const { contract, cwd, items } = frozen;
  const suspects = changes.filter(({ path, before }) => before.startsWith('000000') && looksStray(path, cwd));
  if (suspects.length === 0) return [];
  const commands = COMMAND_KEYS.map((key) => contract[key] ?? '');
  const asked = [task, ...commands, ...(contract.scope ?? []), ...items].join('\n');
  const others = changes.filter((change) => !suspects.includes(change));
  const texts = others.map(({ path }) => textOf(join(root, path)));
  const removed = new Set(
    others.flatMap(({ path, after }) => (after.startsWith('000000') ? [posix.parse(path).name] : [])),
  );
  return suspects.filter(({ path }) => {
    const { base, name } = posix.parse(path);
    const ending = BACKUP.exec(path)?.[0];
    if (asked.includes(base) || (ending && ending !== '~' && asked.includes(ending))) return false;
    if (ending || !SCRIPT.test(path)) return true;
    const isImported = (text: string): boolean =>
      [base, `/${name}'`, `/${name}"`, `import ${name}`, `${name} import`].some((form) => text.includes(form));
    return !removed.has(name) && !texts.some(isImported);
  });
}

/** A script is suspect only where a worker stands, since `src/update.js` may well be the work. */
function looksStray(path: string, cwd: string): boolean {
  if (BACKUP.test(path) || BY_PRODUCT.test(path)) return true;
  const { dir, base } = posix.parse(path);
  return (
    (dir === '' || dir === cwd) && SCRIPT.test(base) && ONE_OFF.test(base) && !/[._](test|spec|config)\./.test(base)
  );
}

function textOf(file: string): string {
  const stat = lstatSync(bytesOf(file), { throwIfNoEntry: false });
  return stat?.isFile() && stat.size <= LARGEST_READ ? readFileSync(bytesOf(file), 'utf8') : '';
}
