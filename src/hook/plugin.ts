// The program that the plugin runs, with the launcher's arguments. It stands down for the hook that `init` installed, but
// only once that has been seen to run: a host may be told to load no settings, and an install may have moved.
import { readFileSync } from 'node:fs';
import { hasOwnHook, isPresent, markStarted } from '../hosts/claude-code/presence.js';

/** Both hooks start at once, and the other may be the slower. */
const deadline = Date.now() + (process.argv[3] === 'SessionStart' ? 3000 : 0);
const isInstalled = hasOwnHook(process.env);

function start(): void {
  if (isInstalled && isPresent(process.env)) readFileSync(0);
  else if (isInstalled && Date.now() < deadline) setTimeout(start, 20);
  else import('./launcher.js');
}

try {
  if (process.argv[3] === 'SessionStart') markStarted(process.env, 'hooks');
} catch {
  // The hook reports a state folder that can't be written.
}
start();
