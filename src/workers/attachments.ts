import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { WaybillError } from '../core/errors.js';
import { quote } from '../core/quote.js';
import type { WorkOrder } from '../core/worker.js';
import { deniedBy, describeDenied } from '../evidence/read-rules.js';
import type { Environment } from '../system/home.js';
import { readText } from '../system/read-text.js';
import { readRulesOf } from './denied.js';

const MOST_MEGABYTES = 2;

/** The brief, after the text of each item that is a file in the tree. For a worker that can't open them itself. */
export function attachItems(order: WorkOrder, env: Environment): string {
  const { brief, items, cwd, root = cwd } = order;
  const inside = realpathSync(root) + sep;
  const files = items
    .map((item) => ({ item, path: resolve(cwd, item) }))
    .filter(({ path }) => existsSync(path) && realpathSync(path).startsWith(inside) && statSync(path).isFile());
  const denies = deniedBy(readRulesOf(order, env));
  const denied = files.find(({ path }) => denies(path) || denies(realpathSync(path)));
  if (denied) throw new WaybillError(describeDenied(denied.item));
  if (files.reduce((bytes, { path }) => bytes + statSync(path).size, 0) > MOST_MEGABYTES * 1e6) {
    throw new WaybillError(`the items hold more than the ${MOST_MEGABYTES} MB that one call may carry.`, {
      hint: 'Use smaller chunks, or an agent worker.',
    });
  }
  const exhibits = files.map(({ item, path }) => ({ name: item, text: readText(path) }));
  return exhibits.length > 0 ? `${quote(exhibits)}\n\n${brief}` : brief;
}
