import { relative, resolve } from 'node:path';
import { messageOf, WaybillError } from '../core/errors.js';
import type { Exhibit } from '../core/quote.js';
import { number } from '../core/text.js';
import { listItems, pathOutside } from '../evidence/items.js';
import { deniedIn, refuseDenied } from '../evidence/read-rules.js';
import { shownName } from '../system/file-names.js';
import { entriesOf, git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import { isFile } from '../system/is-file.js';
import { isInside, projectRoot } from '../system/project.js';
import { readText } from '../system/read-text.js';

const MAX_CHARACTERS = 400_000;

export interface MaterialRequest {
  cwd: string;
  env: Environment;
  /** Paths and globs. */
  files?: readonly string[];
  /** Send the changes since this revision, uncommitted and new files included. */
  diffFrom?: string;
  /** A real path. Every file must lie under it. */
  root?: string;
  signal?: AbortSignal;
}

const DENIED = "a `Read` rule in Claude Code's settings denies it";

export interface Material {
  exhibits: Exhibit[];
  /** What was asked for and left out. */
  gaps: string[];
}

/** All that an adviser is given besides the question. Nothing is ever cut to fit. */
export async function gatherMaterial(request: MaterialRequest): Promise<Material> {
  const { cwd, diffFrom } = request;
  const project = projectRoot(cwd);
  const material: Material = { exhibits: [], gaps: [] };
  let characters = 0;
  const add = (name: string, text: string): void => {
    characters += text.length;
    if (characters > MAX_CHARACTERS) {
      throw new WaybillError(`the files and the diff are over the limit of ${number(MAX_CHARACTERS)} characters`, {
        hint: 'Send less. An agent adviser can read the rest of the project by itself.',
      });
    }
    material.exhibits.push({ name, text });
  };
  const isDenied = request.root ? deniedIn(request.root, project, request.env) : () => false;
  const addFile = (path: string, suffix = ''): void => {
    const name = relative(project, path);
    let text: string;
    try {
      if (isDenied(path)) throw new Error(DENIED);
      text = readText(path, 2);
      if (text.includes('\0')) throw new Error('the file is not text');
    } catch (error) {
      material.gaps.push(`${name} was not sent: ${messageOf(error)}.`);
      return;
    }
    add(name + suffix, text);
  };

  const named = await namedFiles(request);
  for (const path of named) addFile(path);
  if (diffFrom === undefined) return material;
  const { diff, untracked, withheld } = await changesSince(diffFrom, { ...request, cwd: project }, isDenied);
  material.gaps.push(...withheld.map((name) => `${name} was left out of the diff: ${DENIED}.`));
  if (diff) add(`git diff ${diffFrom}`, diff);
  for (const path of untracked) {
    if (shownName(path) !== path)
      material.gaps.push(`${shownName(relative(project, path))} was not sent: its name is not UTF-8.`);
    // A new link may lead anywhere, and nobody named it.
    if (!named.has(path) && isInside(project, project, path) && isFile(path)) addFile(path, ' (new file)');
  }
  return material;
}

async function namedFiles({ files = [], cwd, env, root, signal }: MaterialRequest): Promise<Set<string>> {
  const refuseOutside = (path: string | undefined): void => {
    if (path !== undefined) throw new WaybillError(`\`${path}\` is outside the project`);
  };
  if (root) refuseOutside(pathOutside([...files], cwd, root));
  const paths = new Set<string>();
  for (const entry of files) {
    const names = isFile(resolve(cwd, entry))
      ? [entry]
      : await listItems(entry, cwd, { env, signal }).then(
          (items) => items.names,
          (error) =>
            Promise.reject(
              /^no items match/.test(messageOf(error))
                ? new WaybillError(`no file matches \`${entry}\``, { hint: `Paths start from ${cwd}.` })
                : error,
            ),
        );
    if (root) refuseOutside(names.find((name) => !isInside(root, cwd, resolve(cwd, name))));
    if (root) refuseDenied(names, root, cwd, env);
    for (const name of names) if (isFile(resolve(cwd, name))) paths.add(resolve(cwd, name));
  }
  return paths;
}

async function changesSince(
  revision: string,
  options: MaterialRequest,
  isDenied: (path: string) => boolean,
): Promise<{ diff: string; untracked: string[]; withheld: string[] }> {
  const ask = async (args: string[], input?: string): Promise<string> =>
    (await git(args, { ...options, input, answers: [0, 1, 128] })).trim();
  if ((await ask(['rev-parse', '--is-inside-work-tree'])) !== 'true') {
    throw new WaybillError('a diff needs a git repository', { hint: 'Name the files to send in its place.' });
  }
  const commit = await ask(['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`]);
  if (!commit && revision !== 'HEAD') throw new WaybillError(`git knows no commit \`${revision}\``);
  // From the fork, so that what a base branch gained since does not show as removed. With no commit yet, from nothing.
  const base = commit
    ? (await ask(['merge-base', commit, 'HEAD'])) || commit
    : await ask(['hash-object', '-t', 'tree', '--stdin'], '');
  const withheld = entriesOf(await git(['diff', '-z', '--name-only', '--no-renames', base, '--'], options)).filter(
    isDenied,
  );
  const paths = withheld.map((name) => `:(exclude,literal)${name}`);
  const diff = await git(['diff', '--no-color', '--no-ext-diff', '--no-textconv', base, '--', ...paths], options);
  const untracked = entriesOf(await git(['ls-files', '-z', '--others', '--exclude-standard'], options));
  if (!diff && untracked.length + withheld.length === 0) {
    throw new WaybillError(`nothing has changed since ${revision}`, {
      hint: 'For committed work, give a base, such as --base main.',
    });
  }
  return { diff: shownName(diff), untracked: untracked.map((name) => resolve(options.cwd, name)), withheld };
}
