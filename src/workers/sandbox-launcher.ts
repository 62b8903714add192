// Runs one command in the sandbox: `sandbox.js CONFINEMENT PROGRAM ARGS...`.
// It is a process of its own because the runtime keeps one list of hosts for each process.
import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf } from '../core/errors.js';
import { oneLine, shellQuote } from '../core/text.js';
import { type Confinement, SANDBOX_FAULT } from './sandbox.js';
import { withOwnSockets } from './sandbox-view.js';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

async function launch(confinement: Confinement, command: string[], folder: string): Promise<number> {
  const { write, keep = [], hide = [], hosts = [], ownSockets = false } = confinement;
  const cwd = process.cwd();
  const [temporary, stage] = [join(folder, 't'), join(folder, 'view')];
  for (const each of [temporary, stage]) mkdirSync(each);
  // The runtime plants placeholder files in its own folder, where it is writable. In the worker's they would be changes.
  process.chdir(import.meta.dirname);
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime');
  const writable = [...write, temporary];
  const settings = (allowAllUnixSockets: boolean): Parameters<typeof SandboxManager.updateConfig>[0] => ({
    // Only macOS reads the list of folders.
    network: {
      allowedDomains: [...hosts],
      deniedDomains: [],
      allowAllUnixSockets,
      allowUnixSockets: ownSockets ? writable : [],
    },
    filesystem: { denyRead: [...hide], allowWrite: writable, denyWrite: keep.filter(existsSync) },
  });
  // Loopback is the sandbox's own, but for a name that `hosts` lists: that goes through the proxy to the machine's.
  const direct = LOOPBACK.filter(
    (name) => !hosts.some((host) => host.replace(/^\[|\]?(:\d+)?$/g, '') === name || host === name),
  );
  const variables = `NO_PROXY=${direct} no_proxy=${direct} TMPDIR=${shellQuote(temporary)}`;
  // A byte on descriptor 3 proves that the sandbox stood, so that its own failure is never taken for the command's.
  const inner = `echo >&3; ${variables} exec ${command.map(shellQuote).join(' ')} 2>&4 3>&- 4>&-`;
  const wrapped = async (): Promise<string[]> => ['/bin/sh', '-c', await SandboxManager.wrapWithSandbox(inner)];

  try {
    await SandboxManager.initialize(settings(false));
    let refusal = '';
    if (ownSockets && process.platform === 'linux') {
      SandboxManager.updateConfig(settings(true));
      const bridges = [SandboxManager.getLinuxHttpSocketPath(), SandboxManager.getLinuxSocksSocketPath()];
      const own = [...writable, ...new Set(bridges.flatMap((path) => path ?? []))];
      const ended = await start(withOwnSockets(await wrapped(), own, cwd, stage), stage);
      if (typeof ended === 'number') return ended;
      refusal = ended;
      SandboxManager.updateConfig(settings(false));
    }
    const ended = await start(await wrapped(), cwd);
    if (typeof ended !== 'number') throw new Error(`the system refused to set it up: ${ended}`);
    if (refusal && ended !== 0)
      process.stderr.write(`The sandbox allowed no unix socket, since it can't keep them private here: ${refusal}\n`);
    return ended;
  } finally {
    await SandboxManager.reset();
  }
}

/** The command's exit code or, if it never started, what the sandbox's programs said. */
function start([program = '', ...args]: string[], cwd: string): Promise<number | string> {
  const child = spawn(program, args, { cwd, stdio: ['inherit', 'inherit', 'pipe', 'pipe', 2] });
  let stood = false;
  let said = '';
  child.stderr?.on('data', (chunk) => {
    said += chunk;
  });
  child.stdio[3]?.on('data', () => {
    stood = true;
  });
  return new Promise((resolve) => {
    child.on('error', (error) => resolve(error.message));
    child.on('close', (code, signal) =>
      resolve(stood ? (code ?? 128 + constants.signals[signal as NodeJS.Signals]) : oneLine(said) || 'no cause given'),
    );
  });
}

const [confinement = '', ...command] = process.argv.slice(2);
// The name is short because a socket's path is limited.
const folder = mkdtempSync(join(tmpdir(), 'box-'));
const exitCode = await launch(JSON.parse(confinement), command, folder).catch((error: unknown) => {
  process.stderr.write(`${SANDBOX_FAULT}: ${messageOf(error)}\n`);
  return 126;
});
rmSync(folder, { recursive: true, force: true });
process.exit(exitCode);
