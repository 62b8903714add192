// Runs one command in the sandbox: `sandbox.js CONFINEMENT PROGRAM ARGS...`.
// It is a process of its own because the runtime keeps one list of hosts for each process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../core/errors.js';
import { shellQuote } from '../core/text.js';
import { type Confinement, SANDBOX_FAULT } from './sandbox.js';

async function launch(
  { write, keep = [], hosts = [] }: Confinement,
  command: string[],
  temporary: string,
): Promise<number> {
  const cwd = process.cwd();
  // The runtime plants placeholder files in its own folder, where it is writable. In the worker's they would be changes.
  process.chdir(import.meta.dirname);
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime');
  try {
    await SandboxManager.initialize({
      network: { allowedDomains: [...hosts], deniedDomains: [] },
      filesystem: { denyRead: [], allowWrite: [...write, temporary], denyWrite: keep.filter(existsSync) },
    });
    // A byte on descriptor 3 proves that the sandbox stood, so that its own failure is never taken for the command's.
    // With NO_PROXY left set, an allowed loopback address would be sought inside the sandbox.
    const inner = `echo >&3; unset NO_PROXY no_proxy; TMPDIR=${shellQuote(temporary)} exec ${command.map(shellQuote).join(' ')} 3>&-`;
    const wrapped = await SandboxManager.wrapWithSandbox(inner);
    const child = spawn(wrapped, { cwd, shell: true, stdio: ['inherit', 'inherit', 'inherit', 'pipe'] });
    let stood = false;
    child.stdio[3]?.on('data', () => {
      stood = true;
    });
    const [code, signal] = (await once(child, 'close')) as [number | null, NodeJS.Signals];
    if (!stood) throw new Error('the system refused to set it up');
    return code ?? 128 + constants.signals[signal];
  } finally {
    await SandboxManager.reset();
  }
}

const [confinement = '', ...command] = process.argv.slice(2);
const temporary = mkdtempSync(join(tmpdir(), 'sandbox-'));
const exitCode = await launch(JSON.parse(confinement), command, temporary).catch((error: unknown) => {
  process.stderr.write(`${SANDBOX_FAULT}: ${messageOf(error)}\n`);
  return 126;
});
rmSync(temporary, { recursive: true, force: true });
process.exit(exitCode);
