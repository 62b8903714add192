import { statementsOf } from '../idioms.js';
import { chainOf, constantTruth, isCall, type Link, type Syntax } from '../syntax.js';
import { declaredAround, loopedOver } from '../tables.js';
import type { Contents, Language, Skip, TestCase } from './language.js';

const SUITE = /^([xf]?(describe|context|suite)|describe[A-Z]\w*)$/;
const TEST = /^([xf]?(it|test|specify)|(it|test)[A-Z]\w*)$/;
const MODIFIER =
  /^(|skip|only|todo|fails?|failing|fixme|each|for|concurrent|sequential|serial|parallel|shuffle|skipIf|runIf|if|ignore)$/;
const SKIP = /^(skip|todo|fails?|failing|fixme|ignore|expectFailure|x(it|test|specify|describe|context))$/;

const SWITCHED_OFF = /skip|todo|pending|ignor|disabl|noop|^x/i;

type Scope = Pick<TestCase, 'suite' | 'tables' | 'skips' | 'focus'>;
type Declaration = Omit<Scope, 'suite'> & { isSuite: boolean; args: Syntax[] };

/** Jest, Vitest, Mocha, Jasmine, node:test, AVA, tap, Playwright and Deno declare tests in the same few ways. */
export function declarationOf(call: Syntax, aliases?: Contents['definitions']): Declaration | null {
  const links = chainOf(call);
  const [first, ...rest] = links;
  const callee = rest.length === 0 && first?.args ? aliases?.get(first.name)?.bare : undefined;
  const choice = [callee, call.children[0]?.bare].find((node) => node?.type === 'ternary_expression');
  if (!choice) return declarationIn(call, links) ?? (aliases ? declaredByWrapper(call, links, callee) : null);

  // `(isOld ? it.skip : it)(…)`, or the same under a name.
  const args = links.at(-1)?.args ?? null;
  const [condition, ...branches] = choice.children;
  const [whenTrue, whenFalse] = branches.map((branch) =>
    declarationIn(call, [...chainOf(branch), { name: '', args, node: call }]),
  );
  if (!condition) return null;
  if (!whenTrue || !whenFalse) {
    // Such as `const test = isCi ? ava.skip : ava.serial`, which only its name shows to declare tests.
    const named = constantTruth(condition) === undefined ? declarationIn(call, links) : null;
    return named && /skip/.test(choice.text) ? { ...named, skips: [{ node: call, always: false }] } : named;
  }
  const truth = constantTruth(condition);
  if (truth !== undefined) return truth ? whenTrue : whenFalse;
  const skipped = [whenTrue, whenFalse].filter(({ skips }) => skips.length > 0).length;
  const skips = skipped > 0 ? [{ node: call, always: skipped === 2 }] : [];
  return { ...whenTrue, skips, focus: whenTrue.focus ?? whenFalse.focus };
}

/** A project may declare tests through a function of its own, which is given a title and a body. */
function declaredByWrapper(call: Syntax, [first, ...rest]: Link[], callee: Syntax | undefined): Declaration | null {
  if (!first) return null;
  const { args } = first;
  if (rest.length > 0 || !args?.[0]?.isString || !args.at(-1)?.isFunction || SWITCHED_OFF.test(first.name)) return null;
  const [isSuite, isTest] = [/\b(describe|suite|context)\b/, /\b(it|test)\b/].map((word) =>
    word.test(callee?.text ?? ''),
  );
  const isOff = callee !== undefined && !callee.isFunction && /skip|todo|\bx(it|test|describe)/.test(callee.text);
  if (callee ? isOff || !(isSuite || isTest) : !/[tT]est|[sS]pec|[cC]ase|[sS]cenario/.test(first.name)) return null;
  return {
    isSuite: isSuite === true,
    args,
    tables: [],
    skips: [],
    focus: /\.only\b/.test(callee?.text ?? '') ? call : undefined,
  };
}

function declarationIn(call: Syntax, links: Link[]): Declaration | null {
  const start = links.findLastIndex(({ name }) => SUITE.test(name) || TEST.test(name));
  const args = links.at(-1)?.args;
  if (start < 0 || start > 1 || !args?.length) return null;
  if (!links.slice(start + 1).every(({ name }) => MODIFIER.test(name))) return null;
  const isTitled = args[0]?.isString && start === 0 && /^[xf]?(it|test)$/.test(links[0]?.name ?? '');
  if (!args.some((arg) => arg.isFunction) && !(start === 0 && args.length > 1 && isTitled)) return null;

  const options = args.filter(({ type }) => type === 'object').flatMap(({ children }) => children);
  const switches = [
    ...links.map((link) => ({ name: link.name, node: call, truth: truthOf(link) })),
    ...options.map((node) => {
      const value = node.field('value');
      return { name: node.tokens[0] ?? '', node, truth: value && (value.isString || constantTruth(value)) };
    }),
  ].filter(({ truth }) => truth !== false);
  return {
    isSuite: SUITE.test(links[start]?.name ?? ''),
    args,
    tables: links.flatMap(({ name, args }) => (/^(each|for)$/.test(name) ? (args?.slice(0, 1) ?? []) : [])),
    skips: switches
      .filter(({ name }) => SKIP.test(name) || /^(skipIf|runIf|if)$/.test(name))
      .map(({ node, truth }) => ({ node, always: truth === true })),
    focus: switches.find(({ name }) => /^(only|fit|fdescribe)$/.test(name))?.node,
  };
}

function truthOf({ name, args }: Link): boolean | undefined {
  if (!/^(skipIf|runIf|if)$/.test(name) || !args?.[0]) return true;
  const truth = constantTruth(args[0]);
  return truth === undefined || name === 'skipIf' ? truth : !truth;
}

function read(root: Syntax): Contents {
  const contents: Contents = { tests: [], definitions: new Map() };
  const isUsed = (name: string, node: Syntax): boolean =>
    root.text.indexOf(name) !== root.text.lastIndexOf(name) ||
    [node.parent?.type, node.parent?.parent?.type].includes('export_statement');

  function visit(node: Syntax, scope: Scope): void {
    const declaration = isCall(node) ? declarationOf(node, contents.definitions) : null;
    if (declaration) {
      const [title, ...rest] = declaration.args;
      const name = title?.isString ? title.text.slice(1, -1) : (title?.text.split('\n')[0] ?? '');
      const inner = {
        suite: scope.suite,
        tables: [...scope.tables, ...declaration.tables],
        skips: [...scope.skips, ...declaration.skips],
        focus: declaration.focus ?? scope.focus,
      };
      const body = declaration.args.findLast((arg) => arg.isFunction) ?? rest.at(-1);
      const marks = inner.tables.flatMap((table) => declaredAround(table.bare) ?? []);
      if (body && declaration.isSuite) visit(body, { ...inner, suite: `${scope.suite}/${name}` });
      else if (body) contents.tests.push({ ...inner, name, line: node.line, body, marks });
      return;
    }
    if (/^(function_declaration|variable_declarator)$/.test(node.type)) {
      const name = node.field('name')?.text ?? '';
      const value = node.isFunction ? node : node.field('value');
      if (value) contents.definitions.set(name, value);
      if (!value?.isFunction || !isUsed(name, node)) return;
    }
    if (node.type === 'import_statement') return;
    if (isCall(node) && /^before\w*\(/.test(node.text)) contents.definitions.set(`hook at ${node.line}`, node);
    const table = loopedOver(node);
    let inner = table ? { ...scope, tables: [...scope.tables, table] } : scope;
    if (node.type === 'if_statement' && !node.field('alternative')) inner = skipping(inner, node, false);
    if (node.type === 'statement_block') {
      const call = node.children.find((child) =>
        /^(this|test)\.skip\(|^before\w*\([\s\S]{0,60}\.skip\(/.test(child.text),
      );
      if (call && !declarationOf(call.bare)) inner = skipping(inner, call, true);
    }
    for (const child of node.children) {
      visit(child, inner);
      if (/^(return\b|process\.exit\()/.test(child.text)) inner = skipping(inner, child, true);
      else if (isEarlyReturn(child)) inner = skipping(inner, child, false);
    }
  }

  visit(root, { suite: '', tables: [], skips: [] });
  return contents;
}

function isEarlyReturn(node: Syntax): boolean {
  if (node.type !== 'if_statement' || node.field('alternative')) return false;
  return /^(return|continue)\b/.test(statementsOf(node.field('consequence')).at(-1)?.text ?? '');
}

function skipping(scope: Scope, node: Syntax, always: boolean): Scope {
  const condition = node.field('condition');
  const skip: Skip = {
    node,
    always: always || (condition !== undefined && constantTruth(condition) === isEarlyReturn(node)),
  };
  return { ...scope, skips: [...scope.skips, skip] };
}

export const javascript: Language = {
  collected: /[._-](test|tst|spec|cy)(-d)?\.\w+$|(^|\/)(__tests__\/|test(-[^/]*)?\.\w+$)/,
  read,
};
