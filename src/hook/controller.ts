// The hook for `controller.rules`. It runs on each tool call, so it is a bundle of its own and opens no ledger.
import { describeError } from '../core/errors.js';
import { printable } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { gateOwnCall } from '../dispatch/controller/gate.js';
import { Notes } from '../dispatch/controller/notes.js';
import type { Progress } from '../dispatch/controller/progress.js';
import type { ControllerHost, ToolPayload } from '../hosts/controller.js';
import { CONTROLLERS } from '../hosts/controllers.js';
import type { HookOutput } from '../hosts/hook.js';
import { addContext } from '../hosts/hook-output.js';
import { loadPolicy } from '../policy/load.js';
import { type Environment, waybillHome } from '../system/home.js';
import type { HookRequest } from './main.js';

/** A failure here never stops a call, whatever `onError` says: the controller could then do nothing, not even mend it. */
export async function runHook({ host, input, env }: HookRequest): Promise<string> {
  let output: HookOutput | null;
  try {
    output = await answer(CONTROLLERS[host as HostName], JSON.parse(input), env);
  } catch (error) {
    const why = `failed, so this call met no controller rule: ${describeError(error)}`;
    output = shown([`${why}\n  \`waybill doctor\` looks for the cause.`]);
  }
  return output ? JSON.stringify(output) : '';
}

function shown(lines: readonly string[]): HookOutput | null {
  return lines.length > 0 ? { systemMessage: printable(lines.map((line) => `Waybill: ${line}`).join('\n')) } : null;
}

async function answer(host: ControllerHost, payload: ToolPayload, env: Environment): Promise<HookOutput | null> {
  const { session_id: session, cwd, transcript_path: log = null } = payload;
  const home = waybillHome(env);
  const own = host.read(payload);
  if (!own) return null;
  if (payload.hook_event_name === host.tellEvent) return deliverTell(new Notes(home, session), host.tellEvent, own);

  const { policy } = await loadPolicy({ cwd: host.projectFolder?.(env) || cwd, env, survive: true });
  if (policy.mode === 'observe' || policy.controller.rules.length === 0) return null;
  const ruling = await gateOwnCall(home, policy, host, { ...own, session, cwd, log });
  if (ruling.tell && host.tellEvent) {
    const notes = new Notes(home, session);
    notes.set('untold', { texts: [...(notes.get<Untold>('untold')?.texts ?? []), ruling.tell] });
  }
  const output = { ...shown(ruling.lines), ...host.answer(ruling) };
  return Object.keys(output).length > 0 ? output : null;
}

interface Untold {
  texts: string[];
}

function deliverTell(notes: Notes, event: string, own: NonNullable<ReturnType<ControllerHost['read']>>) {
  const waiting = notes.get<Untold>('untold')?.texts ?? [];
  const progress = notes.get<Progress>('progress');
  if (!progress || own.isOwn?.(progress) === false) return null;
  const texts = waiting.filter((text) => notes.claim('delivered', text));
  return addContext(event, texts.join('\n') || null);
}
