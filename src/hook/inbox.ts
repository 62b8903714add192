// One file for each running host that has something coming to it. It holds the lines that no event could show yet,
// and its being there is what makes an ordinary prompt open the ledger at all.
import { appendFileSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isAlive } from '../system/alive.js';
import { type Environment, waybillHome } from '../system/home.js';

/** Named for the host's process where that is known, since `/clear` changes the conversation and not the screen. */
export function inboxOf(env: Environment, session: string): string {
  // Another host that was started from inside Claude Code inherits its variable.
  const pid = env.WAYBILL_HOST_PID ? '' : env.CLAUDE_PID;
  return join(waybillHome(env), 'inbox', encodeURIComponent(pid || `of-${session}`));
}

export function post(inbox: string, lines: readonly string[]): void {
  mkdirSync(dirname(inbox), { recursive: true, mode: 0o700 });
  appendFileSync(inbox, lines.map((line) => `${JSON.stringify(line)}\n`).join(''), { mode: 0o600 });
}

/** Empties it. Of two hooks that race, one gets the lines. */
export function collect(inbox: string): string[] {
  const taken = `${inbox}.${process.pid}`;
  try {
    renameSync(inbox, taken);
  } catch {
    return []; // There is nothing, or the other hook has it.
  }
  const text = readFileSync(taken, 'utf8');
  rmSync(taken);
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}

/** Removes what hosts that have ended left unread. One of them may have had this host's id. */
export function clearStale(inbox: string): void {
  post(inbox, []);
  for (const name of readdirSync(dirname(inbox))) {
    const file = join(dirname(inbox), name);
    if (file === inbox || (/^\d+$/.test(name) && !isAlive(Number(name)))) rmSync(file, { force: true });
  }
}
