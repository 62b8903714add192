import { randomUUID } from 'node:crypto';
import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { APICallError, type LanguageModel, type LanguageModelUsage, RetryError, streamText } from 'ai';
import { type Effort, effortOf, protocolOf } from '../core/effort.js';
import { messageOf } from '../core/errors.js';
import { secretsOfProxies } from '../core/secrets.js';
import { type Tokens, tokenCount } from '../core/usage.js';
import type { Ending, WorkOrder } from '../core/worker.js';
import type { ApiSpec } from '../core/worker-spec.js';
import { endingOf, systemPrompt } from '../hosts/headless.js';
import type { Environment } from '../system/home.js';
import { boundedFetch, patientFetch, proxiedFetch, RETRIES } from './api-fetch.js';
import { attachItems } from './attachments.js';
import { listedKey, withLoginHint } from './credentials.js';
import { LONGEST_ANSWER, OVERLONG, type PartialResult, publicAddress, stoppedEnding } from './partial-result.js';

const VENDORS = {
  anthropic: { address: 'https://api.anthropic.com/v1', keyVariable: 'ANTHROPIC_API_KEY' },
  openai: { address: 'https://api.openai.com/v1', keyVariable: 'OPENAI_API_KEY' },
};
/** Anthropic's API demands a limit, and the SDK's own is 4,096 for any model newer than itself. */
const ANTHROPIC_OUTPUT_TOKENS = 32_000;
/** How OpenAI-compatible servers say that an answer is whole or cut off, besides OpenAI's own two words. */
const WHOLE = /^(stop|eos(_token)?|end(_turn)?|stop_sequence|completed?)$/i;
const AT_LIMIT = /^(max_(output_)?tokens|model_length|model_context_window_exceeded)$/i;

/** What the SDK leaves uncounted. */
interface RawUsage {
  total_tokens?: number;
  prompt_tokens_details?: { cache_write_tokens?: number; cache_creation_tokens?: number } | null;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
}

interface Reply {
  answer: string;
  /** Waybill stopped reading. */
  overlong?: boolean;
  error?: unknown;
  finish?: { reason: string; said: string; model: string; usage: LanguageModelUsage };
}

interface Server {
  baseURL: string;
  fetch: typeof fetch;
}

/** One call of a model, with no tools. */
export async function runApi(spec: ApiSpec, order: WorkOrder, env: Environment): Promise<PartialResult> {
  const protocol = protocolOf(spec);
  const effort = effortOf(spec);
  const { address, keyVariable } = VENDORS[protocol];
  const baseUrl = spec.baseUrl ?? address;
  const place = { folder: null, baseUrl: publicAddress(baseUrl) };
  const refusal = (why: string): PartialResult => ({ ending: { kind: 'blocked', why }, responses: [], place });
  if (order.access === 'edit')
    return refusal('an api worker has no tools, so it takes only read-only work (`scope: []`)');
  const key = listedKey(spec.env, env);
  if (!key && !spec.baseUrl) return refusal(withLoginHint('it has no API key', keyVariable, spec.env, env));

  const prompt = order.access === 'read' ? attachItems(order, env) : order.brief;
  const deadline = AbortSignal.timeout(Math.min(Math.ceil(order.timeoutMs), 2 ** 31 - 1));
  const signal = AbortSignal.any(order.signal ? [deadline, order.signal] : [deadline]);
  const limit = protocol === 'anthropic' ? ANTHROPIC_OUTPUT_TOKENS : undefined;
  const enough = new AbortController();
  const send = patientFetch(boundedFetch(proxiedFetch(baseUrl, env), enough), Date.now() + order.timeoutMs);
  const reply = await call(
    modelOf(protocol, spec.model, { baseURL: baseUrl, fetch: send }, key),
    { prompt, maxOutputTokens: limit, effort },
    signal,
    enough,
  );

  let ending = signal.aborted ? stoppedEnding(deadline.aborted ? 'timeout' : 'aborted', order) : endingOfReply(reply);
  if (ending.kind === 'blocked') ending = { ...ending, why: withLoginHint(ending.why, keyVariable, spec.env, env) };
  const tokens = reply.finish && tokensOf(reply.finish.usage);
  const model = reply.finish?.model ?? null;
  return {
    ending,
    answer: reply.answer,
    model,
    effort: reply.finish && effort,
    toolLog: { commands: [], edits: [], shown: [prompt], toolCalls: 0 },
    // No log holds this response, and some servers number theirs from a small range, so the key is Waybill's own.
    responses: tokens && model ? [{ key: `api:${randomUUID()}`, model, at: Date.now(), tokens }] : null,
    place,
    secrets: secretsOfProxies(env),
  };
}

function modelOf(
  protocol: keyof typeof VENDORS,
  model: string,
  { baseURL, fetch }: Server,
  key: string | null,
): LanguageModel {
  if (protocol === 'openai') {
    return createOpenAICompatible({ name: 'api', baseURL, fetch, apiKey: key ?? undefined, includeUsage: true })(model);
  }
  // Claude Code's addresses leave /v1 out and the SDK's keep it. With no key at all, the SDK would take Waybill's own.
  return createAnthropic({ baseURL: baseURL.replace(/(\/v1)?\/?$/, '/v1'), fetch, apiKey: key ?? 'none' })(model);
}

/** Streamed, because a slow local model may take longer to finish than an HTTP client waits for a first byte. */
async function call(
  model: LanguageModel,
  { prompt, maxOutputTokens, effort }: { prompt: string; maxOutputTokens?: number; effort: Effort | null },
  signal: AbortSignal,
  enough: AbortController,
): Promise<Reply> {
  // The SDK prints its warnings on stdout, which is for results.
  globalThis.AI_SDK_LOG_WARNINGS = false;
  const reply: Reply = { answer: '' };
  const system = systemPrompt('none');
  const abortSignal = AbortSignal.any([signal, enough.signal]);
  try {
    const { fullStream } = streamText({
      model,
      system,
      prompt,
      maxOutputTokens,
      providerOptions: effort ? { anthropic: { effort }, api: { reasoningEffort: effort } } : undefined,
      abortSignal,
      maxRetries: RETRIES,
      onError: () => {},
    });
    for await (const part of fullStream) {
      if (part.type === 'text-delta') reply.answer += part.text;
      if (reply.answer.length > LONGEST_ANSWER) enough.abort();
      if (part.type === 'error') reply.error ??= part.error;
      if (part.type === 'finish-step') {
        reply.finish = {
          reason: part.finishReason,
          said: part.rawFinishReason ?? '',
          model: part.response.modelId,
          usage: part.usage,
        };
      }
    }
  } catch (error) {
    reply.error ??= error;
  }
  return { ...reply, overlong: enough.signal.aborted };
}

function endingOfReply({ answer, overlong, error, finish }: Reply): Ending {
  if (overlong) return OVERLONG;
  if (error) {
    const last = RetryError.isInstance(error) ? error.lastError : error;
    const status = APICallError.isInstance(last) && (last.statusCode ?? 0) >= 400 ? `HTTP ${last.statusCode}: ` : '';
    const message = (last as { message?: string }).message ?? messageOf(last);
    return { kind: 'blocked', why: answer ? `the connection was lost: ${message}` : status + message };
  }
  if (finish?.reason === 'stop' || WHOLE.test(finish?.said ?? '')) return endingOf(answer);
  if (finish?.reason === 'length' || AT_LIMIT.test(finish?.said ?? ''))
    return { kind: 'cut-off', why: 'it reached its output limit' };
  if (finish?.reason === 'content-filter') return { kind: 'blocked', why: 'the model refused the task' };
  const why = finish?.said ? `the server ended it with \`${finish.said}\`` : 'the stream ended before the answer did';
  return { kind: 'cut-off', why };
}

function tokensOf({ inputTokens, outputTokens, inputTokenDetails, raw }: LanguageModelUsage): Tokens | null {
  if (inputTokens === undefined || outputTokens === undefined) return null;
  const usage = (raw ?? {}) as RawUsage;
  const most = (...counts: unknown[]): number => Math.max(...counts.map(tokenCount));
  const { cacheReadTokens, cacheWriteTokens } = inputTokenDetails;
  const { cache_write_tokens, cache_creation_tokens } = usage.prompt_tokens_details ?? {};
  const cacheRead = most(
    cacheReadTokens,
    usage.prompt_cache_hit_tokens,
    usage.cached_tokens,
    usage.cache_read_input_tokens,
  );
  const written = most(cacheWriteTokens, cache_write_tokens, cache_creation_tokens, usage.cache_creation_input_tokens);
  const cacheWrite1h = Math.min(written, tokenCount(usage.cache_creation?.ephemeral_1h_input_tokens));
  return {
    input: Math.max(0, inputTokens - cacheRead - written),
    // Gemini and xAI leave reasoning out of the completion's count, though not out of the total.
    output: Math.max(outputTokens, tokenCount(usage.total_tokens) - inputTokens),
    cacheRead,
    cacheWrite5m: written - cacheWrite1h,
    cacheWrite1h,
  };
}
