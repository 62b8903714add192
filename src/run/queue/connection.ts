import type { Redis } from 'ioredis';
import { messageOf, WaybillError } from '../../core/errors.js';
import { oneLine } from '../../core/text.js';
import type { Environment } from '../../system/home.js';

const PACKAGES = 'bullmq@6 ioredis@5';

export interface Connection {
  bullmq: typeof import('bullmq');
  redis: Redis;
  /** Without its password: fit to store and to show. */
  address: string;
}

/**
 * Connects, or says at once why it can't. Later losses are retried: for good when `patient`, as a server needs, and
 * otherwise for about ten seconds.
 */
export async function connect(url: string, env: Environment, patient: boolean): Promise<Connection> {
  const parsed = URL.canParse(url) ? new URL(url) : null;
  if (!parsed || !/^rediss?:$/.test(parsed.protocol) || !parsed.hostname) {
    throw new WaybillError('the queue is not a Redis address', {
      hint: 'Write it as redis://host:6379, or rediss:// for TLS.',
    });
  }
  const password = parsed.password ? decodeURIComponent(parsed.password) : env.REDISCLI_AUTH;
  const username = decodeURIComponent(parsed.username) || undefined;
  parsed.password = '';
  parsed.search = '';
  const address = parsed.href;
  parsed.username = '';

  const [bullmq, { Redis }] = await Promise.all([import('bullmq'), import('ioredis')]).catch((cause: unknown) => {
    throw new WaybillError('the queue needs the packages bullmq and ioredis, which do not come with Waybill', {
      code: 'blocked',
      hint: `Run \`npm install --global ${PACKAGES}\`, without --global where Waybill is a project's dependency. Node said: ${oneLine(messageOf(cause))}`,
    });
  });
  const redis = new Redis(parsed.href, {
    username,
    password,
    lazyConnect: true,
    maxRetriesPerRequest: patient ? null : 20,
  });
  let fault: unknown;
  redis.on('error', (error) => {
    fault ??= error;
  });
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    throw new WaybillError(`can't reach the queue at ${address}: ${messageOf(fault ?? error) || 'no answer'}`, {
      code: 'blocked',
      hint: 'Start Redis or Valkey there. A password goes in the address or in REDISCLI_AUTH.',
    });
  }
  return { bullmq, redis, address };
}
