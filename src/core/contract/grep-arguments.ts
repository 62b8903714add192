const FLAGS = 'EFGPHILabchilnoqrsvwxz';
const PLAIN = new RegExp(
  `^(-[${FLAGS}]+|-[ABCm]\\d+|--(include|exclude|exclude-dir|max-count)=.*|--(quiet|recursive|count|ignore-case|invert-match|fixed-strings|(word|line|extended|perl)-regexp))$`,
);
const TAKES_PATTERN = new RegExp(`^(-[${FLAGS}]*e|--regexp)$`);

/**
 * Which of grep's arguments are patterns, so that `grep ../old/path file` is not taken for a read outside the project.
 * Any option that is not known here gives none, and every argument is then held to be a path.
 */
export function grepPatternPositions(args: readonly string[]): number[] {
  const named: number[] = [];
  const operands: number[] = [];
  let optionsEnded = false;
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? '';
    if (optionsEnded || !word.startsWith('-')) operands.push(index);
    else if (word === '--') optionsEnded = true;
    else if (TAKES_PATTERN.test(word)) named.push(++index);
    else if (!PLAIN.test(word)) return [];
  }
  return named.length > 0 ? named : operands.slice(0, 1);
}
