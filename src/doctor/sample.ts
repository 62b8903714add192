// Events that are sent to an installed hook as its host would send them. The state is a temporary one, so the user's
// ledger gains no row. Each function returns what went wrong, or null.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { clip, oneLine } from '../core/text.js';
import type { HostDiagnosis, SampleEvent } from '../hosts/diagnosis.js';
import { crashOf } from '../hosts/headless.js';
import { Ledger } from '../ledger/ledger.js';
import { allowedEnvironment } from '../system/environment.js';
import type { Environment } from '../system/home.js';
import { runProcess } from '../system/process.js';

/** The command that is installed for an event. */
export type CommandFor = (event: string) => string[] | undefined;

/** A dispatch, under a policy that denies it with a word drawn just now. */
export function fireSample(command: string[], diagnosis: HostDiagnosis, env: Environment): Promise<string | null> {
  const word = randomUUID();
  return withState([{ id: 'sample', when: 'true', deny: word }], async (home) => {
    const { fault, answer } = await fire(command, diagnosis.sample(home), env);
    if (fault) return fault;
    if (!isJsonWith(answer, word))
      return `it did not deny as it was told to, and answered ${clip(oneLine(answer), 400) || 'nothing'}`;
    const ledger = new Ledger(home);
    const recorded = ledger.get("SELECT 1 FROM dispatches WHERE rule = 'sample'");
    ledger.close();
    return recorded ? null : 'it recorded nothing';
  });
}

/** Workers that fail, whose verdicts must come out where the controller reads them. */
export function fireDeliveries(
  commandFor: CommandFor,
  diagnosis: HostDiagnosis,
  env: Environment,
): Promise<string | null> {
  const lost = async ([way, events]: [string, SampleEvent[]]): Promise<string | null> => {
    let last = '';
    for (const event of events) {
      const command = commandFor(event.hook_event_name);
      const { fault, answer } = command ? await fire(command, event, env) : { fault: 'it has no hook', answer: '' };
      if (fault) return `a verdict ${way} is lost at ${event.hook_event_name}: ${fault}`;
      last = answer;
    }
    return isJsonWith(last, 'is incomplete') ? null : `a verdict ${way} never reaches the controller`;
  };
  return withState([], async (home) => {
    const faults = await Promise.all(Object.entries(diagnosis.deliveries?.(home) ?? {}).map(lost));
    return faults.filter(Boolean).join('; ') || null;
  });
}

async function withState<T>(rules: object[], use: (home: string) => Promise<T>): Promise<T> {
  const home = mkdtempSync(join(tmpdir(), 'waybill-doctor-'));
  try {
    writeFileSync(join(home, 'policy.yaml'), JSON.stringify({ version: 1, rules }));
    return await use(home);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

async function fire(
  command: string[],
  event: SampleEvent,
  env: Environment,
): Promise<{ fault: string | null; answer: string }> {
  const { cwd: home } = event;
  const output = await runProcess(command, {
    cwd: home,
    env: {
      ...allowedEnvironment(env, ['NODE_OPTIONS']),
      WAYBILL_HOME: home,
      WAYBILL_POLICY: join(home, 'policy.yaml'),
    },
    input: JSON.stringify(event),
    timeoutMs: 30_000,
  });
  const crash = output.exitCode === 0 ? null : clip(crashOf(output).why, 400);
  return { fault: output.startError ?? (output.stopped ? 'it gave no answer in 30 s' : crash), answer: output.stdout };
}

/** Hosts let a dispatch through if anything but JSON is printed, even before a good answer. */
function isJsonWith(output: string, word: string): boolean {
  try {
    return JSON.stringify(JSON.parse(output)).includes(word);
  } catch {
    return false;
  }
}
