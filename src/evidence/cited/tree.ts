import { type Dirent, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { citedName } from '../../core/report/citations.js';
import { isInside, realPath } from '../../system/project.js';

const MAX_ENTRIES = 50_000;
const MAX_FILE_BYTES = 2e6;
const MAX_NAMESAKES = 50;
/** A worker that cites a file in one of these gives its whole path, or was shown it. */
const UNSEARCHED = new Set(['.git', 'node_modules', '.venv', 'venv', '__pycache__', 'target', '.next']);

export interface CitedFile {
  text: string;
  lines: number;
}

/** The project's files, found by the shortened paths that reports use. Nothing outside the project is opened. */
export class Tree {
  readonly #root: string;
  readonly #cwd: string;
  readonly #files = new Map<string, CitedFile | null>();
  #byName: Map<string, string[]> | null | undefined;

  constructor(root: string, cwd: string) {
    this.#root = realPath(root);
    this.#cwd = cwd;
  }

  isOutside(path: string): boolean {
    return path.startsWith('~') || !isInside(this.#root, this.#cwd, path);
  }

  /** The files at exactly this path, from the worker's folder or from the root. Null if one can't be read. */
  at(path: string): CitedFile[] | null {
    return this.#read([this.#cwd, this.#root].map((from) => resolve(from, path)));
  }

  /** Every file that the path could be short for. Null when that can't be told. */
  like(path: string): CitedFile[] | null {
    if (this.#byName === undefined) this.#byName = this.#list();
    if (!this.#byName) return null;
    const folders = foldersOf(path);
    const fits = (file: string): boolean => {
      let from = 0;
      return folders.every((folder) => {
        from = file.indexOf(`${folder}/`, from) + 1;
        return from > 0;
      });
    };
    const files = (this.#byName.get(nameOf(path).toLowerCase()) ?? []).filter(fits);
    return files.length > MAX_NAMESAKES
      ? null
      : this.#read([...files, resolve(this.#cwd, path), resolve(this.#root, path)]);
  }

  #read(paths: string[]): CitedFile[] | null {
    const files: CitedFile[] = [];
    for (const path of new Set(paths)) {
      try {
        if (!this.#files.has(path)) this.#files.set(path, this.#open(path));
      } catch (error) {
        if (!['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return null;
        this.#files.set(path, null);
      }
      const file = this.#files.get(path);
      if (file) files.push(file);
    }
    return files;
  }

  #open(path: string): CitedFile | null {
    if (!path.startsWith(`${this.#root}/`) && this.isOutside(path)) return null;
    if (this.isOutside(path)) throw new Error('a link leads out of the project');
    const stats = statSync(path);
    if (!stats.isFile() || stats.size > MAX_FILE_BYTES) throw new Error('not a source file');
    const text = readFileSync(path, 'utf8');
    return { text, lines: text.split('\n').length - (text.endsWith('\n') ? 1 : 0) };
  }

  /** Null for a project that is too large to search at every worker's stop. */
  #list(): Map<string, string[]> | null {
    const byName = new Map<string, string[]>();
    const folders = [this.#root];
    let seen = 0;
    for (const folder of folders) {
      for (const entry of entriesOf(folder)) {
        if (++seen > MAX_ENTRIES) return null;
        if (!entry.isDirectory()) {
          const name = citedName(entry.name).toLowerCase();
          if (!byName.has(name)) byName.set(name, []);
          byName.get(name)?.push(`${folder}/${entry.name}`);
        } else if (!UNSEARCHED.has(entry.name)) folders.push(join(folder, entry.name));
      }
    }
    return byName;
  }
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1).replace(/^(?:\.{3}|…)/, '');
}

/** The folders that a path names, without `..`, an ellipsis, an import alias or the `a/` and `b/` of a diff. */
export function foldersOf(path: string): string[] {
  return path
    .split('/')
    .slice(0, -1)
    .filter((folder) => !/^[.…~@]*$|^[ab]$|^\$/.test(folder));
}
