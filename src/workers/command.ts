import { existsSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Ending, WorkOrder } from '../core/worker.js';
import type { CommandSpec, NamedWorker } from '../core/worker-spec.js';
import { crashOf, endingOf } from '../hosts/headless.js';
import { allowedEnvironment } from '../system/environment.js';
import { type Environment, resolveUserPath } from '../system/home.js';
import type { ProcessResult } from '../system/process.js';
import type { PartialResult } from './partial-result.js';
import { runProgram } from './program.js';

const INTERPRETERS = /^(node|deno|bun|tsx|python[\d.]*|ruby|perl|php|(ba|z|da)?sh)$/;

/** Any program: the brief on stdin, the report on stdout. */
export async function runCommand(
  { spec, folder }: NamedWorker<CommandSpec>,
  order: WorkOrder,
  parent: Environment,
  scratch: string,
): Promise<PartialResult> {
  const itemsFile = join(scratch, 'items.json');
  writeFileSync(itemsFile, JSON.stringify(order.items));
  const env = { ...allowedEnvironment(parent, spec.env), WAYBILL_ITEMS_FILE: itemsFile };
  const command = locate(spec.command, folder, parent);
  const { output, interruption, sandboxed } = await runProgram(spec, order, { command, env }, scratch);
  return {
    ending: interruption ?? endingOfExit(output),
    answer: output.stdout,
    model: spec.model ?? null,
    place: { sandboxed },
  };
}

function endingOfExit(output: ProcessResult): Ending {
  if (output.exitCode !== 0) return crashOf(output);
  return output.overflowed ? { kind: 'cut-off', why: 'it printed more than Waybill keeps' } : endingOf(output.stdout);
}

/**
 * The program, and an interpreter's script, are found from the policy's folder. Other arguments stay as they are:
 * they may name files to change, and those must be the worktree's.
 */
export function locate([program = '', ...args]: readonly string[], folder: string, env: Environment): string[] {
  const fromPolicy = (path: string): string => resolveUserPath(path, folder, env);
  const script = INTERPRETERS.test(basename(program)) ? args.findIndex((arg) => !/^(-|run$)/.test(arg)) : -1;
  return [
    program.includes('/') ? fromPolicy(program) : program,
    ...args.map((arg, index) => (index === script && existsSync(fromPolicy(arg)) ? fromPolicy(arg) : arg)),
  ];
}
