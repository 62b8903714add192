import type { ModelResponse } from '../../core/usage.js';
import {
  endingOfAnswer,
  forgetBefore,
  type LoggedCall,
  type LoggedThread,
  type LoggedTool,
  loggedBytes,
  newThread,
  noteUnknownType,
  type Problems,
  text,
} from '../history.js';
import { readableBrief } from './ciphertext.js';
import { type Speed, speedOf } from './service-tier.js';
import { endingOfFailure, responseOf } from './worker-log.js';

type Usage = Record<string, number>;

interface Payload {
  type?: string;
  id?: string;
  session_id?: string;
  parent_thread_id?: string;
  forked_from_id?: string;
  subagent_history_start_ordinal?: number;
  source?: { subagent?: { thread_spawn?: { parent_thread_id?: string; depth?: number } } };
  cwd?: string;
  model?: string;
  turn_id?: string;
  message?: string;
  response_id?: string;
  usage?: Usage;
  thread_settings?: { service_tier?: string | null };
  info?: { total_token_usage?: Usage; last_token_usage?: Usage } | null;
  name?: string;
  call_id?: string;
  arguments?: string;
  input?: string;
  output?: unknown;
  item?: { type?: string; id?: string; kind?: string; agent_thread_id?: string; model?: string };
  last_agent_message?: string | null;
  error?: { message?: string } | null;
}

export interface RolloutRecord {
  type?: string;
  timestamp?: string;
  ordinal?: number;
  payload?: Payload;
}

const IDLE = new Set(['world_state', 'inter_agent_communication_metadata']);
const COMMAND_IN_SCRIPT = /\bcmd"?:\s*("(?:[^"\\]|\\.){0,2000}")/;

function objectIn(json: unknown): Record<string, unknown> {
  try {
    return Object(JSON.parse(String(json)));
  } catch {
    return {};
  }
}

function commandOf({ arguments: given, input }: Payload): string | undefined {
  const { cmd, command } = objectIn(given ?? `{"cmd":${COMMAND_IN_SCRIPT.exec(input ?? '')?.[1]}}`);
  return text(cmd) ?? text(Array.isArray(command) ? command.at(-1) : command);
}

/** Folds one thread's rollout file. `totalsOf` gives the running totals in another thread's, for forks of old. */
export class Rollout {
  readonly thread: LoggedThread;
  /** Each value that the running total of tokens took. */
  readonly totals = new Set<number>();
  readonly #problems: Problems;
  readonly #totalsOf: (threadId: string) => Set<number>;
  private made = new Map<string | undefined, LoggedCall | LoggedTool>();
  /** Usage is logged after the calls that its response made. */
  private unbilled: (LoggedCall | LoggedTool)[] = [];
  private meta: Payload | undefined;
  private turn: Payload = {};
  private speed: Speed = {};
  private inherited: Set<number> | undefined;
  private total = 0;
  private hasUsageRecords = false;
  private at: number;

  constructor(name: string, problems: Problems, modifiedAt: number, totalsOf: (threadId: string) => Set<number>) {
    this.thread = newThread('main', name);
    this.#problems = problems;
    this.at = modifiedAt;
    this.#totalsOf = totalsOf;
  }

  add({ type = '', timestamp = '', ordinal = Infinity, payload = {} }: RolloutRecord): void {
    this.at = Date.parse(timestamp) || this.at;
    // A fork opens with its parent's history, the parent's `session_meta` included.
    if (ordinal < (this.meta?.subagent_history_start_ordinal ?? 0) || IDLE.has(type)) return;
    if (type === 'session_meta') this.meta ??= this.#identify(payload);
    else if (type === 'turn_context') this.turn = payload;
    else if (type === 'compacted') this.#onCompacted(payload);
    else if (type === 'event_msg') this.#onEvent(payload);
    else if (type === 'response_item') this.#onItem(payload);
    else if (type !== 'token_usage_record') noteUnknownType(this.#problems, type, payload);
    else if (text(payload.response_id)) {
      this.hasUsageRecords = true;
      this.#bill(payload);
    }
  }

  /** A call's ending is in its worker's log, so it is over here once it has a worker or has failed. */
  forgetBefore(since: number): this {
    const { thread } = this;
    const isOpen = ({ at, agentId, ending }: LoggedCall): boolean => at >= since || !(agentId || ending);
    forgetBefore(thread, since);
    thread.calls = thread.calls.filter(isOpen);
    for (const [id, made] of this.made)
      if ('callId' in made ? !isOpen(made) : made.at < since && made.outputBytes > 0) this.made.delete(id);
    this.totals.clear();
    return this;
  }

  #identify(meta: Payload): Payload {
    const { thread } = this;
    const id = text(meta.id) ?? thread.session;
    const spawn = meta.source?.subagent?.thread_spawn;
    const parent = text(meta.parent_thread_id) ?? text(spawn?.parent_thread_id);
    thread.project = text(meta.cwd);
    thread.session = id;
    if (parent || meta.source?.subagent) {
      const kind = spawn || !meta.source?.subagent ? 'worker' : 'side';
      Object.assign(thread, {
        kind,
        agentId: id,
        session: text(meta.session_id) ?? parent ?? id,
        depth: Number(spawn?.depth) || 1,
      });
    }
    return meta;
  }

  #bill({ response_id, model = this.turn.model, usage }: Payload): void {
    const by: ModelResponse = { ...responseOf({ response_id, model: text(model), usage }, this.at), ...this.speed };
    this.thread.responses.push(by);
    for (const made of this.unbilled) made.by = by;
    this.unbilled = [];
  }

  /** Where Codex had the model write a summary, that request is logged as a response just before. */
  #onCompacted({ message }: Payload): void {
    const last = this.thread.responses.at(-1);
    if (last && message && this.hasUsageRecords && this.thread.tools.at(-1)?.by !== last)
      Object.assign(last, { context: null, compacts: true });
  }

  /** Before `token_usage_record`, usage came only in events that repeat, and that a fork replays. */
  #onCount({ info }: Payload): void {
    const total = info?.total_token_usage?.total_tokens;
    if (!total || total === this.total) return;
    this.total = total;
    this.totals.add(total);
    if (this.hasUsageRecords || !info.last_token_usage?.input_tokens) return;
    const parent = this.meta?.forked_from_id ?? this.meta?.source?.subagent?.thread_spawn?.parent_thread_id;
    // A replay keeps its turn's id, and so its key. With no turn id, only the parent's own totals give it away.
    if (!this.turn.turn_id && parent && this.thread.responses.length === 0) {
      this.inherited ??= this.#totalsOf(parent);
      if (this.inherited.has(total)) return;
    }
    const place = this.turn.turn_id ?? (this.thread.agentId || this.thread.session);
    this.#bill({ response_id: `${place}:${total}`, usage: info.last_token_usage });
  }

  #onEvent(event: Payload): void {
    const { type, item, error } = event;
    const { thread } = this;
    if (type === 'thread_settings_applied') this.speed = speedOf(event.thread_settings?.service_tier);
    if (type === 'token_count') this.#onCount(event);
    const spawn = item?.type === 'SubAgentActivity' && item.kind === 'started' && this.made.get(item.id);
    if (spawn) Object.assign(spawn, { agentId: text(item.agent_thread_id), resolvedModel: text(item.model) });
    const ownTurnEnds = (type === 'task_complete' || type === 'turn_aborted') && this.#isPastReplay();
    if (thread.kind !== 'worker' || !ownTurnEnds) return;
    const report = text(event.last_agent_message);
    const stopped = type === 'turn_aborted' ? ({ kind: 'cut-off', why: 'it was interrupted' } as const) : undefined;
    const ending = stopped ?? (error ? endingOfFailure(text(error.message) ?? '') : endingOfAnswer(report));
    thread.outcome ??= { endedAt: this.at, report, ending };
  }

  /** Thread and turn ids are UUIDv7, which sort by time: a turn older than its thread is the parent's. */
  #isPastReplay(): boolean {
    return !this.meta?.forked_from_id || (this.turn.turn_id ?? '') > this.thread.agentId;
  }

  #onItem(item: Payload): void {
    const { type = '', call_id: callId, output } = item;
    const known = this.made.get(callId);
    if (type.endsWith('_call_output') && known) {
      if (known.at < this.thread.since) this.thread.reachesBack = true;
      if ('outputBytes' in known) known.outputBytes = loggedBytes(output);
      else known.agentId ??= text(objectIn(output).agent_id);
      if ('callId' in known && !known.agentId && !objectIn(output).task_name) {
        Object.assign(known, { endedAt: this.at, ending: { kind: 'blocked', why: 'the call was refused or failed' } });
      }
    }
    if (!type.endsWith('_call')) return;
    const name = text(item.name) ?? type;
    const tool = { name, at: this.at, outputBytes: 0, command: commandOf(item) };
    const call = name === 'spawn_agent' && text(callId) ? this.#spawn(item) : undefined;
    if (call) this.thread.calls.push(call);
    this.thread.tools.push(tool);
    this.made.set(callId, call ?? tool);
    this.unbilled.push(tool, ...(call ? [call] : []));
  }

  #spawn({ call_id: callId = '', arguments: given }: Payload): LoggedCall {
    const { message, agent_type, task_name, model } = objectIn(given);
    return {
      callId,
      at: this.at,
      role: text(agent_type) ?? 'default',
      description: text(task_name),
      prompt: readableBrief(text(message)),
      model: text(model),
    };
  }
}
