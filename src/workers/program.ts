import { join } from 'node:path';
import type { Ending, WorkOrder } from '../core/worker.js';
import type { AgentSpec, CommandSpec } from '../core/worker-spec.js';
import type { Environment } from '../system/home.js';
import { type ProcessResult, runProcess } from '../system/process.js';
import { LONGEST_ANSWER, stoppedEnding } from './partial-result.js';
import { type Confinement, SANDBOX_FAULT, sandboxed } from './sandbox.js';

/** Characters of an agent's events, which repeat every tool's result. The first and the last say how it ended. */
const LONGEST_STREAM = 8_000_000;

export interface Program {
  command: string[];
  /** Default: the brief. */
  input?: string;
  env: Environment;
  /** What it needs from a sandbox besides the tree. */
  needs?: Confinement;
}

export interface ProgramRun {
  output: ProcessResult;
  /** Set when it never started or Waybill ended it. It outranks whatever the program said. */
  interruption: Ending | null;
  sandboxed: boolean;
}

/** Runs a worker's program on the brief, inside the sandbox if the worker asks for one. */
export async function runProgram(
  spec: AgentSpec | CommandSpec,
  order: WorkOrder,
  { command, input = order.brief, env, needs }: Program,
  scratch: string,
): Promise<ProgramRun> {
  const { cwd, root = cwd, timeoutMs, signal } = order;
  const confinement = {
    write: [...(order.access === 'edit' ? [root] : []), scratch, ...(needs?.write ?? [])],
    // A worktree's .git is a pointer. Aimed elsewhere, it would choose the settings of Waybill's own git commands.
    keep: [join(root, '.git'), ...(needs?.keep ?? [])],
    hosts: [...(spec.network ?? []), ...(needs?.hosts ?? [])],
  };
  const output = await runProcess(spec.sandbox ? sandboxed(command, confinement) : command, {
    cwd,
    // A killed worker can't clear its own temporary files, so they go where Waybill does.
    env: { ...env, TMPDIR: scratch, WAYBILL_STAGE: order.stage },
    input,
    timeoutMs,
    signal,
    maxOutput: spec.kind === 'command' ? LONGEST_ANSWER : LONGEST_STREAM,
  });
  if (spec.sandbox && output.exitCode === 126 && output.stderr.includes(SANDBOX_FAULT)) {
    return { output, interruption: { kind: 'blocked', why: output.stderr }, sandboxed: false };
  }
  const interruption: Ending | null = output.startError
    ? { kind: 'blocked', why: output.startError }
    : output.stopped && stoppedEnding(output.stopped, order);
  return { output, interruption, sandboxed: spec.sandbox === true };
}
