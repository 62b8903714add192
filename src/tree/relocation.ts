// Installers write absolute paths. In a copy each must lead to the copy, or a check would run the user's code, and an
// install would change the user's packages.
import {
  chmodSync,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { escapeRegExp } from '../core/text.js';
import { bytesOf, nameOf } from '../system/file-names.js';
import { findUnder } from '../system/file-walks.js';
import type { Environment } from '../system/home.js';
import { realPath } from '../system/project.js';
import type { Dependencies } from './dependencies.js';

/** A file or folder of the user's, and its copy. */
export type Place = [from: string, to: string];

/** Tools write to these as they run, and a submodule's `.git` leads to the user's repository. */
export const NOT_COPIED = /\/node_modules\/\.(cache|vite|vite-temp|vitest|tmp)$|\/\.git$/;

/** Scripts, import hooks and records of an install, as pip, uv and pnpm write them. */
const MAY_HOLD_PATHS = [
  '*.pth',
  '*.egg-link',
  '*editable*.py',
  'direct_url.json',
  'pyvenv.cfg',
  '.modules.yaml',
  '.pnpm-workspace-state*',
];
const LARGEST_SCRIPT = 200_000;

/** Something among the dependencies that has to differ in a copy. */
export type Fix = { path: string } & ({ goal: string } | { text: string; mode: number } | { removed: true });

const surveys = new WeakMap<Dependencies, Promise<Fix[]>>();

/** Where the project and the active virtual environment are in the copy at `target`. */
function placesOf({ root, outerVenv }: Dependencies, target: string): Place[] {
  const places: Place[] = [
    [outerVenv ?? '', `${target}.venv`],
    [root, target],
  ];
  return places.filter(([from]) => from !== '');
}

/** Each thing to copy for the tree at `target`. A folder of packages that is itself a link is copied, not linked. */
export function copiesFor(dependencies: Dependencies, target: string): Place[] {
  const { root, loans, outerVenv } = dependencies;
  const copies = loans.map((path): Place => {
    const from = join(root, path);
    return [
      lstatSync(bytesOf(from), { throwIfNoEntry: false })?.isSymbolicLink() ? realPath(from) : from,
      join(target, path),
    ];
  });
  return outerVenv ? [...copies, [outerVenv, `${target}.venv`]] : copies;
}

/** Null for a path that lies in none of them. */
export function moved(path: string, places: readonly Place[]): string | null {
  const place = places.find(([from]) => path === from || path.startsWith(`${from}/`));
  return place ? place[1] + path.slice(place[0].length) : null;
}

/** Looks through the user's packages once, however many copies are made. */
export function fixesFor(dependencies: Dependencies): Promise<Fix[]> {
  const fixes = surveys.get(dependencies) ?? survey(dependencies);
  surveys.set(dependencies, fixes);
  return fixes;
}

async function survey(dependencies: Dependencies): Promise<Fix[]> {
  const [copies, places] = [copiesFor(dependencies, '/copy'), placesOf(dependencies, '/copy')];
  const names = [...MAY_HOLD_PATHS, '.git', '.cache', '.vite*', '.tmp'].flatMap((name) => ['-o', '-name', name]);
  const tests = ['(', '-type', 'l', '-o', '-regex', '.*/[.]*bin/[^/]*', ...names, ')'];
  const isLoan = (path: string): boolean => existsSync(bytesOf(path));
  const found = await findUnder(copies.map(([from]) => from).filter(isLoan), tests);
  return found.flatMap((path): Fix[] => {
    if (NOT_COPIED.test(path)) return [{ path, removed: true }];
    const stat = lstatSync(bytesOf(path));
    if (stat.isSymbolicLink()) {
      const written = nameOf(readlinkSync(bytesOf(path), 'buffer'));
      const goal = resolve(dirname(path), written);
      const [there, own] = [moved(path, copies) ?? '', moved(goal, [...copies, ...places])];
      // A relative link that stays inside the project is right as it is.
      const isRight = isAbsolute(written) ? own === null : own !== null && join(dirname(there), written) === join(own);
      return isRight ? [] : [{ path, goal }];
    }
    if (!stat.isFile() || stat.size > LARGEST_SCRIPT) return [];
    const text = nameOf(readFileSync(bytesOf(path)));
    const holdsPath = places.some(([from]) => text.includes(from) || text.includes(pathToFileURL(from).href));
    return holdsPath && !text.includes('\0') ? [{ path, text, mode: stat.mode }] : [];
  });
}

/** Makes the fixes in the copy at `target`, wherever `isFresh` says that it was just copied. */
export function relocate(
  dependencies: Dependencies,
  fixes: readonly Fix[],
  target: string,
  isFresh: (path: string) => boolean,
): void {
  const [copies, places] = [copiesFor(dependencies, target), placesOf(dependencies, target)];
  const spellings = new Map(places.flatMap((place) => [place.map((path) => pathToFileURL(path).href) as Place, place]));
  const escaped = [...spellings.keys()].map(escapeRegExp);
  const paths = new RegExp(`(?<![\\w.-])(?:${escaped.join('|')})(?![\\w.-])`, 'g');
  for (const fix of fixes) {
    const copy = moved(fix.path, copies);
    if (!copy || !isFresh(copy) || !existsSync(bytesOf(dirname(copy)))) continue;
    const file = bytesOf(copy);
    rmSync(file, { recursive: true, force: true });
    if ('goal' in fix) symlinkSync(bytesOf(moved(fix.goal, [...copies, ...places]) ?? fix.goal), file);
    if (!('text' in fix)) continue;
    writeFileSync(file, bytesOf(fix.text.replace(paths, (path) => spellings.get(path) ?? path)));
    chmodSync(file, fix.mode);
  }
}

/** The environment of whatever runs in the copy at `target`. */
export function environmentFor(dependencies: Dependencies, target: string, env: Environment): Environment {
  const { root, loans, pythonPaths = [], cargoTargets = [] } = dependencies;
  const places = [...copiesFor(dependencies, target), ...placesOf(dependencies, target)];
  const inCopy = (path: string): string => {
    const own = isAbsolute(path) && moved(realPath(path), places);
    return own && existsSync(own) ? own : path;
  };
  const listed = (name: string): string[] => env[name]?.split(delimiter).map(inCopy) ?? [];
  const [onlyTarget, another] = cargoTargets;
  const usesPnpm = loans.some((path) => existsSync(join(root, path, '.modules.yaml')));
  const tools = `${target}.tools`;
  return {
    ...env,
    PATH: [...listed('PATH'), join(tools, 'bin')].join(delimiter),
    VIRTUAL_ENV: env.VIRTUAL_ENV && inCopy(env.VIRTUAL_ENV),
    PYTHONPATH:
      [...listed('PYTHONPATH'), ...pythonPaths.map((path) => join(target, path))].join(delimiter) || undefined,
    // Any other Python is the user's own.
    PIP_REQUIRE_VIRTUALENV: '1',
    // A hard link from a tool's cache would be the user's file too.
    UV_LINK_MODE: 'copy',
    ...(usesPnpm && {
      ...pnpmSetting('package_import_method', 'clone-or-copy'),
      ...pnpmSetting('verify_deps_before_run', 'false'),
    }),
    CARGO_TARGET_DIR: onlyTarget && !another ? join(target, onlyTarget) : undefined,
    CARGO_INSTALL_ROOT: tools,
    GOBIN: join(tools, 'bin'),
  };
}

/** pnpm 11 changed the prefix. */
function pnpmSetting(name: string, value: string): Environment {
  return { [`npm_config_${name}`]: value, [`pnpm_config_${name}`]: value };
}
