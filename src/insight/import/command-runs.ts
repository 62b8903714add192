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

/**
 * Finds shell commands in a row that differ only in their arguments, as when one step is done by hand to each item of
 * a list. Other tools may come between them. One command run again and again, such as the tests, is no such run.
 */
export function commandRuns(tools: readonly LoggedTool[]): CommandRun[] {
  const runs: CommandRun[] = [];
  let run: { at: number; command: string }[] = [];
  let runShape = '';
  const close = (): void => {
    const [first] = run;
    if (first && run.length >= SHORTEST_RUN && new Set(run.map(({ command }) => command)).size * 2 > run.length) {
      runs.push({ at: first.at, example: clip(oneLine(first.command), COMPARED_CHARACTERS), commands: run.length });
    }
    run = [];
  };
  for (const { at, command } of tools) {
    if (command === undefined) continue;
    const shape = command.slice(0, COMPARED_CHARACTERS).replace(VARYING, '_');
    if (shape !== runShape) close();
    runShape = shape;
    run.push({ at, command });
  }
  close();
  return runs;
}
