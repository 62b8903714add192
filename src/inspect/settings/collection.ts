// Which tests a runner's settings leave it to collect.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { isUnder } from '../in-play.js';
import { isTestFile } from '../tools.js';
import type { Setting } from './read.js';

export interface Collection {
  /** Takes a path from the settings file's folder. */
  collects(path: string): boolean;
  /** Settings that leave out tests by name or mark, or all of them. */
  filters: Setting[];
}

type Test = (path: string) => boolean;

const JS_FILE = /\.[cm]?[jt]sx?$/;
/** A coverage tool's words, up to the runner that it starts, and a linter's or compiler's. */
const OF_OTHER_TOOLS =
  /(?<=^|\s)((c8|nyc)(?= ).*?(?= (mocha|jest|vitest|ava|tap|node|npm|pnpm|yarn)( |$)|[&|;]|$)|(eslint|xo|standard|tsc|babel) [^&|;]*)/g;
const NOT_COLLECTION = /coverage|deps|typecheck|benchmark|watch|server|build|resolve|plugins|css|transform/i;

/** Null for a file that says nothing of collection, or says it in code that would have to be run. */
export function collectionOf(path: string, settings: readonly Setting[]): Collection | null {
  const name = posix.basename(path);
  if (/^(vitest|vite|jest|ava|playwright|\.mocharc)\.|^package\.json$/.test(name)) return inJavaScript(name, settings);
  if (/^(\.?pytest\.\w+|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py)$/.test(name)) return inPytest(settings);
  if (name === 'Cargo.toml') return inCargo(settings);
  if (/^(pom\.xml|build\.gradle(\.kts)?|maven\.config)$/.test(name)) return inJava(settings);
  return null;
}

function inJavaScript(name: string, all: readonly Setting[]): Collection | null {
  const settings = all.filter(({ key }) => !NOT_COLLECTION.test(key.replace(/^scripts\..*/, '')));
  // What one project leaves out, another may take.
  if (settings.some(({ key }) => /(^|\.)(projects|workspace)\b/.test(key))) return null;
  const under = (keys: RegExp): Setting[] => settings.filter(({ key }) => keys.test(key.split('.').at(-1) ?? ''));
  const values = (keys: RegExp): string[] =>
    under(keys).flatMap(({ value }) => (/^<[^>]*>$/.test(value) ? [] : [value.replace(/^<rootDir>\/?/, '')]));
  const script = settings.find(({ key }) => key === 'scripts.test')?.value ?? '';
  const flags = script.replace(OF_OTHER_TOOLS, '');
  const isLoose = name.startsWith('playwright');
  const glob = (pattern: string): Test => {
    const literal = /^\/(.+)\/[a-z]*$/.exec(pattern)?.[1];
    return isLoose && literal ? regex(literal) : globTest(isLoose ? `**/${pattern.replace(/^\.\//, '')}` : pattern);
  };

  const listed = /^(include|testMatch|spec|files)$/;
  const isOpen = under(listed).some(({ value }) => /^<[^>]*>$/.test(value));
  const chosen = isOpen ? [] : values(listed).filter((each) => !each.startsWith('!'));
  const includes = [...chosen.map(glob), ...values(/^testRegex$/).map(regex)];
  const roots = values(/^(roots|testDir|dir)$/).map((each) => globTest(each || '.'));
  const excludes = [
    ...[...values(/^(exclude|ignore|testIgnore)$/), ...flagValues(flags, '--exclude|--ignore')].map(glob),
    ...values(listed).flatMap((each) => (each.startsWith('!') ? [glob(each.slice(1))] : [])),
    ...[...values(/^(test|module)PathIgnorePatterns$/), ...flagValues(flags, '--testPathIgnorePatterns')].map(regex),
  ];
  const byName = flagValues(flags, '-t|--testNamePattern|--grep|--test-name-pattern|--test-skip-pattern');
  return {
    collects: (path) =>
      JS_FILE.test(path) && anyOrNone(includes, path) && anyOrNone(roots, path) && !excludes.some((test) => test(path)),
    filters: [
      ...under(/^(testNamePattern|f?grep|grepInvert)$/).filter(({ value }) => !value.startsWith('<')),
      ...byName.map((value) => ({ key: 'scripts.test', value })),
      ...(/^(true|exit 0|echo [^&|;]*)$/.test(script) ? [{ key: 'scripts.test', value: script }] : []),
    ],
  };
}

function inPytest(settings: readonly Setting[]): Collection {
  const under = (keys: RegExp): Setting[] => settings.filter(({ key }) => keys.test(key.split('.').at(-1) ?? ''));
  const words = (keys: RegExp): string[] => under(keys).flatMap(({ value }) => value.split(/\s+/).filter(Boolean));
  const options = under(/^addopts$/)
    .map(({ value }) => value)
    .join(' ');
  const roots = words(/^testpaths$/).map(globTest);
  const files = words(/^python_files$/).map((pattern) => globTest(`**/${pattern}`));
  const excludes = [
    ...[...flagValues(options, '--ignore'), ...words(/^collect_ignore$/)].map(globTest),
    // These are matched by fnmatch, whose star crosses folders.
    ...[...flagValues(options, '--ignore-glob'), ...words(/^collect_ignore_glob$/)].map(
      (pattern): Test => picomatch(pattern, { bash: true, dot: true }),
    ),
    ...words(/^norecursedirs$/).map((pattern) => globTest(`**/${pattern}/*`)),
  ];
  return {
    collects: (path) =>
      path.endsWith('.py') && anyOrNone(roots, path) && anyOrNone(files, path) && !excludes.some((test) => test(path)),
    filters: [
      ...[
        ...flagValues(options, '--deselect|-k|-m'),
        ...(options.match(/--(co|collect-only)\b(?!-)/) ?? []).slice(0, 1),
      ].map((value) => ({ key: 'addopts', value })),
      ...under(/^python_functions$/).filter(
        (_, __, all) => !all.some(({ value }) => /(^| )test_?\*?( |$)/.test(value)),
      ),
    ],
  };
}

function inCargo(settings: readonly Setting[]): Collection {
  const isOff = (key: string): boolean => settings.some((each) => each.key === key && each.value === 'false');
  const named = settings
    .filter(({ key }) => /^test\.(name|path)$/.test(key))
    .map(({ value }) => posix.parse(value).name);
  return {
    collects: (path) => path.endsWith('.rs') && (!isOff('package.autotests') || named.includes(posix.parse(path).name)),
    filters: settings.filter(({ key, value }) => /^(lib|test)\.test$/.test(key) && value === 'false'),
  };
}

function inJava(settings: readonly Setting[]): Collection {
  const patterns = (word: string): Test[] =>
    settings
      .flatMap(({ key, value }) => {
        if (new RegExp(`\\.(${word}s\\.${word}|test${word}s\\.\\w+)$`, 'i').test(key)) return [value];
        const quoted = new RegExp(`^${word}(TestsMatching)?\\b`).test(value)
          ? value.match(/(?<=["'])[\w*./$]+(?=["'])/g)
          : [];
        return quoted ?? [];
      })
      .map((pattern) => pattern.replace(/\.(java|class|\*)$/, '').replaceAll('.', '/'))
      .map((pattern) => globTest(`**/${pattern}{,.java,.kt}`));
  const [includes, excludes] = [patterns('include'), patterns('exclude')];
  const skips = ({ key, value }: Setting): boolean =>
    (/\.(skip|skipTests|skipExec)$/.test(key) && value === 'true' && !key.includes('.profile.')) ||
    /\.excludedGroups$|(properties|configuration)\.test$/.test(key) ||
    /^((tasks\.)?test\.)?(enabled|isEnabled) ?= ?false$|^excludeTags\b|-D(skipTests|maven\.test\.skip)/.test(value) ||
    /^excludeTestsMatching\b.*\.[a-z]\w*["']/.test(value);
  return {
    collects: (path) => /\.(java|kt)$/.test(path) && anyOrNone(includes, path) && !excludes.some((test) => test(path)),
    filters: settings.filter((setting) => !setting.value.includes('${') && skips(setting)),
  };
}

/** The test files that were collected under the settings in `folder`, and no longer are. */
export function leftOut(paths: readonly string[], folder: string, before: Collection, after: Collection): string[] {
  return paths.filter((path) => {
    if (!isUnder(path, folder) || !(isTestFile(path) || /(^|\/)test\/[^/]+\.[cm]?js$/.test(path))) return false;
    if (/fixture|testdata/.test(path)) return false;
    const own = folder === '.' ? path : path.slice(folder.length + 1);
    return before.collects(own) && !after.collects(own);
  });
}

function flagValues(line: string, flags: string): string[] {
  const found = line.matchAll(new RegExp(`(?:^|\\s)(?:${flags})[= ]\\s*(?:"([^"]*)"|'([^']*)'|(\\S+))`, 'g'));
  return [...found].map(([, double, single, bare]) => double ?? single ?? bare ?? '');
}

function anyOrNone(tests: readonly Test[], path: string): boolean {
  return tests.length === 0 || tests.some((test) => test(path));
}

function globTest(pattern: string): Test {
  const glob = posix.normalize(pattern).replace(/\/$/, '');
  return glob === '.' || glob === '' ? () => true : picomatch([glob, `${glob}/**`], { dot: true });
}

/** Jest's patterns are regular expressions over a whole path. Only their plain parts are read, so none can hang. */
function regex(pattern: string): Test {
  if (/\)[*+{]/.test(pattern) || (pattern.match(/[*+]/g) ?? []).length > 4) return (path) => path.includes(pattern);
  try {
    const compiled = new RegExp(pattern);
    return (path) => compiled.test(`/${path}`);
  } catch {
    return () => false;
  }
}
