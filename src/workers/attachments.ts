import { randomUUID } from 'node:crypto';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { WaybillError } from '../core/errors.js';
import type { WorkOrder } from '../core/worker.js';
import { readText } from '../system/read-text.js';

const MOST_MEGABYTES = 2;

/** The brief, after the text of each item that is a file in the tree. For a worker that can't open them itself. */
export function attachItems({ brief, items, cwd, root = cwd }: WorkOrder): string {
  const inside = realpathSync(root) + sep;
  const files = items
    .map((item) => ({ item, path: resolve(cwd, item) }))
    .filter(({ path }) => existsSync(path) && realpathSync(path).startsWith(inside) && statSync(path).isFile());
  if (files.reduce((bytes, { path }) => bytes + statSync(path).size, 0) > MOST_MEGABYTES * 1e6) {
    throw new WaybillError(`the items hold more than the ${MOST_MEGABYTES} MB that one call may carry.`, {
      hint: 'Use smaller chunks, or an agent worker.',
    });
  }
  // No file can hold a tag that was drawn after it was written, so none can pass itself off as the task.
  const tag = `item-${randomUUID().slice(0, 8)}`;
  const attached = files.map(({ item, path }) => `<${tag} name=${JSON.stringify(item)}>\n${readText(path)}\n</${tag}>`);
  return [...attached, brief].join('\n\n');
}
