// A guard such as `pytest && mypy` stops at a suite that was red already, and so would never try what follows.
import { type AndOr, type Command, type PipelineNode, parse, type Statement } from 'unbash';
import { changesTheShell, wordsOf } from './shell.js';

/** What makes a runner go through the whole suite and name each test, by the words that start it. */
const THOROUGH: Record<string, string> = { 'go test': '-v', 'cargo test': '--no-fail-fast' };

/** The commands that `&&` joins, each with the `cd` and the settings that came before it. Any other line is one step. */
export function stepsOf(line: string): string[] {
  const stepsIn = (nodes: readonly PipelineNode[], outer: readonly string[]): string[] => {
    const settings = [...outer];
    return nodes.flatMap((node, index) => {
      const text = line.slice(node.pos, node.end);
      const inner = node.type === 'Subshell' && joined(node.body.commands);
      if (inner) return stepsIn(inner, settings);
      const step = [...settings, text].join(' && ');
      if (index === nodes.length - 1 || !changesTheShell(text)) return [step];
      settings.push(text);
      return [];
    });
  };
  const nodes = !line.includes('<<') && joined(parse(line).commands);
  return nodes ? stepsIn(nodes, []) : [line];
}

/** The same line, with the flag that each runner in it needs to report every test. */
export function thorough(line: string): string {
  const commands = (joined(parse(line).commands) ?? []).filter((node): node is Command => node.type === 'Command');
  return commands.reduceRight((text, command) => {
    const words = wordsOf(command);
    const flag = THOROUGH[words.slice(0, 2).join(' ')];
    const end = command.args[0]?.end;
    return flag && !words.includes(flag) ? `${text.slice(0, end)} ${flag}${text.slice(end)}` : text;
  }, line);
}

function joined([statement, second]: readonly Statement[]): readonly PipelineNode[] | null {
  if (!statement || second || statement.background) return null;
  const command: PipelineNode | AndOr = statement.command;
  if (command.type !== 'AndOr') return [command];
  return command.operators.every((operator) => operator === '&&') ? command.commands : null;
}
