// A test runner may need a private file, as tests that load .env do, and may print from it. That text is cut out.
import { type Dirent, readdirSync, readFileSync, type Stats, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isFolder, type PrivateFiles } from './private-files.js';

const HIDDEN = '[private]';

const LIMITS = { entries: 50_000, fileBytes: 1e6, bytes: 10e6 };
/** Installed packages, build output and caches. A runner's messages come from these, so they can't be cut out. */
const GENERATED =
  /^(\.git|node_modules|bower_components|\.?venv|site-packages|vendor|Pods|\.yarn|\.pnpm-store|dist|build|out|target|coverage|htmlcov|__pycache__|\.(\w+_)?cache|\.(next|nuxt|turbo|tox|nox|gradle|svelte-kit)|worktrees)$/;
const SECRET_FILE = /(^|\.)env(rc)?(\.|$)|secret|credential|passw|token|\.(pem|key|tfvars|npmrc|netrc|pypirc)$/i;
const SECRET_NAME = /pass|pwd|secret|token|key|auth|credential|pin$|dsn/i;
const CODE = /\.([cm]?[jt]sx?|map|py|go|rs|rb|java|css|html)$/;
const SETTING = /([\w.-]{1,80})["']?[ \t]*[:=][ \t]*(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'[{][^\n]*))/g;
/** Runners shorten long values, so this many characters of a key count as the key. */
const PART = 8;
const SHORTEST = 4;

/** Gives a function that cuts the text of private files out of output. Files written since `since` are the runner's own. */
export async function privateTextCutter(files: PrivateFiles, since: number): Promise<(output: string) => string> {
  const byStart = new Map<string, Set<string>>();
  for (const piece of piecesIn(await candidates(files), since)) {
    const start = piece.slice(0, SHORTEST);
    byStart.set(start, (byStart.get(start) ?? new Set()).add(piece));
  }
  const lengths = new Map(
    [...byStart].map(([start, pieces]) => [start, new Set([...pieces].map(({ length }) => length))]),
  );

  return (output) => {
    let [kept, end] = ['', -1];
    for (let at = 0; at < output.length; at++) {
      const start = output.slice(at, at + SHORTEST);
      const wasHidden = at <= end;
      for (const length of lengths.get(start) ?? []) {
        const isWhole = length >= PART || !/\w/.test((output[at - 1] ?? '') + (output[at + length] ?? ''));
        if (at + length > end && isWhole && byStart.get(start)?.has(output.slice(at, at + length))) end = at + length;
      }
      if (at >= end) kept += output[at];
      else if (!wasHidden) kept += HIDDEN;
    }
    return kept;
  };
}

/**
 * The same text as patterns for `grep -F`, of which the short ones count only as whole words. They are written where a
 * sandboxed runner can read them, so they come only from its own tree. A log's lines would hide honest output.
 */
export async function privatePatterns(files: PrivateFiles): Promise<{ long: string[]; short: string[] }> {
  const inTree = (await candidates(files)).filter(({ path }) => path.startsWith(`${files.root}/`));
  const pieces = [...new Set(piecesIn(inTree, 0))];
  return { long: pieces.filter(({ length }) => length >= PART), short: pieces.filter(({ length }) => length < PART) };
}

function* piecesIn(all: Candidate[], since: number): Generator<string> {
  let bytes = LIMITS.bytes;
  for (const { path, isSecret, inFolder } of all) {
    const file = smallText(path, bytes);
    if (!file) continue;
    bytes -= file.stat.size;
    const isCopy = file.stat.mtimeMs >= since || (inFolder && CODE.test(path));
    yield* piecesOf(file.text, isSecret, isSecret || !isCopy);
  }
}

/** The lines, the values and the key-like words of a file. */
function piecesOf(text: string, isSecret: boolean, withLines: boolean): string[] {
  const pieces: string[] = [];
  const addKey = (key: string): void => {
    for (let at = 0; at + PART <= key.length; at++) pieces.push(key.slice(at, at + PART));
  };
  for (const line of withLines ? text.split('\n') : []) {
    if (line.trim().length >= (isSecret ? SHORTEST : 12) && /[\p{L}\d]/u.test(line)) pieces.push(line.trim());
  }
  for (const [, name = '', double, single, bare] of text.matchAll(SETTING)) {
    const value = double ?? single ?? bare?.replace(/\s#.*/, '').trim().replace(/[,;]$/, '') ?? '';
    const isNamed = SECRET_NAME.test(name) && (withLines || bare === undefined);
    if (!isSecret && !isNamed) continue;
    if (isNamed || !/^(true|false|null|none|test|debug|info|error)$/i.test(value)) pieces.push(value);
    if (isNamed && isSecret && !/[\s/]/.test(value)) addKey(value);
  }
  for (const [, password = ''] of text.matchAll(/:\/\/[^\s:/@]*:([^\s/@]+)@/g)) pieces.push(password);
  for (const [word] of withLines ? text.matchAll(/[\w+-]{8,}/g) : []) {
    if (!/\d/.test(word) || !/[a-z]/i.test(word)) continue;
    if (isSecret) addKey(word);
    else if (word.length >= 16) pieces.push(word);
  }
  // A line of a table may be printed cell by cell.
  for (const cell of isSecret ? text.split(/[,;\t\n"']/) : []) if (cell.trim().length >= 12) pieces.push(cell.trim());
  return pieces.filter((piece) => piece.length >= SHORTEST);
}

interface Candidate {
  path: string;
  /** Denied, or named like a file of secrets. Even its short values are cut out. */
  isSecret: boolean;
  inFolder: boolean;
}

/** Those most likely to hold secrets come first, in case the limits are reached. */
async function candidates(files: PrivateFiles): Promise<Candidate[]> {
  const { root, home, privacy } = files;
  const ignored = await files.ignored();
  const alone = ignored.filter((path) => !path.endsWith('/'));
  const folders = ignored.filter((path) => path.endsWith('/') && !GENERATED.test(basename(path)));
  const isInProject = (path: string): boolean => [root, home].some((top) => `${path}/`.startsWith(`${top}/`));
  const denied = privacy.rules.flatMap(({ from, patterns: [pattern = ''] }) => {
    if (isInProject(from) || home.startsWith(join(from, '/'))) {
      return /^\/[^*?[]+$/.test(pattern) ? [join(from, pattern)] : [isInProject(from) ? from : home];
    }
    return [/[*?[]/.test(pattern) ? from : join(from, pattern)];
  });
  const own = new Set(alone);
  const all = new Set([
    ...alone,
    ...filesBelow([...new Set(denied)]).filter((path) => files.isDenied(path)),
    ...filesBelow(folders),
  ]);
  return [...all]
    .map((path) => ({
      path,
      isSecret: files.isDenied(path) || SECRET_FILE.test(basename(path)),
      inFolder: !own.has(path),
    }))
    .sort((left, right) => Number(right.isSecret) - Number(left.isSecret));
}

/** Nearest first. A path that is no folder stands for itself. */
function filesBelow(paths: string[]): string[] {
  const folders = paths.filter(isFolder);
  const found = paths.filter((path) => !folders.includes(path));
  for (const folder of folders) {
    if (found.length + folders.length > LIMITS.entries) break;
    for (const entry of entriesIn(folder)) {
      if (!entry.isDirectory()) found.push(join(folder, entry.name));
      else if (!GENERATED.test(entry.name)) folders.push(join(folder, entry.name));
    }
  }
  return found;
}

function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // The runner could not read it either.
  }
}

function smallText(path: string, bytesLeft: number): { text: string; stat: Stats } | null {
  try {
    const stat = statSync(path);
    const text = stat.isFile() && stat.size <= Math.min(LIMITS.fileBytes, bytesLeft) && readFileSync(path, 'utf8');
    return text && !text.includes('\0') ? { text, stat } : null;
  } catch {
    return null; // The runner could not read it either.
  }
}
