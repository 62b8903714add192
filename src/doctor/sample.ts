import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clip, oneLine } from '../core/text.js';
import type { HostDiagnosis } from '../hosts/diagnosis.js';
import { crashOf } from '../hosts/headless.js';
import { Ledger } from '../ledger/ledger.js';
import { allowedEnvironment } from '../system/environment.js';
import type { Environment } from '../system/home.js';
import { runProcess } from '../system/process.js';

/**
 * Sends a dispatch to an installed hook as its host would, under a policy that denies it with a word drawn just now.
 * The state is a temporary one, so the user's ledger gains no row. Returns what went wrong, or null.
 */
export async function fireSample(
  command: string[],
  diagnosis: HostDiagnosis,
  env: Environment,
): Promise<string | null> {
  const home = mkdtempSync(join(tmpdir(), 'waybill-doctor-'));
  try {
    const word = randomUUID();
    writeFileSync(
      join(home, 'policy.yaml'),
      JSON.stringify({ version: 1, rules: [{ id: 'sample', when: 'true', deny: word }] }),
    );
    const output = await runProcess(command, {
      cwd: home,
      env: {
        ...allowedEnvironment(env, ['NODE_OPTIONS']),
        WAYBILL_HOME: home,
        WAYBILL_POLICY: join(home, 'policy.yaml'),
      },
      input: JSON.stringify(diagnosis.sample(home)),
      timeoutMs: 30_000,
    });
    if (output.startError) return output.startError;
    if (output.stopped) return 'it gave no answer in 30 s';
    if (output.exitCode !== 0) return clip(crashOf(output).why, 400);
    if (!isJsonWith(output.stdout, word))
      return `it did not deny as it was told to, and answered ${clip(oneLine(output.stdout), 400) || 'nothing'}`;
    const ledger = new Ledger(home);
    const recorded = ledger.get("SELECT 1 FROM dispatches WHERE rule = 'sample'");
    ledger.close();
    return recorded ? null : 'it recorded nothing';
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

/** Hosts let a dispatch through if anything but JSON is printed, even before a good answer. */
function isJsonWith(output: string, word: string): boolean {
  try {
    return JSON.stringify(JSON.parse(output)).includes(word);
  } catch {
    return false;
  }
}
