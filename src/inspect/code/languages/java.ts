import type { Syntax } from '../syntax.js';
import type { Contents, Language } from './language.js';

const TEST = /^(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate|Theory|Property)$/;
const SKIP = /^(Ignore|Disabled\w*|Enabled\w+)$/;

const nameOf = (node: Syntax): string => node.field('name')?.text.split('.').at(-1) ?? '';
const modifiersOf = (node: Syntax): Syntax | undefined => node.children.find(({ type }) => type === 'modifiers');
const isOff = (mark: Syntax): boolean =>
  /^(Ignore|Disabled)$/.test(nameOf(mark)) || /enabled *= *false/.test(mark.text);

function read(root: Syntax): Contents {
  const contents: Contents = { tests: [], definitions: new Map() };
  const isJupiter = root.text.includes('org.junit.jupiter');

  function visitClass(node: Syntax, suite: string, outerMarks: Syntax[]): void {
    const classMarks = [...outerMarks, ...(modifiersOf(node)?.children ?? [])];
    const keywords = modifiersOf(node)?.operator ?? '';
    const isLost = suite !== '' && !keywords.includes('static') && !modifiersOf(node)?.text.includes('Nested');
    const members = node.field('body')?.children ?? [];
    const path = `${suite}/${nameOf(node)}`;
    // JUnit 3 goes by names. A class that has annotated tests is not run in that way.
    const goesByName =
      node.field('superclass') !== undefined && !/import org\.(junit\.(jupiter|Test)|testng)/.test(root.text);

    // With TestNG, a mark on the class makes a test of each public method.
    const marksAll = modifiersOf(node)?.children.some((mark) => nameOf(mark) === 'Test');
    const assumptions = members.filter(({ text }) => /^@Before\w*[\s\S]*\bassume[A-Z]/.test(text));

    for (const member of members) {
      const own = modifiersOf(member)?.children ?? [];
      const name = nameOf(member);
      const body = member.field('body');
      if (member.type === 'class_declaration') visitClass(member, path, classMarks);
      for (const variable of member.type === 'field_declaration' ? member.children : []) {
        const value = variable.field('value');
        if (value) contents.definitions.set(nameOf(variable), value);
      }
      if (!member.isFunction || !body) continue;
      const isPublicMethod =
        /public/.test(modifiersOf(member)?.operator ?? '') && member.field('type')?.text === 'void';
      const isMarked =
        own.some((mark) => TEST.test(nameOf(mark))) ||
        (goesByName && name.startsWith('test')) ||
        (marksAll && isPublicMethod && !own.some((mark) => /^(Before|After|DataProvider)/.test(nameOf(mark))));
      if (!isMarked || /private|static/.test(modifiersOf(member)?.operator ?? '')) {
        // A call tells overloads apart by its count of arguments. The name alone means the longest, which the others call.
        contents.definitions.set(`${name}/${member.field('parameters')?.children.length}`, member);
        if (member.text.length > (contents.definitions.get(name)?.text.length ?? 0))
          contents.definitions.set(name, member);
        continue;
      }
      const marks = [...classMarks, ...own];
      contents.tests.push({
        name,
        suite: path,
        line: member.field('name')?.line ?? member.line,
        body,
        marks,
        tables: own.flatMap((mark) => tablesOf(mark, name, members)),
        skips: [...marks.filter((mark) => SKIP.test(nameOf(mark)) || isOff(mark)), ...assumptions].map((node) => ({
          node,
          always: isOff(node),
        })),
        mustThrow: own.find((mark) => nameOf(mark) === 'Test' && /expected\w* *=/.test(mark.text)),
        isBorrowed: keywords.includes('abstract') || (isJupiter && isLost),
      });
    }
  }

  for (const node of root.children) if (/^(class|interface)_declaration$/.test(node.type)) visitClass(node, '', []);
  return contents;
}

function tablesOf(mark: Syntax, testName: string, members: Syntax[]): Syntax[] {
  if (nameOf(mark) === 'MethodSource' || mark.text.includes('dataProvider')) {
    const source = /"(\w+)"/.exec(mark.text)?.[1] ?? testName;
    return members.filter((member) => nameOf(member) === source && !member.text.includes('@ParameterizedTest'));
  }
  if (!/^(Value|Csv|Enum)Source$/.test(nameOf(mark))) return [];
  const values = mark.all();
  const table = values.find(({ type }) => type.endsWith('array_initializer')) ?? values.find((node) => node.isString);
  return table ? [table] : [];
}

export const java: Language = { collected: /(^|\/)(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.java$/, read };
