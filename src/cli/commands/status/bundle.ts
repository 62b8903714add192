import { fstatSync, readFileSync } from 'node:fs';
import { quotaOfStatusLine, type StatusLineInput } from '../../../hosts/claude-code/quota.js';
import { ownAccount } from '../../../hosts/quota.js';
import { statusOf } from '../../../insight/status.js';
import { Ledger } from '../../../ledger/ledger.js';
import { recordQuota } from '../../../ledger/quota.js';
import { waybillHome } from '../../../system/home.js';
import { parseLine } from '../../../system/lines.js';
import { formatStatus, formatStatusLine } from '../../../views/status.js';
import { print, printJson } from '../../output.js';

export interface StatusFlags {
  long?: boolean;
  json?: boolean;
}

/** A status line has written its input long before Node has started. claude-hud writes none, and leaves the pipe open. */
const FIRST_BYTE_MS = 10;
const LAST_BYTE_MS = 500;

export async function statusAction({ long, json }: StatusFlags): Promise<void> {
  const { env } = process;
  const given = await readStdin();
  const input = parseLine<StatusLineInput>(given, 0, given.length);
  const ledger = new Ledger(waybillHome(env));
  if (input) recordQuota(ledger, ownAccount('claude-code', env), quotaOfStatusLine(input));
  const status = await statusOf(ledger, env, { long });
  // A status line that has stopped waiting is no failure.
  process.stdout.on('error', () => {});
  if (json) printJson(status);
  else print(long ? formatStatus(status) : formatStatusLine(status));
}

async function readStdin(): Promise<Buffer> {
  const stdin = fstatSync(0);
  if (stdin.isFile()) return readFileSync(0);
  const chunks: Buffer[] = [];
  if (stdin.isFIFO() || stdin.isSocket()) {
    await new Promise((done) => {
      // On a busy machine a timer can fire before the input that is there has been looked at.
      setTimeout(() => setImmediate(() => chunks.length === 0 && done(null)), FIRST_BYTE_MS).unref();
      setTimeout(() => setImmediate(done), LAST_BYTE_MS).unref();
      process.stdin.on('data', (chunk: Buffer) => chunks.push(chunk));
      process.stdin.on('end', done).on('error', done);
    });
    process.stdin.destroy();
  }
  return Buffer.concat(chunks);
}
