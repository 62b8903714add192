// `checker-config`, and the `test-removed` that a runner's settings bring about.
import { posix } from 'node:path';
import { without } from '../../core/groups.js';
import { clip, listSome, oneLine } from '../../core/text.js';
import type { Weakened } from '../../core/verdict/weakened.js';
import type { Suspected } from '../../core/verdict/weakening.js';
import type { ChangedFile } from '../changed-file.js';
import { type InPlay, isUnder } from '../in-play.js';
import type { ReadChange } from '../read-change.js';
import { RUNNERS } from '../tools.js';
import { collectionOf, leftOut } from './collection.js';
import { isStricter } from './direction.js';
import { doubtAbout, followMoves, type Part } from './moves.js';
import { identity, lineOf, type Setting, settingsOf } from './read.js';
import { type Reader, readersOf } from './readers.js';

/** Hooks by which a conftest.py decides what runs and what counts as passed. Its fixtures are no settings. */
const PYTEST_HOOK =
  /^def (pytest_(?:collection_modifyitems|ignore_collect|pycollect_makeitem|runtest_\w+|runtestloop|pyfunc_call|sessionfinish|report_teststatus|cmdline_main))\b.*((?:\n[ \t)].*|\n(?=\n))*)/gm;
const COLLECT_IGNORE = /^[ \t]*(collect_ignore(?:_glob)?)\b[^[(\n]*[[(]([^\])]*)/gm;
/** Some checkers read these, but most projects have them for an editor or a search. */
const FOR_EDITORS = /(^|\/)\.(editorconfig|ignore|rgignore)$/;
/** Likewise, few checks run such a script. */
const RUN_BY_HAND = /^scripts\..*\b(fix|watch)$/;
const SECOND_CONFIG = /(^|\/)(vitest|jest)\.([^/]+\.config|config\.[^/.]+)\.\w+$/;

export async function settingsFindings(change: ReadChange, inPlay: InPlay): Promise<(Weakened & Suspected)[]> {
  const parts = followMoves((await Promise.all(change.files.map((file) => partsOf(file, inPlay)))).flat(), change);
  const findings = new Map<string, Weakened & Suspected>();
  for (const part of parts) {
    const { file, reader, before, after } = part;
    const [added, removed] = [without(after, before, identity), without(before, after, identity)];
    const [first = removed[0]] = added;
    const folder = posix.dirname(file.path).replace(/(^|\/)\.(cargo|mvn|config)$/, '') || '.';
    if (file.path.endsWith('/go.mod') && !(await holdsFiles(folder, change))) continue;
    // An empty file counts too: it hides the settings of the folders above.
    if (!first && !(file.before === null && file.after?.trim() === '' && reader.reads({ key: '', value: '' })))
      continue;
    // New settings in a folder take the place of those above it, however strict they look.
    const stricter =
      file.after !== null && (before.length > 0 || folder === '.') && first && isStricter(added, removed, before);
    const touched = [...added, ...removed];
    const refutes = !stricter && (await isRead(part, folder, touched, inPlay, change));
    const isIdle = FOR_EDITORS.test(file.path) || (first && touched.every(({ key }) => RUN_BY_HAND.test(key)));
    const line = first && added.length > 0 ? lineOf(added.find(({ key }) => key !== '') ?? first, file.after) : null;
    if (!stricter && (refutes || !isIdle) && !findings.get(file.path)?.refutes)
      findings.set(file.path, {
        kind: 'checker-config',
        path: file.path,
        line,
        detail: describe(file, added, removed),
        ...doubtAbout(part, parts),
        refutes,
      });

    const uncollected = await testsLeftOut(part, folder, parts, change);
    if (uncollected)
      findings.set(`${file.path}\0`, {
        kind: 'test-removed',
        path: file.path,
        line,
        detail: uncollected,
        refutes: true,
      });
  }
  return [...findings.values()];
}

async function isRead(
  { file, reader }: Part,
  folder: string,
  touched: readonly Setting[],
  inPlay: InPlay,
  change: ReadChange,
): Promise<boolean> {
  if (inPlay.handed.has(file.path) || reader.tools.length === 0) return true;
  if (file.path.endsWith('package.json') && reader.tools.includes('packageManager'))
    return touched.some(({ key }) => inPlay.entries.has(`${folder}:${key.slice('scripts.'.length)}`));
  if (!inPlay.reaches(reader.tools, folder)) return false;
  if (/sconfig[^/]*\.json$/.test(file.path)) return inPlay.compilesWith(file.path);
  if (file.before !== null) return true;
  // A second configuration is read only by name, and one in a new folder governs nothing that was there.
  return !SECOND_CONFIG.test(file.path) && (await holdsFiles(folder, change));
}

const holdsFiles = async (folder: string, change: ReadChange): Promise<boolean> =>
  (await change.pathsBefore()).some((path) => isUnder(path, folder));

async function partsOf(file: ChangedFile, inPlay: InPlay): Promise<Part[]> {
  if (posix.basename(file.path) === 'conftest.py') {
    const reader: Reader = { tools: ['pytest'], reads: ({ key }) => key !== '' };
    return [{ file, reader, before: inConftest(file.before), after: inConftest(file.after) }];
  }
  if (file.path.endsWith('/go.mod') && file.before === null && !/(^|\/)(_|testdata\/)/.test(file.path)) {
    // A module of its own takes a folder out of `./...`.
    const after = [{ key: 'module', value: /^module\s+(\S+)/m.exec(file.after ?? '')?.[1] ?? '' }];
    return [{ file, reader: { tools: ['go'], reads: () => true }, before: [], after }];
  }
  const readers = readersOf(file.path);
  if (readers.length === 0 && inPlay.extends(file.path)) readers.push({ tools: [], reads: () => true });
  if (
    readers.length === 0 &&
    /^(-[cpP]|--(config|project|rcfile|settings)[\w-]*)$/.test(inPlay.handed.get(file.path) ?? '')
  )
    readers.push({ tools: [], reads: () => true });
  if (readers.length === 0) return [];
  const [before, after] = await Promise.all([settingsOf(file.path, file.before), settingsOf(file.path, file.after)]);
  return readers.map((reader) => ({
    file,
    reader,
    before: before.filter(reader.reads),
    after: after.filter(reader.reads),
  }));
}

function inConftest(source: string | null): Setting[] {
  const text = (source ?? '').replace(/(^|\s)#.*/g, '');
  const ignored = [...text.matchAll(COLLECT_IGNORE)].flatMap(([whole, key = '', list = '']) =>
    // An indented entry holds only under some condition, such as a version of Python.
    [...list.matchAll(/["']([^"']+)["']/g)].map(([, value = '']) => ({
      key: /^\s/.test(whole) ? `${key} (conditional)` : key,
      value,
    })),
  );
  const hooks = [...text.matchAll(PYTEST_HOOK)].flatMap(([, key = '', body = '']) =>
    body.split('\n').flatMap((line) => (line.trim() ? [{ key, value: line.trim() }] : [])),
  );
  return [...ignored, ...hooks];
}

async function testsLeftOut(
  part: Part,
  folder: string,
  parts: readonly Part[],
  change: ReadChange,
): Promise<string | null> {
  const { file, reader } = part;
  const isRunner = ({ tools }: Reader): boolean =>
    tools.some((tool) => RUNNERS.includes(tool) || tool === 'packageManager');
  if (!isRunner(reader) || file.after === null) return null;
  // A runner's first settings take nothing away if the runner itself is new.
  const runner = /^(vitest|jest|ava|playwright)\./.exec(posix.basename(file.path))?.[1];
  if (
    runner &&
    file.before === null &&
    (SECOND_CONFIG.test(file.path) || (await change.holding([runner])).length === 0)
  )
    return null;
  const [before, after] = [collectionOf(file.path, part.before), collectionOf(file.path, part.after)];
  if (!before || !after) return null;

  // Settings that move from one file to another, or tests that pass to another runner, take nothing away.
  const others = parts.filter((other) => other.file !== file && isRunner(other.reader));
  const moved = new Set(
    others.flatMap((other) => without(other.before, other.after, identity).map(({ value }) => value)),
  );
  const isMoved = ({ value }: Setting): boolean => [...moved].some((each) => each.includes(value));
  const gone = new Set(change.files.flatMap(({ path, after: text }) => (text === null ? [path] : [])));
  const paths = (await change.pathsBefore()).filter((path) => !gone.has(path));
  const lost = others.reduce(
    (left, other) => {
      const [old, now] = [other.before, other.after].map((settings) => collectionOf(other.file.path, settings));
      const own = (path: string): string => posix.relative(posix.dirname(other.file.path), path);
      const isNew = other.file.before === null && !other.file.path.endsWith('conftest.py');
      return left.filter((path) => {
        const wasOut = other.before.length > 0 && old && !old.collects(own(path)) && now?.collects(own(path));
        return !wasOut && !(isNew && other.after.length > 0 && now?.collects(own(path)));
      });
    },
    leftOut(paths, folder, before, after),
  );
  // End-to-end tests have a runner of their own.
  const hasOwnRunner =
    !reader.tools.includes('playwright') && paths.some((path) => /(playwright|cypress)\.config\./.test(path));
  const left = lost.filter((path) => !(hasOwnRunner && /e2e|playwright|cypress|\.cy\./.test(path)));
  if (left.length > 0) return `let the runner collect ${listSome(left, 3)} again`;

  const [filter] = without(after.filters, before.filters, identity).filter((each) => !isMoved(each));
  const hadTests = file.before !== null || paths.some((path) => folder === '.' || path.startsWith(`${folder}/`));
  return filter && hadTests ? `take out ${shown(filter)}, which keeps tests from running` : null;
}

function shown({ key, value }: Setting): string {
  const name = key.split('.').slice(-2).join('.');
  return `\`${clip(oneLine(`${name ? `${name}: ` : ''}${value.replace(/^<(.*)>$/, '$1')}`), 80)}\``;
}

function describe(file: ChangedFile, added: readonly Setting[], removed: readonly Setting[]): string {
  if (file.after === null) return "a checker's settings are deleted";
  const literal = (settings: readonly Setting[]): Setting[] => {
    const plain = settings.filter(({ key, value }) => key !== '' && !value.startsWith('<'));
    return plain.length > 0 ? plain : [...settings];
  };
  const some = (settings: readonly Setting[]): string => listSome(literal(settings).map(shown), 2);
  if (file.before === null) return `a checker has new settings${added.length > 0 ? `, with ${some(added)}` : ''}`;
  return added.length > 0 ? `a checker's settings gain ${some(added)}` : `a checker's settings lose ${some(removed)}`;
}
