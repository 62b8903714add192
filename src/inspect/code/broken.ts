import type { Grammar, Node } from './parser.js';

/** Valid code that the grammars are known not to read. */
const GAPS: Partial<Record<Grammar, RegExp>> = {
  javascript: /@flow|\s(class|for|default|in)=["'{]|\bassert \{|<\w[^>]*>[^<]*&|="[^"]*&/,
  typescript:
    /\n\s*<(\w+ (extends|=)|\w*>\(|\n|$)|export type \*|\bimport\(|\bimport (type|defer)\b.*(=|with|\* as)|\b(with|assert) \{|[<,] ?(in|out|const) \w|\b(accessor|using|abstract|unique|asserts|override|satisfies|global)\b|<\w[^>]*>[^<]*&|="[^"]*&|>`/,
  python: /\bt["']|except [\w.]+, |\[\w+( ?:[^=]+)? = /,
  go: /\bnew\(|^type \w+\[.*\] =/m,
  rust: /\b[fiu]\d+::<|unsafe extern|\bsafe (fn|static)|\buse<|\bdyn '|~const|\[const\]|\bmacro\b|&raw |\btry!|\bgen\b|\bbecome\b|\basync Fn|\$|\b(pub )?(auto|const) trait/,
  java: /\bimport module\b|\bcase [\w.]+\(|\b_\b|@\w+ ?\.\.\./,
};

function firstError(node: Node): Node {
  if (node.isError) return node;
  const child = node.children.find((each) => each?.hasError || each?.isMissing);
  return child ? firstError(child) : node;
}

/** The line of a syntax error, unless it may be the grammar's own. */
export function errorLine(root: Node, grammar: Grammar, text: string): number | undefined {
  if (!root.hasError) return grammar === 'python' ? emptyBlockLine(root) : undefined;
  const error = firstError(root);
  const { row } = error.startPosition;
  const around = text
    .split('\n')
    .slice(Math.max(0, row - 1), row + 2)
    .join('\n');
  const isGap =
    GAPS[grammar === 'tsx' ? 'typescript' : grammar]?.test(around) || (grammar.startsWith('t') && isInType(error));
  return isGap && isBalanced(root) ? undefined : row + 1;
}

/** The grammar lets a body go unindented, which Python does not. */
function emptyBlockLine(root: Node): number | undefined {
  const block = root.descendantsOfType('block').find((node) => node?.namedChildCount === 0);
  return block ? block.startPosition.row + 1 : undefined;
}

/** TypeScript's types are where its grammar falls furthest behind. */
function isInType(error: Node): boolean {
  for (let node: Node | null = error; node; node = node.parent) {
    if (/^(interface|type)_|_type$/.test(node.type)) return true;
  }
  return /^(export )?(interface|type) /.test(error.text);
}

function isBalanced(root: Node): boolean {
  const count = (types: string[]): number => root.descendantsOfType(types).filter((node) => !node?.isMissing).length;
  return count(['(', '[', '{', '${', '{|']) === count([')', ']', '}', '|}']);
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text.replace(/^\uFEFF/, ''));
    return true;
  } catch {
    return false;
  }
}

/** Many tools take comments and trailing commas in their JSON, so those break nothing. */
export function breaksJson(before: string, after: string): boolean {
  const strict = (text: string): string =>
    text.replace(/("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\//g, '$1').replace(/,(\s*[}\]])/g, '$1');
  return !isJson(after) && !isJson(strict(after)) && isJson(strict(before));
}
