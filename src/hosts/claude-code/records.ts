import { type ModelResponse, promptTokens, type Tokens, tokenCount } from '../../core/usage.js';
import type { Listing, RequestShape } from './base-context.js';

/** The parts of a transcript line that Waybill reads. Any of them may be missing. */
export interface LogRecord {
  type?: string;
  uuid?: string;
  parentUuid?: string | null;
  timestamp?: string;
  sessionId?: string;
  cwd?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  requestId?: string;
  isApiErrorMessage?: boolean;
  error?: string;
  message?: Message;
  toolUseResult?: ToolOutcome;
  agentId?: string;
  /** Of a `progress` record, which may mirror a line of the worker that `parentToolUseID` started. */
  data?: { type?: string; agentId?: string; message?: LogRecord };
  parentToolUseID?: string;
  /** Of a `queue-operation`. */
  content?: Message['content'];
  attachment?: Listing & { prompt?: Message['content'] };
  shape?: RequestShape;
  /** Of a `system` record. */
  subtype?: string;
  compactMetadata?: { preTokens?: number };
  /** Of a `cost-state`. */
  totalCostUSD?: number;
}

export interface Message {
  id?: string;
  model?: string;
  content?: string | Block[];
  stop_reason?: string | null;
  usage?: ApiUsage;
}

export interface Block {
  type?: string;
  text?: string;
  id?: string;
  name?: string;
  input?: Record<string, unknown>;
  tool_use_id?: string;
  content?: string | Block[];
  is_error?: boolean;
}

export interface ToolOutcome {
  interrupted?: boolean;
  backgroundTaskId?: string;
  timedOutAfterMs?: number;
  returnCodeInterpretation?: string;
  status?: string;
  agentId?: string;
  resumedAgentId?: string;
  resolvedModel?: string;
  content?: Message['content'];
  turnLimit?: unknown;
  usage?: ApiUsage;
  task?: { task_id?: string; status?: string; result?: string; output?: string };
}

export interface ApiUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation?: { ephemeral_5m_input_tokens?: number; ephemeral_1h_input_tokens?: number } | null;
  server_tool_use?: { web_search_requests?: number } | null;
  speed?: string | null;
  inference_geo?: string | null;
  iterations?: (ApiUsage & { type?: string; model?: string })[] | null;
}

/** What Claude Code names a message that it wrote itself. No request was made. */
export const SYNTHETIC = '<synthetic>';

/**
 * Short, because the index of these keys is the largest cost of storing a history. Joining copies the id, where a
 * template would point into the log's line and keep all of it in memory.
 */
export function responseKey(messageId: string | undefined): string {
  return ['cc', messageId].join(':');
}

export function blocksOf(content: Message['content']): Block[] {
  if (typeof content === 'string') return [{ type: 'text', text: content }];
  return Array.isArray(content) ? content.filter((block) => typeof block === 'object' && block !== null) : [];
}

export function textOf(content: Message['content']): string {
  return blocksOf(content)
    .filter(({ type, text }) => type === 'text' && typeof text === 'string')
    .map(({ text }) => text)
    .join('\n');
}

/** Cache writes with no split are the five-minute kind. */
export function tokensOf(usage: ApiUsage): Tokens {
  const cacheWrite1h = tokenCount(usage.cache_creation?.ephemeral_1h_input_tokens);
  const written = usage.cache_creation_input_tokens;
  const cacheWrite5m = written === undefined ? usage.cache_creation?.ephemeral_5m_input_tokens : written - cacheWrite1h;
  return {
    input: tokenCount(usage.input_tokens),
    output: tokenCount(usage.output_tokens),
    cacheWrite5m: tokenCount(cacheWrite5m),
    cacheWrite1h,
    cacheRead: tokenCount(usage.cache_read_input_tokens),
  };
}

/**
 * What one assistant message was billed: itself, then each adviser call and compaction made inside it, which its own
 * counts leave out.
 */
export function responsesOf(message: Message, at: number): ModelResponse[] {
  const { id, model, usage } = message;
  if (typeof id !== 'string' || typeof model !== 'string' || model === SYNTHETIC || !usage) return [];
  const key = responseKey(id);
  const tokens = tokensOf(usage);
  const usOnly = usage.inference_geo === 'us';
  const own: ModelResponse = {
    key,
    model,
    at,
    tokens,
    context: promptTokens(tokens),
    variant: undefined,
    partial: !message.stop_reason,
    fast: usage.speed === 'fast',
    usOnly,
    webSearches: tokenCount(usage.server_tool_use?.web_search_requests),
  };
  const responses = [own];
  let largest = 0;
  for (const step of Array.isArray(usage.iterations) ? usage.iterations : []) {
    if (step?.type === 'advisor_message' || step?.type === 'compaction') {
      const by = typeof step.model === 'string' ? step.model : model;
      responses.push({
        key: `${key}/${responses.length}`,
        model: by,
        at,
        tokens: tokensOf(step),
        context: null,
        compacts: step.type === 'compaction',
        usOnly,
      });
    } else if (step) {
      largest = Math.max(largest, promptTokens(tokensOf(step)));
    }
  }
  if (largest > 0) own.context = largest;
  return responses;
}
