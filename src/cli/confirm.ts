import { createInterface } from 'node:readline/promises';
import { WaybillError } from '../core/errors.js';
import { printable } from '../core/text.js';

/** Asks a person. Off a terminal there is nobody to ask, which is an error that names `--yes`. */
export async function confirm(question: string): Promise<boolean> {
  if (!process.stdin.isTTY)
    throw new WaybillError("this needs a person's answer, and there is no terminal", {
      hint: 'Run it in a terminal, or add `--yes`.',
    });
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await terminal.question(`${printable(question)} [y/N] `)).trim());
  } finally {
    terminal.close();
  }
}
