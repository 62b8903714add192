// How an api worker's requests travel: through the user's proxy, at the server's pace, and with a bounded answer.
import { setTimeout as sleep } from 'node:timers/promises';
import { ProxyAgent, fetch as undiciFetch } from 'undici';
import { number } from '../core/text.js';
import type { Environment } from '../system/home.js';

/** Room for the longest answer of any model, at a few hundred bytes of framing for each token. */
const MOST_RESPONSE_BYTES = 48e6;
/** A proxy could not reach a local model. */
const NEVER_PROXIED = ['localhost', '127.0.0.1', '[::1]', '0.0.0.0'];

export const RETRIES = 2;

export function proxiedFetch(address: string, env: Environment): typeof fetch {
  const proxy = proxyFor(new URL(address), env);
  if (!proxy) return fetch;
  const dispatcher = new ProxyAgent(proxy.includes('://') ? proxy : `http://${proxy}`);
  return ((url: string, options: object) => undiciFetch(url, { ...options, dispatcher })) as typeof fetch;
}

function proxyFor({ protocol, hostname, host }: URL, env: Environment): string | undefined {
  const variable = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
  const exempt = [...NEVER_PROXIED, ...(variable('no_proxy') ?? '').toLowerCase().split(/[\s,]+/)]
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || [hostname, host].some((name) => name === entry || name.endsWith(`.${entry}`)));
  return exempt ? undefined : variable(protocol === 'https:' ? 'https_proxy' : 'http_proxy');
}

/** Waits as long as `Retry-After` asks, if that ends before `deadline`. The SDK passes over a wait of a minute or more. */
export function patientFetch(send: typeof fetch, deadline: number): typeof fetch {
  let tries = 0;
  return async (address, options) => {
    const response = await send(address, options);
    const waitMs = response.status === 429 || response.status >= 500 ? waitAskedIn(response.headers) : null;
    if (tries++ >= RETRIES || waitMs === null) return response;
    await response.body?.cancel();
    if (Date.now() + waitMs >= deadline) {
      const wait = `the server asks to wait ${number(Math.ceil(waitMs / 1000))} s`;
      throw new Error(`HTTP ${response.status}: ${wait}, which is past the deadline (\`timeoutSeconds\` sets it)`);
    }
    await sleep(waitMs, undefined, { signal: options?.signal ?? undefined });
    return new Response(null, { status: response.status, headers: { 'retry-after': '0' } });
  };
}

function waitAskedIn(headers: Headers): number | null {
  const asked = headers.get('retry-after');
  if (!asked) return null;
  const waitMs = /^[\d.]+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now();
  return Number.isNaN(waitMs) ? null : Math.max(0, waitMs);
}

/** The SDK holds a whole line, or a whole error, before it says anything. So bytes are counted as they come. */
export function boundedFetch(send: typeof fetch, enough: AbortController): typeof fetch {
  return async (address, options) => {
    const response = await send(address, options);
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        bytes += chunk.length;
        if (bytes > MOST_RESPONSE_BYTES) enough.abort();
        enough.signal.throwIfAborted();
        stream.enqueue(chunk);
      },
    });
    const { status, statusText, headers } = response;
    return new Response(response.body?.pipeThrough(counter), { status, statusText, headers: [...headers] });
  };
}
