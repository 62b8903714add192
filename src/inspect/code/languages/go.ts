import type { Syntax } from '../syntax.js';
import type { Contents, Language, Skip } from './language.js';

const TEST = /^(Test|Fuzz|Example)($|[^a-z])/;

const PLATFORM =
  /_(windows|darwin|linux|plan9|js|wasm|ios|android|solaris|aix|\w+bsd|386|amd64|arm(64)?|s390x|mips\w*)_test\.go$/;

function read(root: Syntax, path: string): Contents {
  const contents: Contents = { tests: [], definitions: new Map() };
  const skips: Skip[] = [];
  const clause = root.children[0];
  const constraint = /^\/\/(?:go:build| \+build) (.*)/m.exec(root.text.split(/^package /m)[0] ?? '')?.[1];
  // A release of Go in a constraint is met sooner or later.
  if (clause && constraint && !/^go1\.\d+\s*$/.test(constraint)) {
    skips.push({ node: clause, always: /^(ignore|never|false)\b/.test(constraint) });
  }
  if (clause && skips.length === 0 && PLATFORM.test(path)) skips.push({ node: clause, always: false });
  const main = root.children.find((node) => node.isFunction && node.field('name')?.text === 'TestMain');
  if (main && !/\.Run\(|[(,] ?m[,)]/.test(main.text)) {
    const off = [{ node: main, always: true }];
    contents.tests.push({
      name: 'TestMain',
      suite: '',
      line: main.line,
      body: main,
      marks: [],
      tables: [],
      skips: off,
      focus: main,
    });
  }

  for (const node of root.children) {
    const name = node.field('name')?.text ?? '';
    const body = node.field('body');
    if (node.type === 'var_declaration' || node.type === 'const_declaration') {
      for (const spec of node.all().filter(({ type }) => type.endsWith('_spec'))) {
        contents.definitions.set(spec.field('name')?.text ?? '', spec.field('value') ?? spec);
      }
    }
    if (!node.isFunction || !body || node === main) continue;
    // An example with no output is compiled and never run.
    if (TEST.test(name) && (!name.startsWith('Example') || /\/\/ *(unordered )?output:/i.test(body.text))) {
      const suite = node.field('receiver')?.tokens.at(-1) ?? '';
      contents.tests.push({ name, suite, line: node.line, body, marks: [], tables: [], skips });
    } else {
      contents.definitions.set(name, node);
    }
  }
  return contents;
}

export const go: Language = { collected: /(^|\/)[^/_.][^/]*_test\.go$/, read };
