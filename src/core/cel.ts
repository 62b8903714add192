import { runInThisContext } from 'node:vm';
import type { ASTNode, Environment } from '@marcbachmann/cel-js';
import { messageOf } from './errors.js';

const RULE_DEADLINE_MS = 250;
const parsed = new Map<Environment, Map<string, (context: object) => unknown>>();

export interface ExpressionProblem {
  message: string;
  /** Characters into the expression. */
  offset: number;
}

/** Checks an expression against its environment's declared facts. `types` are the results it may have. */
export function checkExpression(
  environment: Environment,
  expression: string,
  types?: readonly string[],
): ExpressionProblem | null {
  const { error, type } = environment.check(expression);
  if (error) return { message: error.summary.replace(/\u00a0$/, 'a no-break space'), offset: error.range?.start ?? 0 };
  if (types && !types.includes(type ?? '')) {
    return { message: `it gives ${type}, where ${types.join(' or ')} is needed`, offset: 0 };
  }
  // The library's own check lets a malformed pattern through.
  for (const node of nodesOf(environment.parse(expression).ast)) {
    const pattern = node.op === 'rcall' && node.args[0] === 'matches' ? node.args[2][0] : undefined;
    if (pattern?.op !== 'value') continue;
    try {
      new RegExp(String(pattern.args));
    } catch (error) {
      return { message: messageOf(error), offset: pattern.start };
    }
  }
  return null;
}

/** Whether a checked condition is true. It throws where that is unknown, or takes too long to tell. */
export function holds(environment: Environment, condition: string, context: object): boolean {
  const programs = parsed.get(environment) ?? new Map();
  const program = programs.get(condition) ?? environment.parse(condition);
  parsed.set(environment, programs.set(condition, program));
  return (mayRunAway(condition) ? withDeadline(RULE_DEADLINE_MS, () => program(context)) : program(context)) === true;
}

/** Every node of a parsed expression. */
export function* nodesOf(tree: unknown): Generator<ASTNode> {
  if (Array.isArray(tree)) {
    for (const child of tree) yield* nodesOf(child);
  } else if (typeof tree === 'object' && tree !== null && 'op' in tree) {
    yield tree as ASTNode;
    yield* nodesOf((tree as ASTNode).args);
  }
}

/** The first line of an evaluation error: the rest repeats the expression. */
export function evaluationProblem(error: unknown): string {
  return messageOf(error).split('\n')[0] ?? '';
}

/** A deadline starts a watchdog thread, so only expressions that can loop or backtrack should pay for one. */
export function mayRunAway(expression: string): boolean {
  return /matches|\.\s*(all|exists|exists_one|map|filter)\b/.test(expression);
}

/** Runs synchronous `work`, and throws when it takes too long: `matches` uses a backtracking engine. */
export function withDeadline<T>(milliseconds: number, work: () => T): T {
  const slot = globalThis as { waybillWork?: () => T };
  slot.waybillWork = work;
  try {
    return runInThisContext('waybillWork()', { timeout: milliseconds });
  } catch (error) {
    if ((error as { code?: string }).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new Error(`it ran for over ${milliseconds} ms; look for a runaway regular expression`);
  } finally {
    slot.waybillWork = undefined;
  }
}
