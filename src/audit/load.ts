import { existsSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { readDocument } from '../core/document.js';
import { isWaybillError, messageOf, WaybillError } from '../core/errors.js';
import type { Exhibit } from '../core/quote.js';
import type { NamedWorker } from '../core/worker-spec.js';
import { listItems, pathOutside } from '../evidence/items.js';
import { refuseDenied } from '../evidence/read-rules.js';
import { type PolicyInForce, workerNamed } from '../policy/load.js';
import type { Environment } from '../system/home.js';
import { isInside, projectRoot } from '../system/project.js';
import { readText } from '../system/read-text.js';
import { recordOf } from '../table/table.js';
import { type AuditSpec, auditSchema } from './schema.js';

const MAX_MEGABYTES = { file: 2, total: 200 };

export type AuditItem = Exhibit | { name: string; unreadable: string };

/** An audit with its items read and its workers found. */
export interface AuditPlan {
  file: string;
  project: string;
  spec: AuditSpec;
  items: AuditItem[];
  /** False for the rows of a table. */
  areFiles: boolean;
  screen: NamedWorker;
  judge: NamedWorker;
}

export interface AuditRequest {
  inForce: PolicyInForce;
  env: Environment;
  cwd: string;
  /** A real path. The audit file and every item must lie under it. */
  root?: string;
  /** In place of the file's own values. */
  overrides?: Partial<Pick<AuditSpec, 'sample' | 'seed' | 'screen' | 'judge'>>;
  signal?: AbortSignal;
}

export async function loadAudit(file: string, request: AuditRequest): Promise<AuditPlan> {
  const { cwd, root } = request;
  const path = resolve(cwd, file);
  if (root && !isInside(root, cwd, path))
    throw new WaybillError('the file is outside the project', { location: { file } });
  if (root) refuseDenied([file], root, cwd, request.env);
  const folder = dirname(path);
  const elsewhere = `An audit's paths start from its file's folder. To start from the current one, set \`cwd: ${relative(folder, cwd)}\`.`;
  return readAudit(readText(path), file, { ...request, cwd: folder }, folder === resolve(cwd) ? undefined : elsewhere);
}

/**
 * `text` is YAML or JSON, so an audit held as a value goes through `JSON.stringify`. Its paths start from `cwd`, and
 * `pathHint` is for when they find nothing there.
 */
export async function readAudit(
  text: string,
  file: string,
  request: AuditRequest,
  pathHint?: string,
): Promise<AuditPlan> {
  const { inForce, root, env, signal, overrides = {} } = request;
  const { value, errorAt } = readDocument(text, file, auditSchema);
  const spec: AuditSpec = {
    ...value,
    ...Object.fromEntries(Object.entries(overrides).filter(([, each]) => each !== undefined)),
  };
  const located = (key: string, error: unknown): unknown =>
    isWaybillError(error) && !error.location && error.code === 'bad-input'
      ? errorAt([key], error.message, error.hint)
      : error;
  const workerOf = (stage: 'screen' | 'judge', rung: number): NamedWorker => {
    try {
      return workerNamed(inForce, spec[stage] ?? inForce.policy.ladder.at(rung) ?? '');
    } catch (error) {
      throw overrides[stage] ? error : located(stage, error);
    }
  };
  const [screen, judge] = [workerOf('screen', 0), workerOf('judge', -1)];

  const cwd = resolve(request.cwd, spec.cwd ?? '.');
  const refuseOutside = (key: string, path: string | undefined): void => {
    if (path !== undefined) throw errorAt([key], `\`${path}\` is outside the project`);
  };
  if (root) refuseOutside('cwd', isInside(root, cwd, cwd) ? undefined : spec.cwd);
  if (root) refuseOutside('items', pathOutside(spec.items, cwd, root));
  if (!existsSync(cwd)) throw errorAt(['cwd'], `there is no folder ${cwd}`);
  try {
    if (root && typeof spec.items === 'object' && 'file' in spec.items) refuseDenied([spec.items.file], root, cwd, env);
    const { names, table } = await listItems(spec.items, cwd, { env, signal });
    if (root && !table)
      refuseOutside(
        'items',
        names.find((name) => !isInside(root, cwd, resolve(cwd, name))),
      );
    if (root && !table) refuseDenied(names, root, cwd, env);
    const items = table
      ? table.rows.map((row) => ({ name: row.key, text: JSON.stringify(recordOf(table, row)) }))
      : readFiles(names, cwd);
    return { file, project: projectRoot(cwd), spec, items, areFiles: !table, screen, judge };
  } catch (error) {
    if (pathHint && isWaybillError(error) && error.message.startsWith('no items match'))
      throw errorAt(['items'], `${error.message} in ${cwd}`, pathHint);
    throw located('items', error);
  }
}

function readFiles(names: readonly string[], cwd: string): AuditItem[] {
  let bytes = 0;
  for (const name of names) {
    const stats = statSync(resolve(cwd, name), { throwIfNoEntry: false });
    if (!stats?.isFile()) {
      throw new WaybillError(`the item \`${name}\` is not a file`, {
        hint: `Paths start from ${cwd}; \`cwd\` sets another folder. For rows, write { file: rows.csv, key: id }.`,
      });
    }
    if (stats.size <= MAX_MEGABYTES.file * 1e6) bytes += stats.size;
    if (bytes > MAX_MEGABYTES.total * 1e6) {
      throw new WaybillError(`the items are over the limit of ${MAX_MEGABYTES.total} MB`, { hint: 'Split the audit.' });
    }
  }
  return names.map((name) => {
    try {
      const text = readText(resolve(cwd, name), MAX_MEGABYTES.file);
      return text.includes('\0') ? { name, unreadable: 'the file is not text' } : { name, text };
    } catch (error) {
      return { name, unreadable: messageOf(error) };
    }
  });
}
