import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Environment } from '../../system/home.js';
import { recordsIn } from '../../system/json-lines.js';
import { endProcessGroup } from '../../system/process.js';

export interface ListedHook {
  key: string;
  command?: string;
  enabled: boolean;
  currentHash: string;
  trustStatus: string;
}

const DEADLINE_MS = 20_000;

/**
 * The hooks that Codex would load in `cwd`, by its own account: only it can tell whether a stored hash still fits.
 * Null when it can't be asked.
 */
export async function listHooks(cwd: string, env: Environment): Promise<ListedHook[] | null> {
  const quiet = ['analytics.enabled=false', 'features.plugins=false', 'features.apps=false'];
  const args = ['app-server', ...quiet.map((line) => `--config=${line}`)];
  const server = spawn('codex', args, { cwd, env, detached: true, stdio: ['pipe', 'pipe', 'ignore'] });
  const { pid } = server.on('error', () => {});
  if (!pid) return null;
  const deadline = setTimeout(() => endProcessGroup(pid), DEADLINE_MS);
  const requests = [
    { id: 1, method: 'initialize', params: { clientInfo: { name: 'waybill', version: '1' } } },
    { method: 'initialized' },
    { id: 2, method: 'hooks/list', params: { cwds: [cwd] } },
  ];
  server.stdin.on('error', () => {}).write(requests.map((request) => `${JSON.stringify(request)}\n`).join(''));
  try {
    for await (const line of createInterface(server.stdout)) {
      const [reply] = recordsIn<{ id?: number; result?: { data?: { hooks?: ListedHook[] }[] } }>(line);
      if (reply?.id === 2) return reply.result?.data?.[0]?.hooks ?? null;
    }
    return null;
  } finally {
    clearTimeout(deadline);
    endProcessGroup(pid);
  }
}
