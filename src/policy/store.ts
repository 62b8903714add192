import { join } from 'node:path';
import type { Policy } from '../core/policy/policy.js';
import { readIfPresent } from '../system/read-text.js';

/** Text that the user has trusted, by file. Kept outside the ledger: `onError` must be known when the ledger fails. */
export function trustedTexts(home: string): Record<string, string> {
  return JSON.parse(readIfPresent(trustFile(home)) ?? '{}');
}

export function trustFile(home: string): string {
  return join(home, 'trusted.json');
}

export interface CacheEntry {
  file: string | null;
  text: string;
  /** Another build may read the same text otherwise. */
  build: string;
  policy: Policy;
}

export function cacheFile(home: string): string {
  return join(home, 'policy-cache.json');
}

/** The last text of each file that passed its checks, so that the hook loads no YAML parser. */
export function cachedPolicies(home: string): CacheEntry[] {
  try {
    return JSON.parse(readIfPresent(cacheFile(home)) ?? '[]');
  } catch {
    return []; // It is only a cache.
  }
}
