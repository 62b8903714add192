import { join } from 'node:path';
import { auditDocument } from './library/audit.js';
import { decideDocument } from './library/decide.js';
import { applyOrCommit, diffOf, undoNamed, verifyKept } from './library/review.js';
import { runWork } from './library/run.js';
import type {
  Application,
  ApplyOptions,
  Audit,
  AuditOptions,
  DecideOptions,
  Decision,
  Diff,
  Document,
  Options,
  PatchOptions,
  Rejudgement,
  RejudgeOptions,
  Run,
  RunOptions,
  Undo,
} from './library/types.js';
import { packageRoot } from './system/package-root.js';

export { WaybillError } from './core/errors.js';
export { gate } from './library/gate.js';
export { log, report } from './library/ledger.js';
export type * from './library/types.js';
export { verify } from './library/verify.js';

/**
 * Runs a contract to its verdict, as `waybill run` does. `{ dispatch }` takes over one that the hook sent offsite, or
 * finishes one that was stopped. A denial, a stop and a worker that can't run are results. A broken contract is thrown.
 */
export const run: (work: Document | { dispatch: string }, options: RunOptions) => Promise<Run> = runWork;

/** The patch that a run kept, as `waybill diff` gives it. */
export const diff: (id: string, options?: PatchOptions) => Promise<Diff> = diffOf;

/** Applies a kept patch or commits it to a new branch, as `waybill apply` does. A conflict is a result. */
export const apply: (id: string, options?: ApplyOptions) => Promise<Application> = applyOrCommit;

/** Takes back what Waybill changed in the working tree for a dispatch, as `waybill undo` does. */
export const undo: (id: string, options?: Options) => Promise<Undo> = undoNamed;

/** Judges a run's kept work again under a corrected contract, as `waybill verify --dispatch` does. No worker starts. */
export const rejudge: (id: string, contract: Document, options: RejudgeOptions) => Promise<Rejudgement> = verifyKept;

/** Runs a two-stage audit, as `waybill audit` does. One that was stopped goes on where it was. */
export const audit: (document: Document, options: AuditOptions) => Promise<Audit> = auditDocument;

/** Makes and stores a pinned decision, as `waybill decide` does. */
export const decide: (document: Document, options: DecideOptions) => Promise<Decision> = decideDocument;

/** For the Claude Agent SDK's `plugins` option: the hooks, the MCP server, the skill and the agents. */
export const claudeCodePlugin: { type: 'local'; path: string } = { type: 'local', path: join(packageRoot, 'plugin') };
