import type { Syntax } from '../syntax.js';
import type { Contents, Language, Skip } from './language.js';

const TEST = /^#\[(\w+::)*(test|rstest|test_case|quickcheck|proptest|wasm_bindgen_test)\b/;
/** What tests share, or what is only timed. */
const HOLDS_NO_TESTS = /^(tests?_)?(common|helpers?|utils?|support|macros|fixtures?|mocks?|bench(es)?)$/;
const CASE = /^#\[(case|test_case)\b/;

function skipsOf(node: Syntax): Skip[] {
  const text = node.text.replace(/\s/g, '');
  if (/^#\[ignore\b|^#!?\[cfg\(.*(any\(\)|not\(test\)|\b(false|FALSE|never)\b)/.test(text)) {
    return [{ node, always: true }];
  }
  return /^#!?\[cfg\((?!test\))|^#\[cfg_attr\(.*,ignore\b/.test(text) ? [{ node, always: false }] : [];
}

function read(root: Syntax, path: string): Contents {
  const contents: Contents = { tests: [], definitions: new Map() };

  // Nothing calls a test, so what a macro defines under such a name is a helper.
  const isCalled = (name: string): boolean => root.text.split(new RegExp(`(?<![\\w.])${name}\\(`)).length > 1;

  function visit(block: Syntax, suite: string, outerMarks: Syntax[], isTestCode: boolean): void {
    const inherited = [...outerMarks, ...block.children.filter(({ type }) => type === 'inner_attribute_item')];
    let own: Syntax[] = [];
    for (const statement of block.children) {
      if (statement.type === 'attribute_item') {
        own.push(statement);
        continue;
      }
      const node = statement.bare;
      const marks = [...inherited, ...own];
      const name = node.field('name')?.text ?? '';
      const body = node.field('body');
      // A source file may have loose tests beside its own modules.
      const isAmongTests = isTestCode && (suite !== '' || /(^|\/)tests?(\/|\.rs$)/.test(path));
      const isForTests = isAmongTests || /^tests?$/.test(name) || own.some(({ text }) => /cfg\(.*\btest\b/.test(text));
      const test = { name, suite, line: node.line, marks, tables: [], skips: marks.flatMap(skipsOf) };

      if (node.type === 'mod_item' && body) visit(body, `${suite}/${name}`, marks, isForTests || isTestCode);
      else if (
        node.type === 'mod_item' &&
        isForTests &&
        !HOLDS_NO_TESTS.test(name) &&
        !own.some(({ text }) => text.startsWith('#[path'))
      )
        contents.tests.push({ ...test, name: `mod ${name}`, body: node });
      else if (node.type === 'macro_invocation') {
        const tree = node.children.at(-1);
        const [first, ...rest] = tree?.children ?? [];
        // A macro that is given a name and some arguments is the usual way to stamp out tests.
        const stampsTest = (isAmongTests || /^\w*test\w*!/.test(node.text)) && tree?.text.startsWith('(');
        if (tree && stampsTest && first?.type === 'identifier' && rest.length > 0 && !isCalled(first.text)) {
          contents.tests.push({
            ...test,
            name: first.text,
            body: tree,
            marks: [...marks, ...node.children.slice(0, 1)],
          });
        } else if (tree && node.text.includes('#[test]')) visit(tree, suite, marks, true);
      } else if (body && own.some(({ text }) => TEST.test(text))) {
        const tables = own.filter(({ text }) => CASE.test(text));
        const mustThrow = own.find(({ text }) => /^#\[should_(panic|fail)/.test(text));
        contents.tests.push({ ...test, body, tables, mustThrow });
      } else if (node.type === 'macro_definition' || isTestCode) {
        // Tests with names of their own inside a macro are there for each use of it.
        const rules = node.type === 'macro_definition' && /#\[test\]\s+fn \w/.test(node.text) ? node.children : [];
        for (const tree of rules.flatMap((rule) => rule.field('right') ?? []))
          visit(tree, `${suite}/${name}`, marks, true);
        contents.definitions.set(name, node.field('value') ?? node);
      }
      own = [];
    }
  }

  // With `#[test]` at its top level, the whole file is test code.
  visit(root, '', [], /^#\[(\w+::)*test\b/m.test(root.text));
  return contents;
}

/** Cargo builds a file in a folder under `tests` only when a `mod` names it. */
export const rust: Language = { collected: /^(?!(?!(.*\/)?src\/)(.*\/)?tests\/.+\/(?!main\.rs))/, read };
