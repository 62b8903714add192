import { tokenCount } from '../../core/usage.js';
import { type LoggedThread, newThread, noteUnknownType, type Problems, text } from '../history.js';
import { BaseContext } from './base-context.js';
import { bringsResult } from './notifications.js';
import { type LogRecord, textOf } from './records.js';
import { Strand } from './strand.js';

/** Records that hold no usage and no dispatch. */
export const IDLE = new Set(
  `summary file-history-snapshot last-prompt ai-title custom-title mode permission-mode tag agent-name agent-color
   agent-setting pr-link worktree-state attribution-snapshot content-replacement api-request api-request-blob
   api-request-route atis-latch tools-used call-started bridge-session file-history-delta`.split(/\s+/),
);

/** Sorts the records of one file by agent. A main transcript also holds its workers' lines in 1.0, and mirrors in 2.1. */
export class Transcript {
  readonly own: Strand;
  readonly base = new BaseContext();
  readonly #hasOwnLog: Transcript['hasOwnLog'];
  private workers = new Map<string, Strand>();
  private inlineByUuid = new Map<string | null | undefined, string>();
  readonly #problems: Problems;
  private at: number;

  constructor(thread: LoggedThread, problems: Problems, modifiedAt: number, hasOwnLog: Transcript['hasOwnLog']) {
    this.#hasOwnLog = hasOwnLog;
    this.own = new Strand(thread);
    this.#problems = problems;
    this.at = modifiedAt;
  }

  /** Takes up where another left off. */
  restore(saved: Transcript): void {
    Object.assign(this, saved, {
      own: Strand.restore(saved.own),
      base: Object.assign(this.base, saved.base),
      workers: new Map([...saved.workers].map(([id, strand]) => [id, Strand.restore(strand)])),
    });
  }

  /** Call it after `finish`. A mirror that goes on later is joined to its earlier part by the ledger. */
  forgetBefore(since: number): this {
    this.own.forgetBefore(since);
    for (const [id, { thread }] of this.workers)
      if (thread.mirrored && thread.responses.every(({ at }) => at < since)) this.workers.delete(id);
    return this;
  }

  /** Whether a worker has a file of its own, which holds all that its mirror does and more. */
  hasOwnLog(agentId: string | undefined): boolean {
    return this.#hasOwnLog(agentId);
  }

  add(record: LogRecord): void {
    const { type, data } = record;
    if (IDLE.has(type ?? '')) return;
    const isMain = this.own.thread.kind === 'main' && !record.isSidechain;
    if (type === 'api-request-shape' || type === 'system') {
      if (isMain) this.#onHostRecord(record);
      return;
    }
    const at = this.timeOf(Date.parse(record.timestamp ?? ''));
    const { thread, agentCalls } = this.own;
    thread.project ??= text(record.cwd);
    thread.session ||= text(record.sessionId) ?? '';
    const strand = record.isSidechain && thread.kind === 'main' ? this.#inlineWorker(record) : this.own;

    if (type === 'assistant') strand.onAssistant(record, at);
    else if (type === 'user') strand.onUser(record, at);
    else if (type === 'queue-operation') agentCalls.onNotification(textOf(record.content), at);
    else if (type === 'attachment') this.#onAttachment(record, isMain, at);
    else if (type === 'cost-state') thread.hostCostUsd = Number(record.totalCostUSD) || undefined;
    else if (type !== 'progress') noteUnknownType(this.#problems, type, record);
    else if (data?.message?.type === 'assistant' && !this.hasOwnLog(text(data.agentId))) {
      const worker = this.#worker(text(data.agentId) ?? text(record.parentToolUseID) ?? 'unknown');
      worker.thread.mirrored = true;
      worker.thread.callId ??= text(record.parentToolUseID);
      worker.responses.add({ ...data.message, isSidechain: true, sessionId: record.sessionId }, at);
    }
  }

  /** A record with no time takes that of an earlier one. */
  timeOf(logged: number): number {
    this.at = logged || this.at;
    return this.at;
  }

  finish(): LoggedThread[] {
    const { session, project } = this.own.thread;
    this.own.thread.base = this.base.list();
    return [this.own, ...this.workers.values()].map(({ thread, responses, agentCalls }) =>
      Object.assign(thread, { session, project, responses: responses.list(), calls: agentCalls.calls }),
    );
  }

  #onHostRecord({ type, subtype, shape, compactMetadata }: LogRecord): void {
    if (type === 'api-request-shape') this.base.onShape(shape);
    else if (subtype === 'compact_boundary') this.own.onCompaction(tokenCount(compactMetadata?.preTokens));
  }

  #onAttachment({ attachment }: LogRecord, isMain: boolean, at: number): void {
    const said = textOf(attachment?.prompt);
    this.own.agentCalls.onNotification(said, at);
    if (bringsResult(said)) this.own.onReport(said);
    if (isMain) this.base.onListing(attachment);
  }

  #inlineWorker({ agentId, uuid, parentUuid }: LogRecord): Strand {
    const id = this.inlineByUuid.get(parentUuid) ?? text(agentId) ?? text(uuid) ?? 'unknown';
    if (uuid) this.inlineByUuid.set(uuid, id);
    return this.#worker(id);
  }

  #worker(agentId: string): Strand {
    const strand = this.workers.get(agentId) ?? new Strand(newThread('worker', '', agentId, 1));
    this.workers.set(agentId, strand);
    return strand;
  }
}
