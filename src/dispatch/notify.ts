import { clip, oneLine } from '../core/text.js';
import { dispatches } from '../ledger/dispatches.js';
import { loadPrices } from '../ledger/prices/prices.js';
import { runProcess } from '../system/process.js';
import type { Context } from './context.js';
import { describeDispatch } from './describe.js';
import { addGap } from './lifecycle.js';

const NOTIFY_TIMEOUT_MS = 10_000;

/** Tells the user that a dispatch now waits for them, and runs the policy's `notify` command with it. */
export async function announceWaiting(context: Context, dispatchId: string): Promise<void> {
  context.tellUser(
    `dispatch ${dispatchId} waits for you. Read \`waybill log ${dispatchId}\`, then \`waybill resolve ${dispatchId}\`.`,
  );
  await runNotify(context, dispatchId);
}

export async function runNotify({ ledger, inForce, env, tellUser }: Context, dispatchId: string): Promise<void> {
  const row = dispatches.get(ledger, dispatchId);
  const { notify } = inForce.policy;
  if (!notify || !row) return;
  const input = `${JSON.stringify(describeDispatch(ledger, loadPrices(ledger.home), row))}\n`;
  // The user wrote and trusted this command, and it needs their session and tokens to reach them.
  const result = await runProcess(notify, {
    cwd: inForce.folder,
    env,
    input,
    timeoutMs: NOTIFY_TIMEOUT_MS,
    maxOutput: 2000,
  });
  if (result.exitCode === 0) return;
  const why =
    result.startError ??
    (result.stopped ? 'it took over 10 s' : `exit ${result.exitCode} ${clip(oneLine(result.stderr), 200)}`);
  addGap(ledger, dispatchId, `the notify command failed: ${why.trim()}`);
  tellUser(`the notify command failed: ${why.trim()}`);
}
