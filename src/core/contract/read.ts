import { closest, distance } from 'fastest-levenshtein';
import { readDocument } from '../document.js';
import { describeError, isWaybillError } from '../errors.js';
import { oneLine } from '../text.js';
import type { CommandKey } from '../verdict/evidence.js';
import { WEAKENING_KINDS } from '../verdict/weakening.js';
import type { Block } from './block.js';
import { type Declaration, declarationOrBlock } from './declaration.js';
import { commandProblem } from './lint.js';
import { type Contract, contractSchema, LISTED_KEYS } from './schema.js';
import { allOf } from './shell.js';

/** Reads a contract. Throws for every fault that its text shows, with file, line, column and the remedy. */
export function readContract(text: string, file: string): Contract {
  const { value, errorAt } = readDocument(text, file, contractSchema, { allText: true });
  if (!value.check && [value.guard ?? [], value.finalGuard ?? []].flat().length === 0) {
    throw errorAt(
      [],
      '`check` is missing',
      'Add a command that fails before the work and passes after it, or a `guard`.',
    );
  }
  const lint = (key: CommandKey, command: string, ...place: number[]): void => {
    const problem = commandProblem(key, command, value.items !== undefined);
    if (problem) throw errorAt([key, ...place], problem.message, problem.hint);
  };
  if (value.check) lint('check', value.check);
  const contract = { ...value } as Contract;
  for (const key of LISTED_KEYS) {
    const commands = [value[key] ?? []].flat();
    for (const [index, command] of commands.entries()) lint(key, command, index);
    if (commands.length > 0) contract[key] = allOf(commands);
    else delete contract[key];
  }
  for (const entry of value.permit ?? []) {
    const kind = closest(entry, [...WEAKENING_KINDS]);
    if (entry !== kind && distance(entry, kind) <= 2)
      throw errorAt(['permit'], `\`${entry}\` is no kind of finding`, `Write \`${kind}\`, or ./${entry} for a path.`);
  }
  return contract;
}

export function readBlock({ text, line }: Block): Extract<Declaration, { kind: 'contract' | 'fault' }> {
  try {
    // The padding makes line numbers count from the top of the prompt.
    return { kind: 'contract', contract: readContract('\n'.repeat(line) + text, 'prompt') };
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    return { kind: 'fault', fault: faultOf(error) };
  }
}

/** What a subagent's prompt declares. */
export function readBrief(prompt: string): Declaration {
  const found = declarationOrBlock(prompt);
  return found.kind === 'block' ? readBlock(found) : found;
}

/** An error as a dispatch's `fault`: one line, with its remedy. */
export function faultOf(error: unknown): string {
  return oneLine(describeError(error).replace(/\.?\n/, '. '));
}
