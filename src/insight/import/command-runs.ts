import { clip, oneLine } from '../../core/text.js';
import type { LoggedTool } from '../../hosts/history.js';

export interface CommandRun {
  at: number;
  example: string;
  commands: number;
}

const SHORTEST_RUN = 5;
const COMPARED_CHARACTERS = 200;

/** Quoted text, and any word with a digit, a slash or a file extension: the parts that change from item to item. */
const VARYING = /"[^"]*"?|'[^']*'?|(?<=\s)[^\s"']*(?:[\d/]|\.\w)[^\s"']*/g;

type Command = LoggedTool & { command: string };

/** The stretches of at least `SHORTEST_RUN` commands in a row that have the same trait. */
function streaks(commands: readonly Command[], traitOf: (command: string) => string): Command[][] {
  const found: Command[][] = [];
  const traits = commands.map(({ command }) => traitOf(command));
  for (let from = 0, until = 1; from < commands.length; until++) {
    if (traits[until] === traits[from]) continue;
    if (until - from >= SHORTEST_RUN) found.push(commands.slice(from, until));
    from = until;
  }
  return found;
}

const shapeOf = (command: string): string => command.slice(0, COMPARED_CHARACTERS).replace(VARYING, '_');

/**
 * Finds shell commands in a row that differ only in their arguments, as when one step is done by hand to each item of
 * a list. Other tools may come between them. One command run again and again, such as the tests, is no such run.
 */
export function commandRuns(tools: readonly LoggedTool[]): CommandRun[] {
  const commands = tools.filter((tool): tool is Command => tool.command !== undefined);
  // A first letter is quicker to compare than a shape, and rules most out.
  return streaks(commands, (command) => shapeOf(command.charAt(0)))
    .flatMap((streak) => streaks(streak, shapeOf))
    .filter((run) => new Set(run.map(({ command }) => command)).size * 2 > run.length)
    .map((run) => {
      const { at, command } = run[0] as Command;
      return { at, example: clip(oneLine(command), COMPARED_CHARACTERS), commands: run.length };
    });
}

/** The last commands, as far back as they have one shape. Later ones may make a run of them. */
export function lastStreak(tools: readonly LoggedTool[]): LoggedTool[] {
  const commands = tools.filter((tool): tool is Command => tool.command !== undefined);
  const shape = shapeOf(commands.at(-1)?.command ?? '');
  return commands.slice(commands.findLastIndex(({ command }) => shapeOf(command) !== shape) + 1);
}
