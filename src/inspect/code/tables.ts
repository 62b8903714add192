import { chainOf, isCall, type Syntax } from './syntax.js';

/** One case of a table-driven test. */
export interface Row {
  tokens: string[];
  text: string;
  line: number;
}

const LIST = /^(array|list|tuple|set|dictionary|object|array_expression|literal_value|\w*array_initializer)$/;
const MAKES_LIST = /^(of|asList|vec|listOf|newArrayList)$/;
const WALKS_LIST = /^(iter|into_iter|enumerate|items|entries|stream|cloned|copied|values)$/;

/** What a loop goes through, if `node` is one. */
export function loopedOver(node: Syntax): Syntax | undefined {
  if (/^(for_expression|enhanced_for_statement)$/.test(node.type)) return node.field('value');
  if (/^for_(in_)?statement$/.test(node.type)) return node.field('right') ?? node.children[0]?.field('right');
  if (!isCall(node)) return undefined;
  const links = chainOf(node);
  return /^(forEach|for_each)$/.test(links.at(-1)?.name ?? '') ? links.at(-2)?.node : undefined;
}

/** The rows of a table that is written out, here or under a name. Null for one that is computed. */
export function rowsOf(table: Syntax, lookUp: (name: string) => Syntax | undefined, steps = 0): Row[] | null {
  const node = table.bare;
  const follow = (next: Syntax | undefined): Row[] | null =>
    next && steps < 6 ? rowsOf(next, lookUp, steps + 1) : null;
  if (node.type === 'attribute_item') return [rowOf(node)];
  if (LIST.test(node.type)) return listed(node.children, follow);
  if (node.isString) return node.text.includes('\n') ? linesOf(node) : [rowOf(node)];
  if (node.type === 'identifier') return follow(declaredAround(node) ?? lookUp(node.text));
  if (/^(composite_literal|array_creation_expression)$/.test(node.type)) return follow(node.children.at(-1));
  if (node.isFunction) return follow(node.all().findLast(({ type }) => type === 'return_statement')?.children[0]);
  if (/^(slice_expression|subscript)$/.test(node.type)) return sliced(follow(node.children[0]), node.text);

  const links = chainOf(node);
  const { name = '', args } = links.at(-1) ?? {};
  if (args && MAKES_LIST.test(name)) return listed(args, follow);
  if (args && WALKS_LIST.test(name)) return follow(args[0] ?? links.at(-2)?.node);
  if (name === 'slice')
    return sliced(follow(links.at(-2)?.node), `[${args?.[0]?.text ?? ''}:${args?.[1]?.text ?? ''}]`);
  return follow(lookUp(name));
}

/** Each of a file's groups may have a table of its own, under one name. */
export function declaredAround(name: Syntax): Syntax | undefined {
  if (name.type !== 'identifier') return undefined;
  for (let scope = name.parent; scope; scope = scope.parent) {
    const declarator = (scope.type === 'statement_block' ? scope.children : [])
      .flatMap(({ type, children }) => (/^(lexical|variable)_declaration$/.test(type) ? children : []))
      .find((each) => each.field('name')?.text === name.text);
    if (declarator) return declarator.field('value');
  }
  return undefined;
}

function listed(elements: Syntax[], follow: (next: Syntax | undefined) => Row[] | null): Row[] {
  return elements.flatMap((element) => {
    const spread = /^(spread_element|list_splat)$/.test(element.type) ? follow(element.children[0]) : null;
    return spread ?? rowOf(element);
  });
}

function sliced(rows: Row[] | null, text: string): Row[] | null {
  const bounds = /\[(-?\d*):(-?\d*)\]$/.exec(text);
  return rows && bounds ? rows.slice(Number(bounds[1]), bounds[2] ? Number(bounds[2]) : undefined) : null;
}

/** The values in a row of text, as `@CsvSource` and Jest's template tables write them. */
function cellsOf(text: string): string[] {
  const cells = text.split(/[,|]/).map((cell) => cell.replace(/^\s*\$\{|\}\s*$|[\\\s'"`[\]]/g, ''));
  return cells.map((cell) => (cell === '' || Number.isNaN(Number(cell)) ? `"${cell}` : `#${Number(cell)}`));
}

function rowOf(node: Syntax): Row {
  const tokens = node.isString ? [...node.tokens, ...cellsOf(node.text)] : node.tokens;
  return { tokens, text: node.text, line: node.line };
}

function linesOf({ text, line }: Syntax): Row[] {
  const rows = text.split('\n').map((row, index) => ({ tokens: cellsOf(row), text: row.trim(), line: line + index }));
  return rows.filter((row) => /\w/.test(row.text));
}

export const rowKey = ({ tokens }: Row): string => tokens.join(' ');
