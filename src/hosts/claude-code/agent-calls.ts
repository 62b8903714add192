import { type ModelResponse, noTokens } from '../../core/usage.js';
import type { Ending } from '../../core/worker.js';
import { endingOfAnswer, type LoggedCall, text } from '../history.js';
import { endingOfErrorAlone } from './endings.js';
import { notificationsIn } from './notifications.js';
import { type Block, type ToolOutcome, textOf, tokensOf } from './records.js';

/** Tools whose input or result tells of a dispatch. `Task` became `Agent`. */
export const AGENT_TOOLS = new Set(['Task', 'Agent', 'SendMessage', 'TaskOutput', 'AgentOutputTool']);

function endingOf(status: string | undefined, report: string, summary = ''): Ending {
  if (status === 'failed' || /^\s*Agent terminated early/.test(report))
    return { kind: 'blocked', why: 'the worker failed' };
  if (status !== 'completed') return { kind: 'cut-off', why: 'the worker was stopped' };
  if (/stopped at its \d+-turn limit/.test(summary || report.slice(0, 80))) {
    return { kind: 'cut-off', why: 'the worker reached its turn limit' };
  }
  return endingOfErrorAlone(report) ?? endingOfAnswer(report);
}

/** Follows one agent's dispatches from the call to the report, which comes by one of three ways. */
export class AgentCalls {
  calls: LoggedCall[] = [];
  private byId = new Map<string, LoggedCall>();
  private latestOfAgent = new Map<string | undefined, LoggedCall>();
  private awaited = new Set<string>();
  /** The ids of the calls that are over and forgotten, and how many of them were in `calls`. */
  private forgotten = { ids: new Set<string>(), calls: 0 };

  get awaitsAny(): boolean {
    return this.awaited.size > 0;
  }

  /** Whether the result of this tool call must be read in full. */
  awaits(callId: string): boolean {
    return this.awaited.has(callId);
  }

  onCall({ id, name, input = {} }: Block, at: number, by: ModelResponse | undefined): void {
    if (typeof id !== 'string' || (this.byId.has(id) && this.byId.get(id)?.by === by)) return;
    this.awaited.add(id);
    if (name === 'SendMessage') this.byId.set(id, { callId: id, at, by, resumes: true });
    if (name !== 'Task' && name !== 'Agent') return;
    const call: LoggedCall = {
      // A gateway may number its calls afresh in each response.
      callId:
        this.byId.has(id) || this.forgotten.ids.has(id) ? `${id}#${this.forgotten.calls + this.calls.length}` : id,
      at,
      by,
      role: text(input?.subagent_type) ?? 'general-purpose',
      description: text(input?.description),
      prompt: text(input?.prompt),
      model: text(input?.model),
      agentId: text(input?.resume) || undefined,
      resumes: Boolean(text(input?.resume)),
    };
    this.byId.set(id, call);
    this.calls.push(call);
  }

  onResult(result: Block, outcome: ToolOutcome | undefined, at: number): void {
    if (!this.awaited.delete(result.tool_use_id ?? '')) return;
    const call = this.byId.get(result.tool_use_id ?? '');
    if (!call) {
      const { task_id, status, result: answer, output } = outcome?.task ?? {};
      if (status !== 'running' && status !== 'pending' && task_id) {
        this.#finish(this.latestOfAgent.get(task_id), status, text(answer) ?? text(output) ?? '', at);
      }
    } else if (call.role === undefined) {
      // A message to a worker that is still running starts nothing.
      call.agentId = text(outcome?.resumedAgentId);
      if (call.agentId) this.calls.push(call);
    } else if (result.is_error) {
      call.endedAt = at;
      call.ending = { kind: 'blocked', why: 'the call was refused or failed' };
    } else {
      // A worker's own log has no `toolUseResult`, only the text.
      const said = textOf(result.content);
      call.agentId = text(outcome?.agentId) ?? [...said.matchAll(/^agentId: ([\w-]+)/gm)].at(-1)?.[1] ?? call.agentId;
      call.resolvedModel = text(outcome?.resolvedModel)?.replace(/\[1m\]$/i, '');
      if (outcome?.usage) call.lastTurn = tokensOf(outcome.usage);
      const status = outcome?.status ?? (said.startsWith('Async agent launched') ? 'async_launched' : 'completed');
      if (status === 'completed') this.#finish(call, status, textOf(outcome?.content ?? result.content), at);
    }
    if (call?.agentId) this.latestOfAgent.set(call.agentId, call);
  }

  /** Takes any text that may hold a background worker's `<task-notification>`. Each comes several times. */
  onNotification(message: string, at: number): void {
    for (const { agentId, callId, status, result, summary, tokens } of notificationsIn(message)) {
      const isOver = this.forgotten.ids.has(callId ?? '');
      const call = this.byId.get(callId ?? '') ?? (isOver ? undefined : this.latestOfAgent.get(agentId));
      if (call) call.agentId ??= agentId;
      // The kinds are not told apart, so all count as the cheapest.
      if (call && !call.ending && tokens) call.lastTurn = { ...noTokens(), cacheRead: tokens };
      this.#finish(call, status, result, at, summary);
    }
  }

  /** Call it once the calls are stored: those that stay lose their prompts. */
  forgetBefore(since: number): void {
    const isOpen = ({ at, ending, callId }: LoggedCall): boolean => at >= since || !ending || this.awaited.has(callId);
    const open = this.calls.filter(isOpen);
    this.forgotten.calls += this.calls.length - open.length;
    this.calls = open;
    for (const call of open) call.prompt = undefined;
    for (const [id, call] of this.byId) if (!isOpen(call) && this.byId.delete(id)) this.forgotten.ids.add(id);
    for (const [id, call] of this.latestOfAgent) if (!isOpen(call)) this.latestOfAgent.delete(id);
  }

  #finish(
    call: LoggedCall | undefined,
    status: string | undefined,
    report: string,
    at: number,
    summary?: string,
  ): void {
    if (call && !call.ending) Object.assign(call, { endedAt: at, report, ending: endingOf(status, report, summary) });
  }
}
