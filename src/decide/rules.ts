import { type ASTNode, Environment } from '@marcbachmann/cel-js';
import { checkExpression, nodesOf } from '../core/cel.js';
import { type Document, type Path, suggest } from '../core/document.js';
import type { Value } from './cells/column.js';
import type { FigureType } from './outcome.js';
import type { DecisionSpec, FieldType } from './schema.js';

const TIMESTAMP = 'google.protobuf.Timestamp';
const CEL_TYPES = { bool: 'bool', number: 'double', string: 'string', timestamp: TIMESTAMP, list: 'list<string>' };
const FIGURE_TYPES: Record<string, FigureType> = {
  int: 'number',
  double: 'number',
  string: 'string',
  bool: 'bool',
  [TIMESTAMP]: 'timestamp',
  'google.protobuf.Duration': 'duration',
};
const ARITHMETIC: Record<string, (a: number, b: number) => number> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
};

/** What the rules can ask about the candidates, by each one's place in the list. Undefined is unknown. */
export interface Facts {
  value(field: string, place: number): Value | undefined;
  dependents(field: string, place: number): number | undefined;
}

/** CEL's `item`. It reads from the columns, so a candidate costs no object of its own. */
export class Item extends Map<string, Value> {
  place = 0;

  constructor(readonly facts: Facts) {
    super();
  }

  override get(field: string): Value | undefined {
    return this.facts.value(field, this.place);
  }
}

export interface Rule {
  id: string;
  expression: string;
  type: FigureType;
  /** The fields that it reads. */
  fields: string[];
  /** Those of them that it passes to `dependents`. */
  links: string[];
  /** The values that it compares the key with. */
  keysNamed: string[];
  /** Throws when the answer is unknown. */
  evaluate(context: { item: Item; now: Date }): unknown;
}

export interface Rules {
  exclude: Rule[];
  rank: (Rule & { order: 'asc' | 'desc' })[];
}

/** Checks each rule against `fields`, and throws at the place of the first mistake. */
export function compileRules({ value: spec, errorAt }: Document<DecisionSpec>): Rules {
  const types = new Map<string, FieldType>(Object.entries({ [spec.key]: 'string' as const, ...spec.fields }));
  const environment = environmentFor(types);
  const ids = new Set<string>();

  const compile = (id: string, expression: string, path: Path, results: string[]): Rule => {
    if (ids.has(id)) throw errorAt([...path.slice(0, 2), 'id'], `two rules have the id \`${id}\``, 'Rename one.');
    ids.add(id);
    const refuse = (message: string, offset: number, hint?: string): Error =>
      errorAt(path, `rule \`${id}\`: ${message}`, hint, offset);
    const problem = checkExpression(environment, expression);
    if (problem) {
      const field = /^No such key: (.+)/.exec(problem.message)?.[1];
      throw field
        ? refuse(`\`${field}\` is not in \`fields\``, problem.offset, suggest(field, [...types.keys()]))
        : refuse(
            problem.message,
            problem.offset,
            'A rule can use item.<field>, now and dependents(item, "<list field>").',
          );
    }
    const result = environment.check(expression).type ?? '';
    const type = FIGURE_TYPES[result];
    if (!type || !results.includes(type))
      throw refuse(`it gives ${type ?? result}, where ${results.join(' or ')} is needed`, 0);

    const evaluate = environment.parse(expression.normalize('NFC'));
    const fields = new Set<string>();
    const links = new Set<string>();
    const keysNamed: string[] = [];
    for (const node of nodesOf(evaluate.ast)) {
      const field = fieldOf(node);
      if (field !== undefined) fields.add(field);
      if (node.op === 'call' && node.args[0] === 'dependents') {
        const argument = node.args[1][1];
        const link = argument?.op === 'value' ? String(argument.args) : '';
        if (types.get(link) !== 'list') {
          const lists = [...types.keys()].filter((name) => types.get(name) === 'list');
          throw refuse(
            '`dependents` takes the name of a `list` field, in quotes',
            argument?.start ?? 0,
            suggest(link, lists),
          );
        }
        links.add(link);
      }
      // A misspelt value would match nothing, and so protect nothing.
      for (const [compared, literal] of comparisonsIn(node)) {
        const allowed = types.get(compared);
        const text = String(literal.args);
        if (compared === spec.key) keysNamed.push(text);
        if (Array.isArray(allowed) && !allowed.includes(text)) {
          throw refuse(`\`${compared}\` is never "${text}"`, literal.start, suggest(text, allowed));
        }
      }
    }
    return {
      id,
      expression,
      type,
      fields: [...new Set([...fields, ...links])],
      links: [...links],
      keysNamed,
      evaluate,
    };
  };

  const sortable = [...new Set(Object.values(FIGURE_TYPES))];
  return {
    exclude: spec.exclude.map(({ id, when }, index) => compile(id, when, ['exclude', index, 'when'], ['bool'])),
    rank: spec.rank.map(({ id, by, order }, index) => ({ ...compile(id, by, ['rank', index, 'by'], sortable), order })),
  };
}

function environmentFor(types: Map<string, FieldType>): Environment {
  const fields = Object.fromEntries(
    [...types].map(([name, type]) => [name, Array.isArray(type) ? 'string' : CEL_TYPES[type]]),
  );
  const environment = new Environment()
    .registerType('Item', { ctor: Item, fields })
    .registerVariable('item', 'Item')
    .registerVariable('now', TIMESTAMP)
    .registerFunction('dependents(Item, string): int', ({ facts, place }: Item, field: string) => {
      const dependents = facts.dependents(field, place);
      if (dependents === undefined)
        throw new Error(`\`${field}\` is unknown for some row, which may depend on any other`);
      return BigInt(dependents);
    })
    // Plain CEL would make people write `item.queue == 3.0`.
    .registerOperator('double == int', (a: number, b: bigint) => a === Number(b));
  for (const [sign, apply] of Object.entries(ARITHMETIC)) {
    for (const operands of [`double ${sign} int`, `int ${sign} double`]) {
      environment.registerOperator(`${operands}: double`, (a: unknown, b: unknown) => apply(Number(a), Number(b)));
    }
  }
  return environment;
}

/** The field that `item.name` or `item["name"]` reads. */
function fieldOf(node: ASTNode): string | undefined {
  if (node.op !== '.' && node.op !== '[]') return undefined;
  const [owner, name] = node.args;
  if (owner.op !== 'id' || owner.args !== 'item') return undefined;
  return typeof name === 'string' ? name : name.op === 'value' ? String(name.args) : undefined;
}

function comparisonsIn(node: ASTNode): [field: string, literal: ASTNode][] {
  if (node.op !== '==' && node.op !== '!=' && node.op !== 'in') return [];
  const field = node.args.map(fieldOf).find(Boolean);
  const operands = node.args.flatMap((side) => (side.op === 'list' ? side.args : [side]));
  return field ? operands.filter(({ op }) => op === 'value').map((literal) => [field, literal]) : [];
}
