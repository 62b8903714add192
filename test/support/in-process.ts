import { existsSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { DatabaseSync } from '@photostructure/sqlite';

const require = createRequire(import.meta.url);
let calls = 0;
let serial = 0;

/**
 * Runs `work` in this process if it is the only call under way, since a start of Node costs more than most of Waybill's
 * work. Calls that overlap get `asProcess`, so a race is always between real processes.
 */
export async function hereOrSpawned(place, work, asProcess) {
  calls++;
  try {
    // Calls that were made together are all counted by now.
    await Promise.resolve();
    return await (calls > 1 || !place.env.WAYBILL_HOME ? asProcess() : inPlace(place, work));
  } finally {
    calls--;
  }
}

/** What the built hook answers. */
export async function callHook(file, request) {
  return { code: 0, stdout: await require(file).runHook({ ...request, env: process.env }), stderr: '' };
}

/** Evaluates the built command line's entry anew. The chunks that it imports stay compiled. */
export async function callCli(file, args) {
  const output = { stdout: '', stderr: '' };
  const { argv } = process;
  const listeners = process.stdout.listeners('error');
  process.argv = [process.execPath, file, ...args];
  for (const name of Object.keys(output)) {
    process[name].write = (text) => {
      output[name] += text;
      return true;
    };
  }
  try {
    await require('./native-import.cjs')(`${pathToFileURL(file)}?${++serial}`);
    return { code: process.exitCode ?? 0, ...output, json: () => JSON.parse(output.stdout) };
  } finally {
    Object.assign(process, { argv, exitCode: undefined });
    for (const name of Object.keys(output)) delete process[name].write;
    for (const added of process.stdout.listeners('error').slice(listeners.length)) process.stdout.off('error', added);
  }
}

/** Gives `work` the box's environment and folder, and nothing of the real ones. */
async function inPlace({ env, cwd }, work) {
  const real = { env: { ...process.env }, cwd: process.cwd() };
  process.chdir(cwd);
  setEnvironment(env);
  try {
    return await work();
  } finally {
    setEnvironment(real.env);
    process.chdir(real.cwd);
    checkpoint(join(env.WAYBILL_HOME, 'ledger.db'));
  }
}

/** Leaves the whole ledger in its one file, as an exit would. Here a connection lasts until it is garbage collected. */
function checkpoint(file) {
  if (!existsSync(`${file}-wal`) || statSync(`${file}-wal`).size === 0) return;
  const database = new DatabaseSync(file);
  database.exec('PRAGMA synchronous = OFF; PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
}

/** Changes the variables themselves, since `os.homedir()` and `os.tmpdir()` don't read a replaced `process.env`. */
function setEnvironment(env) {
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}
