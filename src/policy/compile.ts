import { writeFileSync } from 'atomically';
import type { Policy } from '../core/policy/policy.js';
import { presetText } from '../core/policy/presets.js';
import { readPolicy } from '../core/policy/read.js';
import { BUILD } from '../system/build.js';
import { ensureHome } from '../system/home.js';
import { cachedPolicies, cacheFile, trustedTexts, trustFile } from './store.js';

const CACHED_FILES = 30;
const PRIVATE = { mode: 0o600, fsync: false };

/** Checks a policy's text and caches the result. With no file it is the default preset, whose text the hook is spared. */
export function compilePolicy(home: string, file: string | null, text: string): Policy {
  const policy = file ? readPolicy(text, file) : readPolicy(presetText('default'), 'the default policy');
  const others = cachedPolicies(home).filter((entry) => entry.file !== file);
  try {
    ensureHome(home);
    writeFileSync(
      cacheFile(home),
      JSON.stringify([{ file, text, build: BUILD, policy }, ...others].slice(0, CACHED_FILES)),
      PRIVATE,
    );
  } catch {
    // An unwritable home is reported where it matters, by the ledger.
  }
  return policy;
}

/** Puts a project's policy in force. Throws if the text is no valid policy. */
export function trustPolicy(home: string, file: string, text: string): void {
  compilePolicy(home, file, text);
  writeFileSync(trustFile(home), JSON.stringify({ ...trustedTexts(home), [file]: text }, null, 2), PRIVATE);
}

/** Returns whether the file was trusted. */
export function distrustPolicy(home: string, file: string): boolean {
  const { [file]: text, ...rest } = trustedTexts(home);
  if (text !== undefined) writeFileSync(trustFile(home), JSON.stringify(rest, null, 2), PRIVATE);
  return text !== undefined;
}
