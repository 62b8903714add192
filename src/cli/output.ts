import { printable } from '../core/text.js';

/** `no`: it ran, and the answer is no. `blocked` is also for a failure of Waybill itself. */
export const EXIT = { done: 0, no: 1, badInput: 2, blocked: 3 } as const;

/** Writes a result. Escapes in users' and models' text never reach the terminal. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Writes progress and warnings, which stay out of a piped result. */
export function warn(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function tellUser(message: string): void {
  warn(`waybill: ${message}`);
}

export function printJson(value: unknown): void {
  // JSON.stringify leaves the C1 controls raw, and some terminals obey them.
  const escaped = JSON.stringify(value, null, 2).replace(
    /[\u007f-\u009f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );
  process.stdout.write(`${escaped}\n`);
}

/** The closing part of a command's `--help`. */
export function examples(...commands: string[]): string {
  return `\n${commands.length > 1 ? 'Examples' : 'Example'}:\n${commands.map((command) => `  $ ${command}`).join('\n')}`;
}

/** An action whose result is the exit code. */
export function withExitCode<Args extends unknown[]>(
  action: (...args: Args) => Promise<number>,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    process.exitCode = await action(...args);
  };
}
