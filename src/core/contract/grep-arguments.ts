import { Refusal } from './plain-command.js';

/** A grep's arguments by what they are. Every option must be known, or a file could pass for a pattern. */
export interface GrepCall {
  /** Options and patterns, in a form that file names may follow. */
  options: string[];
  /** The files and folders that it searches. */
  operands: string[];
  /** Files of patterns or of exclusions. */
  lists: string[];
  recursive: boolean;
  /** In their order, which matters. These are not among the options. */
  filters: { kind: string; glob: string }[];
}

const FLAGS = /^[EFGPHILTUZabchilnoqsvwxyz\d]$/;
const LONG_FLAGS =
  /^--((basic|extended|perl|word|line)-regexp|fixed-strings|(no-)?ignore-case|invert-match|count|files-with(out-match|-matches)|only-matching|quiet|silent|no-messages|byte-offset|(with|no)-filename|line-(number|buffered)|null(-data)?|text|binary|initial-tab|colou?r(=.*)?)$/;
const WITH_VALUE: Record<string, string> = {
  e: 'regexp',
  f: 'file',
  m: 'max-count',
  A: 'after-context',
  B: 'before-context',
  C: 'context',
  d: 'directories',
};
const FILTERS = ['include', 'exclude', 'exclude-dir'];
const LONG_WITH_VALUE = [...Object.values(WITH_VALUE), ...FILTERS, 'exclude-from', 'binary-files', 'label'];

export function isGrep(program: string): boolean {
  return /(^|\/)[ef]?grep$/.test(program);
}

/** Throws a `Refusal` for an option that is not known, or that follows links. */
export function readGrep(args: readonly string[]): GrepCall {
  const call: GrepCall = { options: [], operands: [], lists: [], recursive: false, filters: [] };
  const rest = [...args];
  let hasPattern = false;
  const set = (name: string, value = rest.shift()): void => {
    if (value === undefined) throw new Refusal(`grep's --${name} has no value`);
    hasPattern ||= name === 'regexp' || name === 'file';
    if (name === 'file' || name === 'exclude-from') call.lists.push(value);
    if (FILTERS.includes(name)) call.filters.push({ kind: name, glob: value });
    else if (name === 'directories' && value.startsWith('rec')) call.recursive = true;
    else call.options.push(...(name === 'regexp' ? ['-e', value] : [`--${name}=${value}`]));
  };
  const readLong = (word: string): void => {
    const [, name = '', value] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === '--recursive') call.recursive = true;
    else if (LONG_FLAGS.test(word)) call.options.push(word);
    else if (LONG_WITH_VALUE.includes(name)) set(name, value);
    else throw unknown(word);
  };
  const readLetters = (word: string): void => {
    const [, flags = '', letter, value] = /^-([^efmABCd]*)(?:(.)(.+)?)?$/s.exec(word) ?? [];
    const stranger = [...flags].find((flag) => flag !== 'r' && !FLAGS.test(flag));
    if (stranger) throw unknown(`-${stranger}`);
    call.recursive ||= flags.includes('r');
    if (/[^r]/.test(flags)) call.options.push(`-${flags.replaceAll('r', '')}`);
    if (letter) set(WITH_VALUE[letter] ?? '', value);
  };

  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') call.operands.push(...rest.splice(0));
    else if (word.startsWith('--')) readLong(word);
    else if (/^-./s.test(word)) readLetters(word);
    else call.operands.push(word);
  }
  if (!hasPattern && call.operands.length > 0) set('regexp', call.operands.shift());
  if (!hasPattern) throw new Refusal('grep has no pattern');
  if (call.recursive && call.operands.length === 0) call.operands.push('.');
  return call;
}

function unknown(option: string): Refusal {
  if (/^(-R|--der)/.test(option)) return new Refusal('grep -R follows links out of the project; use -r');
  return new Refusal(
    `\`${option.replaceAll('\0', '')}\` is no option that grep may take here; spell it out, or put \`-e\` before a pattern`,
  );
}
