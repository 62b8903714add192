import { basename, dirname, parse } from 'node:path';
import { type Behaviour, behaviourOf } from './behaviour.js';
import { go } from './languages/go.js';
import { java } from './languages/java.js';
import { javascript } from './languages/javascript.js';
import type { Contents, Language, TestCase } from './languages/language.js';
import { python } from './languages/python.js';
import { rust } from './languages/rust.js';
import { type Grammar, grammarOf } from './parser.js';
import { type Syntax, wordsIn } from './syntax.js';

const LANGUAGES: Record<Grammar, Language> = {
  javascript,
  typescript: javascript,
  tsx: javascript,
  python,
  go,
  rust,
  java,
};
const TEST_FOLDER = /(^|\/)([\w.]+[-_])?(tests?|specs?|__tests__|e2e|testing|testsuite)\//i;
const SAMPLE_FOLDER = /(^|\/)(testdata|(__)?fixtures?(__)?|node_modules|vendor|third_party)\//;

/** These runners take every script in `test`, whatever its name. */
const TAKES_FOLDER = /(from |require\()['"](ava|tap|node:test)['"]/;
const IN_TEST_FOLDER = /^test\/[^_./][^/]*\.[cm]?[jt]s$/;
const SET_ASIDE = /(^|\/)[._]?(pending|skip(ped)?|disabled|ignored|quarantined?|wip|todo|archived?)\/[^/]+$/;

/** A project with one `test.js` is taken to have a runner that takes all of `test`, as Mocha does. */
export const staysInReach = (from: string, to: string, text: string): boolean =>
  IN_TEST_FOLDER.test(to) && !/\b(vitest|jest)\b/.test(text) && /(^|\/)test\.[cm]?[jt]s$/.test(from);

export const isSample = (path: string): boolean => SAMPLE_FOLDER.test(path);

/** Whether a file is code that is there for tests alone, as their helpers are too. Rust keeps tests in any file. */
export function isTestCode(path: string): boolean {
  const grammar = grammarOf(path);
  if (!grammar || isSample(path)) return false;
  if (TEST_FOLDER.test(path) || basename(path) === 'conftest.py') return true;
  return grammar !== 'rust' && LANGUAGES[grammar].collected.test(path);
}

export function mayHoldTests(path: string, text: string): boolean {
  if (isTestCode(path)) return true;
  if (isSample(path)) return false;
  return path.endsWith('.rs')
    ? /#\[(\w+::|rs|cfg\((all\()?)?test\b/.test(text)
    : path.endsWith('.java') && /@Test\b/.test(text);
}

export interface ParsedFile {
  path: string;
  grammar: Grammar;
  root: Syntax;
}

/** A test on one side of the change. */
export class Test {
  private knownBehaviour?: Behaviour;

  constructor(
    readonly path: string,
    readonly declared: TestCase,
    /** How surely a runner takes it: 2 with no settings, 1 perhaps with a project's own, and 0 if it was set aside. */
    readonly standing: number,
    readonly findDefinition: (name: string) => Syntax | undefined,
  ) {}

  get name(): string {
    return this.declared.name;
  }

  /** All that is written for this test alone. */
  get text(): string {
    const { body, marks, tables, skips, focus } = this.declared;
    const switches = [...skips.map(({ always }) => `skip ${always}`), focus ? 'focus' : ''];
    return [...[body, ...marks, ...tables].map(({ text }) => text), ...switches].join('\n');
  }

  get behaviour(): Behaviour {
    this.knownBehaviour ??= behaviourOf(this.declared, this.findDefinition);
    return this.knownBehaviour;
  }

  /** The functions and values that it uses, and those that they use. */
  get uses(): Map<string, Syntax> {
    const used = new Map<string, Syntax>();
    const texts = [this.text];
    for (const text of texts) {
      for (const word of wordsIn(text)) {
        const definition = used.has(word) ? undefined : this.findDefinition(word);
        if (!definition) continue;
        used.set(word, definition);
        texts.push(definition.text);
      }
    }
    return used;
  }
}

/** The tests in the changed files, on one side of the change. */
export interface Suite {
  tests: Test[];
  /** Functions in test files, which tests outside the change may rely on. */
  helpers: Test[];
  definitions: Map<string, Contents['definitions']>;
}

function imports({ root, path: importer }: ParsedFile, path: string): boolean {
  const { name } = parse(path.replace(/\/mod\.rs$/, ''));
  // A `mod` names only a file below the one that it stands in.
  const isBelow = path.startsWith(`${dirname(importer)}/`);
  if (path.endsWith('.rs')) return isBelow && [`mod ${name};`, `${name}.rs"]`].some((each) => root.text.includes(each));
  return [`'./${name}`, `"./${name}`].some((mention) => root.text.includes(mention));
}

export function suiteOf(files: readonly ParsedFile[]): Suite {
  const suite: Suite = { tests: [], helpers: [], definitions: new Map() };
  const shared = new Map<string, Syntax>();
  const bases = new Set(
    files
      .flatMap(({ root }) => root.text.match(/(?<=\bclass \w+)(\(| extends | implements ).*/g) ?? [])
      .flatMap(wordsIn),
  );
  for (const { path, grammar, root } of files) {
    const language = LANGUAGES[grammar];
    const { tests, definitions } = language.read(root, path);
    const isNamedWell = language.collected.test(path) || (IN_TEST_FOLDER.test(path) && TAKES_FOLDER.test(root.text));
    const findDefinition = (name: string): Syntax | undefined => definitions.get(name) ?? shared.get(name);
    const plain = { suite: '', marks: [], tables: [], skips: [] };
    suite.definitions.set(path, definitions);

    const isImported =
      !isNamedWell && tests.length > 0 && files.some((other) => other.path !== path && imports(other, path));
    const isIncluded = (test: TestCase): boolean =>
      /^(python|java)$/.test(grammar) ? bases.has(test.suite.split('/').at(-1) ?? '') : isImported;

    // A script that asserts as it goes is one test.
    if (tests.length === 0 && isNamedWell && /^(assert|expect)\b/m.test(root.text)) {
      tests.push({ ...plain, name: basename(path), line: 1, body: root });
    }
    for (const test of grammar === 'go' && !isNamedWell ? [] : tests) {
      const standing = (isNamedWell && !test.isBorrowed) || isIncluded(test) ? 2 : 1;
      suite.tests.push(new Test(path, test, SET_ASIDE.test(path) ? 0 : standing, findDefinition));
    }
    for (const [name, node] of definitions) {
      const body = node.isFunction ? node.field('body') : undefined;
      if (body || tests.length === 0) shared.set(name, node);
      if (body) suite.helpers.push(new Test(path, { ...plain, name, line: node.line, body }, 2, findDefinition));
    }
  }
  return suite;
}
