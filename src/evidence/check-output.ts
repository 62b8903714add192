import { clipMiddle } from '../core/text.js';

/** The shell's `$0`, with which it begins its own complaints. */
export const SHELL_NAME = 'waybill-check';

const NO_PROGRAM = new RegExp(`^${SHELL_NAME}: .*(?:not found|Permission denied)$`, 'm');
/** A complaint about a file has a second colon, after the file's name. */
const BAD_GREP = /^[ef]?grep: (?:Unmatched .*|[^:\n]+)$/m;
const NO_FILE = /^.*: No such file or directory$/m;

/**
 * The words that show a command to be broken, whatever the state of the work. Null if there are none.
 * `!` turns any error into exit 0, and grep's own errors exit 2, so the exit code alone does not tell.
 */
export function breakage(command: string, exitCode: number, output: string): string | null {
  if (exitCode === 126 || exitCode === 127) return `exit ${exitCode}, ${withoutShellName(output)}`;
  const hidden = exitCode === 0 && /(?:^|[\s;&|(])!\s/.test(command);
  const noProgram = hidden && NO_PROGRAM.exec(output)?.[0];
  if (noProgram) return withoutShellName(noProgram);
  return ((hidden || exitCode === 2) && /\b[ef]?grep\s/.test(command) && BAD_GREP.exec(output)?.[0]) || null;
}

/** How the usual runners open the account of a failure. */
const FAILURE =
  /^[ \t]*(?:not ok \d(?!.*# TODO)|(?:--- )?FAIL\b|FAILED\b|[✖✗×●] (?!Console)|=+ (?:FAILURES|ERRORS) =|failures:$|error(?:\[\w+\])?:|panic:|\w+_test\.go:\d+: |\[ERROR\]|\d+ failing)/m;

const GO_PROGRESS = /^ *(?:=== (?:RUN|PAUSE|CONT|NAME) |--- PASS: ).*\n/gm;

/** A long run is mostly tests that pass, so what is kept of it begins at the first failure, or at `test`, and ends with its summary. */
export function excerptOf(whole: string, length: number, test = ''): string {
  const output = whole.replace(GO_PROGRESS, '');
  const first = output.length > length ? output.search(FAILURE) : 0;
  const named = first >= 0 && test && output.length > length ? output.indexOf(test, first) : -1;
  const start = named < 0 ? first : output.lastIndexOf('\n', named) + 1;
  return clipMiddle(start > 0 ? `…\n${output.slice(start)}` : output, length);
}

export function fromFirstFailure(output: string): string {
  return output.slice(Math.max(0, output.search(FAILURE)));
}

/** The first line that tells of a missing file. */
export function missingFileIn(output: string): string | undefined {
  return NO_FILE.exec(output)?.[0];
}

export function withoutShellName(output: string): string {
  return output.replace(new RegExp(`^${SHELL_NAME}: (?:(?:line )?\\d+: )?(?:eval: )?`, 'gm'), '');
}
