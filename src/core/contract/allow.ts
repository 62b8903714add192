import picomatch from 'picomatch';
import { type AndOr, type Command, type PipelineNode, parse, type Word, type WordPart } from 'unbash';
import { shellQuote } from '../text.js';
import { grepPatternPositions } from './grep-arguments.js';
import { mentionsItem } from './shell.js';

/** Stand-ins for the two expansions that a model's check may use. No shell word can hold a NUL. */
const ITEM = '\0item';
const REPORT = '\0report';
const EXPANSIONS: Record<string, string> = { ITEM, REPORT };

export interface Vetting {
  allow: readonly string[];
  items: readonly string[];
  /** Whether a path, from the check's folder, lies inside the project. */
  isInside(path: string): boolean;
}

class Refusal extends Error {}

/** Why a command that a model wrote may not run, with the way forward. Null when it may. */
export function refusalOf(line: string, vetting: Vetting): string | null {
  try {
    const script = parse(line);
    const [statement, another] = script.commands;
    if (!statement || script.errors?.length || line.includes('\0')) throw new Refusal('it is not valid shell');
    if (another || statement.background) throw new Refusal('only `&&` and `|` may join commands');
    const optionLike = mentionsItem(line) && vetting.items.find((item) => /^[-+@]/.test(item));
    if (optionLike)
      throw new Refusal(`the item \`${optionLike}\` could be read as an option; write it as ./${optionLike}`);
    for (const command of commandsOf(statement.command)) vet(plainWords(command), vetting);
    return null;
  } catch (error) {
    if (error instanceof Refusal) return error.message;
    throw error;
  }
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
    return word.parts ? word.parts.map((part) => textOf(part, false)).join('') : word.value;
  });
}

function textOf(part: WordPart, quoted: boolean): string {
  if (part.type === 'Literal' || part.type === 'SingleQuoted') return part.value;
  if (part.type === 'DoubleQuoted') return part.parts.map((inner) => textOf(inner, true)).join('');
  const variable = /^\$(?:(ITEM|REPORT)|\{(ITEM|REPORT)\})$/.exec(part.text);
  if (!quoted || !variable) throw expansion(part);
  return EXPANSIONS[variable[1] ?? variable[2] ?? ''] ?? '';
}

function expansion({ text }: { text: string }): Refusal {
  return new Refusal(
    `the shell would expand \`${text}\`; only a quoted "$ITEM" or "$REPORT" may expand, so quote or remove it`,
  );
}

function vet(words: string[], { allow, items, isInside }: Vetting): void {
  const [program = '', ...args] = words;
  if (program.includes('\0')) throw new Refusal('its program is a variable');
  const uses = words.some((word) => word.includes(ITEM));
  for (const item of uses ? items : ['']) {
    const actual = args.map((word) => word.replaceAll(ITEM, () => item));
    if (!allow.some((pattern) => matches(pattern, [program, ...actual]))) {
      const fixed = words.slice(
        0,
        Math.max(
          1,
          words.concat('\0').findIndex((word) => word.includes('\0')),
        ),
      );
      const wanted = [...fixed.map(shellQuote), ...(fixed.length < words.length ? ['*'] : [])].join(' ');
      throw new Refusal(
        `\`${program}\` with these arguments is not in the policy's checks.allow; the user can add ${JSON.stringify(wanted)} there`,
      );
    }
    const isGrep = /^[ef]?grep$/.test(program);
    if (isGrep && actual.some((word) => /^(-[a-zA-Z]*R|--der)/.test(word)))
      throw new Refusal('grep -R follows links out of the project; use -r');
    // Where /bin/sh is bash, these evaluate an array subscript, which can run a command.
    if (/^(test|\[|printf)$/.test(program) && actual.some((word) => /^-[vR]/.test(word)))
      throw new Refusal(`${program} -v can run code`);
    const patterns = isGrep ? grepPatternPositions(actual) : [];
    const outside = actual.find(
      (word, index) => !patterns.includes(index) && word !== REPORT && !pathsIn(word).every(isInside),
    );
    if (outside !== undefined)
      throw new Refusal(`\`${outside.replaceAll(REPORT, '$REPORT')}\` lies outside the project`);
  }
}

/** Every way that a program could read a path out of one argument: `path`, `--file=path`, `-fpath`. */
function pathsIn(word: string): string[] {
  const text = word.replaceAll(REPORT, '/');
  const letters = /^-[a-zA-Z]+/.exec(text)?.[0].length ?? 0;
  const afterLetters = Array.from({ length: Math.max(0, letters - 1) }, (_, index) => text.slice(index + 2));
  return [text, text.slice(text.indexOf('=') + 1), ...afterLetters];
}

/** The words of an entry of `checks.allow`, with quotes removed. */
export function patternWords(pattern: string): string[] {
  return (pattern.match(/'[^']*'|"[^"]*"|\S+/g) ?? []).map((word) => word.replace(/^(["'])(.*)\1$/, '$2'));
}

/** A pattern is words. A last `*` takes any further arguments; inside a word it takes any characters. */
function matches(pattern: string, words: readonly string[]): boolean {
  const wanted = patternWords(pattern);
  const open = wanted.at(-1) === '*';
  const fixed = open ? wanted.slice(0, -1) : wanted;
  if (open ? words.length < fixed.length : words.length !== fixed.length) return false;
  return fixed.every((each, index) => {
    const word = words[index] ?? '';
    return each === word || (each.includes('*') && picomatch.isMatch(word, each, { bash: true, dot: true }));
  });
}
