import { existsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { Ending, WorkOrder } from '../core/worker.js';
import type { CommandSpec, NamedWorker } from '../core/worker-spec.js';
import { crashOf, endingOf } from '../hosts/headless.js';
import { allowedEnvironment } from '../system/environment.js';
import { type Environment, resolveUserPath, waybillHome } from '../system/home.js';
import type { ProcessResult } from '../system/process.js';
import { OVERLONG, type PartialResult } from './partial-result.js';
import { runProgram } from './program.js';
import { fenced, fenceStands, watch } from './read-only.js';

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
  const { cwd, root = cwd, project, access } = order;
  // With no access to the project, its folder is an empty one of its own.
  const fence =
    access === 'none'
      ? { closed: project ? [project] : [], open: [cwd, scratch] }
      : { closed: project ? [project, root] : [root], open: [scratch] };
  const mustNotWrite = access !== 'edit' && !spec.sandbox && fence.closed.length > 0;
  const isFenced = mustNotWrite && spec.sandbox === undefined && (await fenceStands(fence, env));
  // Changes to a worktree are found when the attempt is judged.
  const own = [waybillHome(parent), parent.TMPDIR ?? tmpdir()];
  const changes = mustNotWrite && !isFenced ? watch(project ?? root, own) : undefined;

  const program = { command: isFenced ? fenced(command, fence) : command, env };
  const { output, interruption, sandboxed } = await runProgram(spec, order, program, scratch);
  return {
    ending: interruption ?? endingOfExit(output, command),
    answer: output.stdout,
    model: spec.model ?? null,
    place: { sandboxed },
    notes: changes?.(),
  };
}

function endingOfExit(output: ProcessResult, [program]: readonly string[]): Ending {
  if (output.exitCode === 0) return output.overflowed ? OVERLONG : endingOf(output.stdout);
  const isMissing = output.stderr.startsWith(`bwrap: execvp ${program}: No such file`);
  return isMissing ? { kind: 'blocked', why: `\`${program}\` was not found` } : crashOf(output);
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
