import type { Node, Parse } from './parser.js';

const COMMENT = /comment$|^line_continuation$/;
const STRING = /^(template_|raw_|interpreted_)?string(_literal)?$|^(regex|(char|character|rune)_literal)$/;
const NUMBER = /^(number|integer|float)$|(int|integer|float|floating_point)_literal$/;
const KEYWORD = /^(true|false|null|undefined|none|nil|null_literal|boolean_literal)$/;
const FUNCTION =
  /^(function_(declaration|expression|definition|item)|arrow_function|method_(declaration|definition)|func_literal|lambda|(lambda|closure)_expression)$/;
const WRAPPER =
  /^(parenthesized|await|as|satisfies|non_null|reference|try)_expression$|^(await|literal_element|expression_statement)$/;
/** Deeper code is generated, and would overflow the stack. */
const MAX_DEPTH = 300;

/** A node of a syntax tree without its comments. Asking the parser is slow, so each answer is asked for once. */
export class Syntax {
  readonly type: string;
  readonly line: number;
  private readonly depth: number;
  private knownChildren?: Syntax[];
  private knownText?: string;
  private knownTokens?: string[];

  constructor(
    private readonly node: Node,
    private readonly parse: Parse,
    readonly parent: Syntax | null = null,
    private readonly linesAbove = 0,
  ) {
    this.type = node.type;
    this.line = node.startPosition.row + 1 + linesAbove;
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get text(): string {
    this.knownText ??= this.node.text;
    return this.knownText;
  }

  get children(): Syntax[] {
    if (this.depth > MAX_DEPTH) return [];
    this.knownChildren ??= this.macroContents() ?? this.wrap(this.node, this.linesAbove);
    return this.knownChildren;
  }

  field(name: string): Syntax | undefined {
    const id = this.node.childForFieldName(name)?.id;
    return id === undefined ? undefined : this.children.find((child) => child.node.id === id);
  }

  get operator(): string {
    const between = this.node.children.filter((child) => child && !child.isNamed);
    return between.map((child) => child?.type).join(' ');
  }

  get isFunction(): boolean {
    return FUNCTION.test(this.type);
  }

  get isString(): boolean {
    return STRING.test(this.type);
  }

  /** Without the brackets, casts and `await` around it. */
  get bare(): Syntax {
    const isWrapper = WRAPPER.test(this.type) || (this.type === 'expression_list' && this.children.length === 1);
    return isWrapper ? (this.children[0]?.bare ?? this) : this;
  }

  /** Names and values in order, whatever the layout and quotes. A string starts with `"`, and a number with `#`. */
  get tokens(): string[] {
    this.knownTokens ??= this.readTokens();
    return this.knownTokens;
  }

  /** This node and all below it. */
  all(found: Syntax[] = []): Syntax[] {
    found.push(this);
    if (!this.isString) for (const child of this.children) child.all(found);
    return found;
  }

  private readTokens(): string[] {
    if (this.isString) return [`"${this.text.replace(/^[a-zA-Z]*#*["'`]+|["'`]+#*$|[\\\s'"]/g, '')}`];
    if (NUMBER.test(this.type)) return [`#${Number(this.text.replace(/_|[uif]\d+$|[lL]$/g, '')) || this.text}`];
    if (KEYWORD.test(this.type)) return [this.text.toLowerCase().replace(/^(none|nil|undefined)$/, 'null')];
    if (this.children.length > 0) return this.children.flatMap((child) => child.tokens);
    return /^[\p{L}_$]/u.test(this.text) ? [this.text] : [];
  }

  private wrap(node: Node, linesAbove: number): Syntax[] {
    return node.namedChildren
      .flatMap((child) => (child ? new Syntax(child, this.parse, this, linesAbove) : []))
      .filter((child) => !COMMENT.test(child.type));
  }

  /** Rust's grammar leaves a macro's arguments as loose tokens. Most are plain code, and are parsed as that. */
  private macroContents(): Syntax[] | undefined {
    if (this.type !== 'token_tree' || !/^macro_(invocation|rule)$/.test(this.parent?.type ?? '')) return undefined;
    const inside = this.text.slice(1, -1).replace(/(?<!["\w])\$(?=[a-z])/g, '_');
    const root = this.parse(this.text.startsWith('{') ? `fn f(){{${inside}}}` : `fn f(){[${inside}];}`);
    const contents = root?.firstNamedChild?.childForFieldName('body')?.firstNamedChild?.firstNamedChild;
    return contents && !root?.hasError ? this.wrap(contents, this.line - 1) : undefined;
  }
}

export const isLiteral = (token: string): boolean => token.startsWith('"') || token.startsWith('#');
export const isValue = (token: string): boolean => isLiteral(token) || /^(true|false|null)$/.test(token);
export const wordsIn = (text: string): string[] => text.match(/[\p{L}_$][\p{L}\d_$]*/gu) ?? [];

/** One step of `a.b(c).d`. */
export interface Link {
  name: string;
  /** Null where nothing is called. */
  args: Syntax[] | null;
  node: Syntax;
}

const MEMBER = /^(member_expression|attribute|selector_expression|field_expression|field_access|scoped_identifier)$/;
const CALL = /^(call|call_expression|macro_invocation|method_invocation)$/;

export const isCall = (node: Syntax): boolean => CALL.test(node.type);
export const isChain = (node: Syntax): boolean => CALL.test(node.type) || MEMBER.test(node.type);

/** Reads calls and member accesses alike in every language. A link with no name is a call of what came before. */
export function chainOf(expression: Syntax): Link[] {
  const node = expression.bare;
  const [first] = node.children;
  const last = node.children.at(-1);
  if (!first || !last) return [{ name: node.isString ? '' : node.text, args: null, node }];
  if (node.type === 'generic_function') return chainOf(first);
  if (MEMBER.test(node.type)) return [...(first === last ? [] : chainOf(first)), { name: last.text, args: null, node }];
  if (!isCall(node)) return [{ name: '', args: null, node }];

  const args = /^(arguments|argument_list|token_tree)$/.test(last.type) ? last.children : [last];
  if (node.type === 'method_invocation') {
    const object = node.field('object');
    return [...(object ? chainOf(object) : []), { name: node.field('name')?.text ?? '', args, node }];
  }
  const links = chainOf(first);
  const callee = links.at(-1);
  if (callee?.args !== null) return [...links, { name: '', args, node }];
  return [...links.slice(0, -1), { name: callee.name, args, node }];
}

export const dotted = (links: readonly Link[]): string => links.flatMap(({ name }) => name || []).join('.');

/** The truth of a condition that does not depend on the code under test. */
export function constantTruth(condition: Syntax): boolean | undefined {
  const node = condition.bare;
  if (/^(true|True|1|!false|not False|1 ===? 1|1 < 2|1 > 0)$/.test(node.text)) return true;
  if (/^(false|False|0|null|None|undefined|!true|not True|1 ===? [02]|0 ===? 1|1 > 2|1 < 0)$/.test(node.text)) {
    return false;
  }
  if (!/^(binary_expression|boolean_operator)$/.test(node.type)) return undefined;
  const sides = node.children.map(constantTruth);
  if (/^(\|\||or)$/.test(node.operator) && sides.includes(true)) return true;
  if (/^(&&|and)$/.test(node.operator) && sides.includes(false)) return false;
  return undefined;
}
