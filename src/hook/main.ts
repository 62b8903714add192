import { describeError, WaybillError } from '../core/errors.js';
import { printable } from '../core/text.js';
import type { HostName } from '../core/vocabulary.js';
import { claudeCodeHook } from '../hosts/claude-code/hook.js';
import { ASIDE, type HookOutput, type HookPayload, type HostHook } from '../hosts/hook.js';
import { withOwnLadder } from '../hosts/own-ladder.js';
import { Ledger } from '../ledger/ledger.js';
import { loadPolicy, type PolicyInForce } from '../policy/load.js';
import { type Environment, waybillHome } from '../system/home.js';
import { clearStale, collect, inboxOf, post } from './inbox.js';

const HOOKS: Record<HostName, () => Promise<HostHook>> = {
  'claude-code': async () => claudeCodeHook as HostHook,
  codex: async () => (await import('../hosts/codex/hook.js')).codexHook as HostHook,
  gemini: async () => (await import('../hosts/gemini/hook.js')).geminiHook as HostHook,
};

export interface HookRequest {
  host: string;
  /** From the hook's command line, so that it is known even when the payload can't be read. */
  event: string | undefined;
  input: string;
  env: Environment;
}

/** From a host's payload to the text that it is to read. When Waybill itself fails, `onError` decides and the user is told. */
export async function runHook({ host, event, input, env }: HookRequest): Promise<string> {
  const hook = await HOOKS[host as HostName]?.();
  if (!hook) throw new Error(`no hook for the host \`${host}\`; run \`waybill init\` again`);
  const forUser: string[] = [];
  let payload: HookPayload | undefined;
  let inForce: PolicyInForce | undefined;
  let ledger: Ledger | undefined;
  let output: HookOutput | null;
  const policyAt = (cwd: string): Promise<PolicyInForce> => loadPolicy({ cwd, env, survive: true });
  try {
    payload = readPayload(input);
    inForce = await policyAt(hook.projectFolder(payload, env));
    inForce = { ...inForce, policy: withOwnLadder(inForce.policy, host as HostName) };
    if (isDispatch(hook, payload) || payload.hook_event_name === 'SessionStart') forUser.push(...inForce.notices);
    ledger = new Ledger(waybillHome(env));
    const context = { ledger, inForce, env, tellUser: (message: string) => forUser.push(message) };
    if (event === ASIDE) {
      await hook.aside?.(payload, context);
      return '';
    }
    if (payload.hook_event_name === 'SessionStart') await (await import('./upkeep.js')).atStart(context);
    output = await hook.handle(payload, context);
    if (payload.hook_event_name === hook.endEvent)
      await (await import('./upkeep.js')).atEnd(context, host as HostName, payload);
  } catch (error) {
    // What it printed would reach the model, and the turn's end meets the same failure.
    if (event === ASIDE) return '';
    const gates = payload ? isDispatch(hook, payload) : event === hook.gateEvent;
    inForce ??= await policyAt(
      hook.projectFolder({ hook_event_name: '', session_id: '', cwd: process.cwd() }, env),
    ).catch(() => undefined);
    const denies = gates && inForce?.policy.onError === 'deny';
    const outcome = denies
      ? 'the dispatch is denied (onError: deny)'
      : gates
        ? 'the dispatch goes ahead ungated'
        : 'this event was not checked or recorded';
    const message = `failed, so ${outcome}: ${describeError(error)}\n  \`waybill doctor\` looks for the cause.`;
    forUser.push(message);
    output = denies ? hook.deny(`Waybill ${message}\nTell the user.`) : null;
  }
  const shown = payload ? linesToShow(hook, payload, env, ledger, forUser) : forUser;
  // Gemini CLI takes the text of an `ask` in this field too.
  const lines = [...shown.map((line) => `Waybill: ${line}`), ...(output?.systemMessage ? [output.systemMessage] : [])];
  if (lines.length > 0) output = { ...output, systemMessage: printable(lines.join('\n')) };
  return output ? JSON.stringify(output) : '';
}

function isDispatch({ gateEvent, gates }: HostHook, payload: HookPayload): boolean {
  return payload.hook_event_name === gateEvent && (gates?.(payload) ?? true);
}

/** Keeps what this event can't show for the next one that can. It never fails, since the answer may hold a verdict. */
function linesToShow(
  { screen }: HostHook,
  payload: HookPayload,
  env: Environment,
  ledger: Ledger | undefined,
  lines: string[],
): string[] {
  if (!screen) return lines;
  const inbox = inboxOf(env, payload.session_id);
  const shows = screen.shows(payload);
  let shown = lines;
  try {
    if (shows !== 'all') {
      post(inbox, shows === 'later' ? lines : []);
      return shows === 'later' ? [] : lines;
    }
    if (screen.isFresh(payload)) clearStale(inbox);
    shown = [...collect(inbox), ...lines];
    // Asked after the inbox has gone, so that what another hook adds meanwhile is not missed.
    if (!ledger || screen.hasUnfinished(payload, ledger)) post(inbox, []);
  } catch {
    // The state folder can't be written, which the ledger reports.
  }
  return shown;
}

function readPayload(input: string): HookPayload {
  let payload: Partial<HookPayload> | null;
  try {
    payload = JSON.parse(input);
  } catch {
    throw new WaybillError("the host's payload is not JSON");
  }
  const missing = (['hook_event_name', 'session_id', 'cwd'] as const).find((key) => typeof payload?.[key] !== 'string');
  if (missing) throw new WaybillError(`the host's payload has no \`${missing}\``);
  return payload as HookPayload;
}
