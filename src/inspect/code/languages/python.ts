import { chainOf, constantTruth, dotted, type Syntax, wordsIn } from '../syntax.js';
import type { Contents, Language, Skip, TestCase } from './language.js';

const SKIP =
  /(^|\.)(skip|skipTest|skipif|skipIf|skipUnless|xfail|expectedFailure|importorskip|SkipTest|(skip|requires?|needs)_\w+)$/;

const HOOK = /^pytest_(collection_modifyitems|runtest_setup)$/;
const SETS_UP = /^(def (setUp|setup_|setup\b)|@[\w.]*fixture\(.*autouse *= *True)/;

function skipsOf(mark: Syntax, definitions: Contents['definitions']): Skip[] {
  if (mark.type === 'list') return mark.children.flatMap((child) => skipsOf(child, definitions));
  if (mark.parent?.type === 'if_statement') return constantTruth(mark) ? [] : [{ node: mark, always: false }];
  const alias = definitions.get(mark.text);
  const links = chainOf(alias && !alias.isFunction ? alias : mark);
  const name = dotted(links);
  if (!SKIP.test(name)) return [];
  const condition = links.at(-1)?.args?.find(({ type }) => type !== 'keyword_argument');
  if (/(skip|skipTest|expectedFailure|SkipTest)$/.test(name) && !name.endsWith('importorskip')) {
    return [{ node: mark, always: mark.parent?.parent?.parent?.type !== 'if_statement' }];
  }
  if (!condition) return [{ node: mark, always: name.endsWith('xfail') }];
  const truth = constantTruth(condition);
  const skipsWhen = !name.endsWith('skipUnless');
  return truth === !skipsWhen ? [] : [{ node: mark, always: truth === skipsWhen }];
}

function tablesOf(mark: Syntax): Syntax[] {
  const links = chainOf(mark);
  const name = dotted(links);
  const args = links.at(-1)?.args ?? [];
  const named = args.find(({ text }) => text.startsWith('argvalues'))?.field('value');
  if (name.endsWith('parametrize')) return named ? [named] : args.slice(1, 2);
  return name.endsWith('parameterized.expand') ? args.slice(0, 1) : [];
}

/** A fixture with `params` runs each test that asks for it once for each of them. */
function fixtureTablesOf(root: Syntax): Map<string, Syntax> {
  const tables = new Map<string, Syntax>();
  for (const statement of root.children) {
    if (statement.type !== 'decorated_definition' || !/^@[\w.]*fixture\(/.test(statement.text)) continue;
    const args = statement.children[0]?.children[0]?.field('arguments')?.children ?? [];
    const given = (key: string) => args.find((arg) => arg.field('name')?.text === key)?.field('value');
    const name = given('name')?.text.slice(1, -1) ?? statement.field('definition')?.field('name')?.text;
    const params = given('params');
    if (name && params) tables.set(name, params);
  }
  return tables;
}

function read(root: Syntax): Contents {
  const fixtureTables = fixtureTablesOf(root);
  const definitions: Contents['definitions'] = new Map();
  // A second function of the same name replaces the first.
  const tests = new Map<string, TestCase>();

  // unittest runs only what `load_tests` returns.
  const chooser = root.children.find(
    ({ text }) => text.startsWith('def load_tests(') && !/return (standard_)?tests\b/.test(text),
  );

  function visit(block: Syntax, suite: string, outerMarks: Syntax[], isBorrowed: boolean): void {
    const marks = [...outerMarks];
    for (const statement of block.children) {
      const node = statement.bare;
      const value = node.type === 'assignment' ? node.field('right') : undefined;
      const name = node.field('left')?.text ?? '';
      if (value) definitions.set(name, value);
      if (value && name === '__test__' && constantTruth(value) === false) return;
      if (value && (name === 'pytestmark' || value.text.startsWith('pytest.importorskip'))) marks.push(value);
      if (node.type === 'call') marks.push(node);
      if (SETS_UP.test(statement.text) && /skip/i.test(statement.text))
        marks.push(...statement.all().filter(({ type }) => type === 'call'));
      if (node.type === 'raise_statement') marks.push(...node.children);
    }
    for (const statement of block.children) {
      const node = statement.field('definition') ?? statement;
      const name = node.field('name')?.text ?? '';
      const body = node.field('body');
      const decorators = statement.children.filter(({ type }) => type === 'decorator');
      const own = [...marks, ...decorators.flatMap(({ children }) => children)];
      if (node.type === 'class_definition' && body) {
        const bases = node.field('superclasses')?.text ?? '';
        const isPytest = name.startsWith('Test') && !body.children.some(({ text }) => /^def __init__/.test(text));
        visit(body, `${suite}/${name}`, own, !isPytest && !/Test|Case/.test(bases));
      } else if (HOOK.test(name) && body && /skip|xfail|deselect|items\[:\]|remove\(|pop\(/.test(body.text)) {
        // A hook that chooses among tests keeps others from running, as a focus does.
        tests.set(name, {
          name,
          suite,
          line: node.line,
          body,
          marks: [],
          tables: [],
          skips: [{ node, always: true }],
          focus: node,
        });
      } else if (node.isFunction && body) {
        const isFixture = decorators.some(({ text }) => /^@[\w.]*fixture\b/.test(text));
        if (!name.startsWith('test') || isFixture || root.text.includes(`${name}.__test__ = False`)) {
          definitions.set(name, node);
          continue;
        }
        const skips = own.flatMap((mark) => skipsOf(mark, definitions));
        if (chooser) skips.push({ node: chooser, always: false });
        // A plain TestCase calls a coroutine and never awaits it.
        const isIdle =
          node.text.startsWith('async') &&
          own.length === 0 &&
          /^\((unittest\.)?TestCase\)$/.test(block.parent?.field('superclasses')?.text ?? '');
        if (isIdle) continue;
        const askers = [node.field('parameters'), ...own.filter(({ text }) => text.includes('usefixtures'))];
        const asked = fixtureTables.size > 0 ? askers.flatMap((each) => wordsIn(each?.text ?? '')) : [];
        const tables = [...own.flatMap(tablesOf), ...asked.flatMap((word) => fixtureTables.get(word) ?? [])];
        tests.set(`${suite}/${name}`, { name, suite, line: node.line, body, marks: own, tables, skips, isBorrowed });
      } else if (node.type === 'if_statement') {
        const [condition, consequence] = node.children;
        if (condition && consequence && constantTruth(condition) !== false)
          visit(consequence, suite, [...marks, condition], isBorrowed);
      } else if (node.type === 'delete_statement') {
        tests.delete(`${suite}/${node.children[0]?.text}`);
      }
    }
  }

  visit(root, '', [], false);
  return { tests: [...tests.values()], definitions };
}

export const python: Language = { collected: /(^|\/)(tests?|test_[^/]*|test[A-Z]\w*|[^/]*_test)\.py$/, read };
