// The likely cause when a command behaves otherwise in a worktree than in the user's own tree.
import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listSome } from '../core/text.js';
import { type CheckRun, COMMAND_KEYS } from '../core/verdict/evidence.js';
import type { Frozen } from '../evidence/freeze.js';
import { allowedEnvironment } from '../system/environment.js';
import { git } from '../system/git.js';
import type { Environment } from '../system/home.js';
import type { Dependencies } from '../tree/dependencies.js';

export interface Scene {
  frozen: Frozen;
  dependencies: Dependencies;
  /** The worktree, and the user's variables as they are there. */
  root: string;
  env: Environment;
}

/** What shells, terminals and package managers set, which no project needs from its user. */
const AMBIENT =
  /^(_|PWD|OLDPWD|SHLVL|TERM\w*|COLORTERM|(NO|FORCE)_COLOR|COLUMNS|LINES|EDITOR|VISUAL|PAGER|LESS|HOSTNAME|DISPLAY|MAIL|NAME|NODE|COLOR|DEBUG|INIT_CWD|ITEM\w*|REPORT|(npm|WAYBILL|XDG|SSH|CLAUDE|VITEST|CONDA|CARGO|UV|GIT)\w*)$/;
/** What tools write as they run. */
const BY_PRODUCT =
  /(^|\/)(__pycache__|\.\w*cache|\.?coverage|htmlcov|\.nyc_output|\.tox|\.DS_Store|\.idea|\.vscode|\.claude|target|te?mp)(\/|$)|\.(log|pyc|xml|tsbuildinfo)$/;
const NOT_FOUND = /cannot find|could not (find|resolve|open)|failed to (resolve|load)|no such file|ENOENT|not found/i;

/** `seen` are causes that the command or its output names. `guessed` are the usual ones. */
export async function causesOfRed(run: CheckRun, scene: Scene): Promise<{ seen: string[]; guessed: string[] }> {
  const text = [run.command, ...run.failures.map(({ output }) => output)].join('\n');
  const variables = withheldFrom(scene).filter((name) => new RegExp(`\\b${name}\\b`).test(text));
  const lacking = (scene.dependencies.ignored ?? []).filter(
    (path) => !BY_PRODUCT.test(path) && !existsSync(join(scene.root, path)),
  );
  const complaints = text.split('\n').filter((line) => NOT_FOUND.test(line));
  const isNamed = (path: string): boolean =>
    complaints.some((line) => line.split(/[\s'"`/:]+/).includes(basename(path))) ||
    (basename(path) === 'dist' && /failed to resolve entry/i.test(text));
  const named = lacking.filter(isNamed);
  const inSource = variables.length + named.length > 0 ? [] : await readByProject(scene);
  const missingModule = /No module named '?([\w.]+)/.exec(text)?.[1];
  return {
    seen: [variables.length > 0 && passVariables(variables), named.length > 0 && bringFiles(named)].filter(
      (cause) => cause !== false,
    ),
    guessed: [
      inSource.length > 0 && passVariables(inSource),
      lacking.length > 0 && bringFiles(lacking),
      missingModule && pythonLacks(missingModule, scene),
      run.tests?.failed?.cutShort &&
        !missingModule &&
        'To use a red suite, have the runner go on after a failure: no -x or --bail, and --no-fail-fast or --no-bail where it has them.',
      'If it is red in your own tree too, mend it first, or give a narrower one. If the work is to turn it green, make it the `check`.',
    ].filter((cause) => typeof cause === 'string'),
  };
}

/** Notices of variables that the commands seem to want, and will not have. */
export async function withheldVariables(scene: Scene, guard: CheckRun | null): Promise<string[]> {
  const { contract, variables = [] } = scene.frozen;
  const commands = COMMAND_KEYS.map((key) => contract[key] ?? '').join('\n');
  const used = withheldFrom(scene).filter((name) => new RegExp(`\\$\\{?${name}\\b`).test(commands));
  // A suite often skips the tests that lack their variable.
  const isPartial = guard?.tests?.skipped || guard?.tests?.failed;
  const wanted = [...new Set([...used, ...(isPartial ? await readByProject(scene) : [])])];
  const unset = variables.filter((name) => scene.env[name] === undefined);
  return [
    ...(wanted.length > 0 ? [passVariables(wanted).replace(/\.$/, '')] : []),
    ...(unset.length > 0 ? [`\`env\` names ${listSome(unset, 5)}, which your environment does not have`] : []),
  ];
}

/** Why a guard stays green with the changed files broken. */
export function causeOfBlindness(guard: string, paths: readonly string[], { frozen, dependencies }: Scene): string {
  const built = builtOutputs(dependencies);
  if (guard.includes(`${frozen.root}/`)) return `the guard names ${frozen.root}, your own tree. Use relative paths`;
  if (built.length > 0)
    return `it may test ${listSome(built, 3)}, which .worktreeinclude copies from before the work. Build in \`setup\` or in the guard`;
  if (paths.some((path) => path.endsWith('.py')))
    return 'no test imports these files, or Python imports an installed copy of them. Install the project as editable, or in `setup`';
  return 'no test loads these files, or the tests load a build of them. Give a guard that covers them, or build in `setup`';
}

/** Copied folders such as `dist`, which hold the code from before the work unless something builds them again. */
export function builtOutputs({ included = [] }: Dependencies): string[] {
  return [
    ...new Set(included.flatMap((path) => /^(.*\/)?(dist|build|out|lib|esm|cjs|bin)(?=\/|$)/.exec(path)?.[0] ?? [])),
  ];
}

function withheldFrom({ env, frozen }: Scene): string[] {
  const granted = allowedEnvironment(env, frozen.variables);
  return Object.keys(env).filter(
    (name) => /^\w{3,}$/.test(name) && env[name] && !(name in granted) && !AMBIENT.test(name),
  );
}

/** The withheld variables that the project's code reads. */
async function readByProject(scene: Scene): Promise<string[]> {
  const names = withheldFrom(scene);
  if (names.length === 0) return [];
  const pattern = `(env\\.|(env|environ|get|getenv|Getenv|LookupEnv|var)[[(]["'])(${names.join('|')})([^A-Za-z0-9_]|$)`;
  const found = await git(['grep', '-I', '-h', '-o', '-E', '-e', pattern], {
    cwd: scene.root,
    env: scene.env,
    answers: [0, 1],
  });
  return names.filter((name) => new RegExp(`\\b${name}\\b`).test(found));
}

function passVariables(names: readonly string[]): string {
  return `Checks do not get ${listSome(names, 5)} from your environment unless the contract says \`env: [${names.slice(0, 5).join(', ')}]\`.`;
}

function pythonLacks(module: string, { dependencies: { root, loans }, env }: Scene): string {
  const idle = !env.VIRTUAL_ENV && loans.find((path) => existsSync(join(root, path, 'pyvenv.cfg')));
  return idle
    ? `Python can't import ${module}, and ${idle} is not active. Activate it, or begin the command with \`${idle}/bin/python -m\`.`
    : `Python can't import ${module}. Install it in your virtual environment, or in \`setup\`.`;
}

function bringFiles(paths: readonly string[]): string {
  return `A worktree lacks what git ignores: ${listSome(paths, 5)}. Have \`setup\` build what the guard needs, or list it in .worktreeinclude.`;
}
