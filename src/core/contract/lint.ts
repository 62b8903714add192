import { type AndOr, type PipelineNode, parse, type Statement } from 'unbash';
import type { CommandKey } from '../verdict/evidence.js';
import { mentionsItem, wordsOf } from './shell.js';

export interface CommandProblem {
  message: string;
  hint: string;
}

/** Programs that succeed whatever the state of the work. Alone, `cat file` can fail; at a pipe's end it can't. */
const ALWAYS_GREEN = new Set(['true', ':', 'echo', 'printf', 'pwd', 'sleep', 'date']);
const FILTERS = new Set(['cat', 'head', 'tail', 'tee', 'wc', 'sort', 'uniq', 'tr', 'cut']);

/** What the text of a check or guard shows to be wrong with it. */
export function commandProblem(key: CommandKey, command: string, hasItems: boolean): CommandProblem | null {
  const script = parse(command);
  const [error] = script.errors ?? [];
  if (error)
    return {
      message: `the ${key} is not valid shell: ${error.message}`,
      hint: 'Look for an unclosed quote or bracket.',
    };
  if (key !== 'setup' && listCannotFail(script.commands)) {
    return {
      message: `the ${key} \`${command}\` can't fail`,
      hint: 'Give a command that fails when the work is wrong, with no `|| true`, `; echo` or `| tail` after it.',
    };
  }
  if (mentionsItem(command) && key !== 'check') {
    return { message: `a ${key} runs once for all items, so it has no $ITEM`, hint: 'Move it to `check`.' };
  }
  if (mentionsItem(command) && !hasItems)
    return { message: 'the check uses $ITEM, and there are no `items`', hint: 'Add `items`.' };
  return null;
}

function listCannotFail(statements: readonly Statement[]): boolean {
  const last = statements.at(-1);
  if (!last) return true;
  // An earlier statement may leave with a failure of its own.
  if (/\b(exit|set|exec|trap)\b/.test(JSON.stringify(statements.slice(0, -1)))) return false;
  return last.background === true || cannotFail(last.command);
}

function cannotFail(node: PipelineNode | AndOr, piped = false): boolean {
  switch (node.type) {
    case 'Command': {
      const [program = '', ...args] = wordsOf(node);
      const name = program.replace(/^(\/usr)?\/bin\//, '');
      const readsOnlyThePipe = piped && FILTERS.has(name) && args.every((word) => /^(-|\d+$)/.test(word));
      return ALWAYS_GREEN.has(name) || (name === 'exit' && args[0] === '0') || readsOnlyThePipe;
    }
    case 'Pipeline': {
      const last = node.commands.at(-1);
      if (!last) return false;
      if (node.prefixes.some(({ type }) => type === 'Negation'))
        return last.type === 'Command' && wordsOf(last)[0] === 'false';
      return cannotFail(last, node.commands.length > 1);
    }
    case 'AndOr':
      if (
        /\bexit [^0]/.test(
          node.commands.map((each) => (each.type === 'Command' ? wordsOf(each).join(' ') : '')).join('\n'),
        )
      )
        return false;
      return node.commands
        .map((command) => cannotFail(command))
        .reduce((left, right, index) => (node.operators[index - 1] === '||' ? left || right : left && right));
    case 'Subshell':
    case 'BraceGroup':
      return listCannotFail(node.body.commands);
    case 'Redirected':
      return cannotFail(node.command);
    default:
      return false;
  }
}
