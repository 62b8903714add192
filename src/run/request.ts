// What is asked of a run, and the work that it names.

import { resolve } from 'node:path';
import { findBlocks, withoutBlocks } from '../core/contract/block.js';
import { type Declaration, oneKeyDeclaration } from '../core/contract/declaration.js';
import { withPolicyGuard } from '../core/contract/policy-guard.js';
import { readBrief, readContract } from '../core/contract/read.js';
import type { Contract } from '../core/contract/schema.js';
import { WaybillError } from '../core/errors.js';
import { clip, oneLine } from '../core/text.js';
import type { Context } from '../dispatch/context.js';
import { frozenOf } from '../dispatch/same-work.js';
import type { Frozen } from '../evidence/freeze.js';
import { briefs, type DispatchRow } from '../ledger/dispatches.js';
import { dispatchNamed } from '../ledger/find-dispatches.js';
import { ancestorsInProject, isInside, projectRoot, realPath } from '../system/project.js';
import { readText } from '../system/read-text.js';
import { describeTask } from './brief.js';
import type { RunOptions } from './state.js';

export interface RunProgress {
  dispatchId: string;
  /** Items that have passed, or been given up, of `total`. A single task counts as one. */
  done: number;
  total: number;
  escalations: number;
  /** Null while it is unknown. */
  costUsd: number | null;
}

export interface Watching {
  /** Stops the workers. The run is left ready to resume. */
  signal?: AbortSignal;
  onStart?(start: { dispatchId: string; worker: string; items: number; chunks: number }): void;
  onProgress?(progress: RunProgress): void;
}

export interface RunRequest extends Partial<RunOptions>, Watching {
  /** A contract's file or its text, or a dispatch that the hook sent offsite. */
  work: { file: string } | { text: string } | { dispatch: string };
  /** Where the contract's paths start. */
  cwd: string;
  /**
   * Who chose the contract and the worker. A person's run as they are. A model's commands are held to `checks.allow`, its
   * paths to the project, and its choice of a rung to the rules. A dispatch that is taken over is always a model's.
   */
  author: 'person' | 'model';
  worker?: string;
  /** Items in a chunk. */
  chunkSize?: number;
  /** Try only this many items, and stop. A resume does the rest. */
  sample?: number;
  /** Asks the person for an `ask` rule. Without it, such a dispatch is denied. */
  confirm?(question: string): Promise<boolean>;
}

/** The text of the work, and where it came from. */
export interface Submission {
  text: string;
  file: string | null;
  cwd: string;
  byModel: boolean;
  /** The hook's denied dispatch that this run takes over. */
  takenOver: DispatchRow | null;
  /** The policy's, which join the work's own. */
  guards: readonly string[];
}

export interface Work {
  declaration: Declaration;
  /** For work that declares none, one with no check. */
  contract: Contract;
  task: string;
  description: string;
}

export function submissionOf({ ledger, inForce }: Context, { work, cwd, author }: RunRequest): Submission {
  const given = { file: null, cwd, byModel: author === 'model', takenOver: null, guards: inForce.policy.guard };
  if ('text' in work) return { ...given, text: work.text };
  if ('file' in work) {
    const file = realPath(resolve(cwd, work.file));
    if (given.byModel && !isInside(projectRoot(cwd), cwd, file))
      throw new WaybillError(`\`${work.file}\` lies outside the project`, {
        hint: "Pass the contract's text instead.",
      });
    return { ...given, text: readText(file), file };
  }
  const row = dispatchNamed(ledger, work.dispatch);
  if (!awaitsTakeover(row)) throw notAwaiting(row);
  const text = briefs.get(ledger, row.id)?.prompt;
  if (!text) {
    throw new WaybillError(`the host did not show Waybill the prompt of dispatch ${row.id}`, {
      hint: 'Write the contract in a file, and run that.',
    });
  }
  const isInProject = !row.project || `${realPath(cwd)}/`.startsWith(`${row.project}/`);
  const from = folderGivenIn(frozenOf(ledger, row.id)) ?? (isInProject ? cwd : (row.project ?? cwd));
  return { ...given, text, cwd: from, byModel: true, takenOver: row };
}

/** Where the controller stood when it wrote the contract. A server that takes it over may stand elsewhere. */
function folderGivenIn(frozen: Frozen | null): string | undefined {
  if (!frozen) return undefined;
  const folder = resolve(frozen.root, frozen.cwd);
  return ancestorsInProject(folder).find((from) => resolve(from, frozen.contract.cwd ?? '.') === folder);
}

export function awaitsTakeover({ action, verdict, route }: DispatchRow): boolean {
  return action === 'offsite' && verdict === 'denied' && route !== 'offsite-run-locally';
}

export function notAwaiting({ id, verdict }: DispatchRow): WaybillError {
  return new WaybillError(`dispatch ${id} is not waiting to go offsite: it is ${verdict ?? 'known only from a log'}`, {
    hint: `Read \`waybill log ${id}\`. If it was stopped, \`waybill run --resume ${id}\` finishes it.`,
  });
}

/** Reads a contract, a `judgment:` line, or a prompt with a `waybill` block. A fault is thrown. */
export function workOf({ text, file, takenOver, guards }: Submission): Work {
  const [block] = findBlocks(text);
  const declaration: Declaration =
    block || takenOver
      ? readBrief(text)
      : (oneKeyDeclaration(text) ?? { kind: 'contract', contract: readContract(text, file ?? 'contract') });
  if (declaration.kind === 'fault') throw new WaybillError(declaration.fault);
  if (declaration.kind === 'continue') {
    throw new WaybillError('`continue` is for a subagent of the host', {
      hint: `To finish a run: waybill run --resume ${declaration.dispatchId}`,
    });
  }
  // A block may list every item, and each worker is to see only its own.
  const prose = block ? withoutBlocks(text) : takenOver ? text : '';
  if (declaration.kind === 'contract') {
    const contract = withPolicyGuard(declaration.contract, guards);
    return { declaration, contract, task: describeTask(contract, prose), description: titleOf(contract.step) };
  }
  const step = prose || (declaration.kind === 'judgment' ? declaration.why : text);
  const isReview = declaration.kind === 'judgment' && declaration.review;
  const contract = withPolicyGuard({ step, output: 'An answer.', ...(isReview && { scope: [] }) }, guards);
  return {
    declaration,
    contract,
    task: isReview ? `Review, and change nothing: ${step}` : step,
    description: titleOf(step),
  };
}

function titleOf(step: string): string {
  return clip(oneLine(step.slice(0, 1000)), 120);
}
