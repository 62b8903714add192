// The part of the shell that a model's check may use: plain words, joined by `!`, `&&` and `|`.
import { type AndOr, type Command, type PipelineNode, parse, type Word, type WordPart } from 'unbash';
import { itemVariables } from './shell.js';

export interface PlainCommand {
  /** With quotes removed. A variable stands between two NULs, which no shell word can hold. */
  words: string[];
  /** Where it stands in its line. */
  start: number;
  end: number;
}

export const REPORT = '\0REPORT\0';

/** Its message says why a command may not run, and how to proceed. */
export class Refusal extends Error {}

const VARIABLE = /^\$(?:(ITEM|ITEM_STEM|ITEM_DIR|REPORT)|\{(ITEM(?:_STEM|_DIR|%[\w.-]+|%\.\*)?|REPORT)\})$/;
/** No file is named like this, so the shell leaves its glob for grep to read. */
const GREP_FILTER = /^--(include|exclude|exclude-dir)=/;

/** Throws a `Refusal` for a line that holds anything more. */
export function plainCommands(line: string): PlainCommand[] {
  const script = parse(line);
  const [statement, another] = script.commands;
  if (!statement || script.errors?.length || line.includes('\0')) throw new Refusal('it is not valid shell');
  if (another || statement.background) throw new Refusal('only `&&` and `|` may join commands');
  return commandsOf(statement.command).map((command) => ({
    words: plainWords(command),
    start: command.pos,
    end: command.end,
  }));
}

export function usesItem(word: string): boolean {
  return word.includes('\0ITEM');
}

/** The word as its program gets it for one item. Only `$REPORT` is left standing. */
export function withItem(word: string, item: string): string {
  if (!usesItem(word)) return word;
  const variables: Record<string, string> = itemVariables(item);
  const expand = (variable: string): string => {
    const [name = '', ending] = variable.split('%');
    if (ending === undefined) return variables[name] ?? REPORT;
    if (ending === '.*') return item.replace(/\.[^.]*$/, '');
    return item.endsWith(ending) ? item.slice(0, -ending.length) : item;
  };
  return word
    .split('\0')
    .map((piece, index) => (index % 2 === 1 ? expand(piece) : piece))
    .join('');
}

function commandsOf(node: PipelineNode | AndOr): Command[] {
  if (node.type === 'Command') return [node];
  const joined =
    node.type === 'AndOr' || (node.type === 'Pipeline' && node.prefixes.every(({ type }) => type === 'Negation'));
  if (!joined || node.operators.some((operator) => operator !== '&&' && operator !== '|')) {
    throw new Refusal('only `!`, `&&` and `|` may join plain commands');
  }
  return node.commands.flatMap(commandsOf);
}

function plainWords(command: Command): string[] {
  if (command.redirects.length > 0) throw new Refusal('it has a redirect; remove it, since output is captured anyway');
  const words = [command.name, ...command.args];
  if (command.prefix.length > 0 || words.some((word) => word?.type !== 'Word')) throw new Refusal('it sets a variable');
  return (words as Word[]).map((word) => {
    if (word.text.startsWith('~')) throw expansion(word);
    const isFilter = GREP_FILTER.test(word.text);
    const texts = word.parts?.map((part) =>
      isFilter && part.type === 'Glob' && part.text === '*' ? '*' : textOf(part, false),
    );
    return texts?.join('') ?? word.value;
  });
}

function textOf(part: WordPart, quoted: boolean): string {
  if (part.type === 'Literal' || part.type === 'SingleQuoted') return part.value;
  if (part.type === 'DoubleQuoted') return part.parts.map((inner) => textOf(inner, true)).join('');
  const variable = VARIABLE.exec(part.text);
  if (!quoted || !variable) throw expansion(part);
  return `\0${variable[1] ?? variable[2]}\0`;
}

function expansion({ text }: { text: string }): Refusal {
  const glued = /^\$(ITEM_STEM|ITEM_DIR|ITEM)(_\w+)$/.exec(text);
  if (glued && !/^_(STEM|DIR)$/.test(glued[2] ?? ''))
    return new Refusal(`the shell reads \`${text}\` as one name; write \${${glued[1]}}${glued[2]}`);
  return new Refusal(
    `the shell would expand \`${text}\`; only a quoted "$ITEM", "$ITEM_STEM", "$ITEM_DIR" or "$REPORT" may expand, so quote or remove it`,
  );
}
