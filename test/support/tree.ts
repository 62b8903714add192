import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Everything under a folder, as `{ path: 'MODE bytes' }`. Names and bytes are read as Latin-1, so none is lost. */
export function treeAt(root, { git = false } = {}, folder = '') {
  const at = (path) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, 'latin1')]);
  const tree = {};
  for (const name of readdirSync(at(folder), 'latin1')) {
    const path = folder + name;
    const stat = lstatSync(at(path));
    const mode = (stat.mode & 0o7777).toString(8);
    if (stat.isSymbolicLink()) tree[path] = `link ${readlinkSync(at(path), 'latin1')}`;
    else if (stat.isFile()) tree[path] = `${mode} ${readFileSync(at(path), 'latin1')}`;
    else if (git || path !== '.git') Object.assign(tree, { [`${path}/`]: mode }, treeAt(root, { git }, `${path}/`));
  }
  return tree;
}
