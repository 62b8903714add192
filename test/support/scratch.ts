import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { callCli, hereOrSpawned } from './in-process.js';

export const checkout = resolve(import.meta.dirname, '../..');
export const cliFile = join(checkout, 'dist/cli.js');
/** Commands that start no worker, serve nothing and wait for no signal. */
const BRIEF_COMMAND = /^(init|uninstall|trust|policy|doctor|log|resolve|report|savings|tune|replay|prune)$/;

/**
 * A temporary home, state folder and project, with an environment built from nothing. It goes when the test ends.
 * Every `waybill` command and agent CLI in the tests runs in one, so none can reach the developer's own set-up.
 */
export function scratch({ files = {}, git = false } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'waybill-test-')));
  // A hook can outlive its host and write a last file. Node's own retries do not look into the folder again.
  onTestFinished(() => vi.waitFor(() => rmSync(root, { recursive: true, force: true }), 30_000));
  const home = join(root, 'home');
  const project = join(root, 'my project');
  const env = {
    PATH: [join(root, 'bin'), dirname(process.execPath), '/usr/local/bin', '/usr/bin', '/bin'].join(delimiter),
    HOME: home,
    TMPDIR: join(root, 'tmp'),
    LANG: 'C.UTF-8',
    WAYBILL_HOME: join(root, 'state'),
    CLAUDE_CONFIG_DIR: join(home, '.claude'),
    CODEX_HOME: join(home, '.codex'),
    GEMINI_CLI_HOME: home,
  };
  for (const folder of [project, env.TMPDIR, env.CLAUDE_CONFIG_DIR, env.CODEX_HOME, join(root, 'bin')]) {
    mkdirSync(folder, { recursive: true });
  }
  writeFileSync(
    join(home, '.gitconfig'),
    '[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n',
  );
  writeFileSync(join(home, '.npmrc'), 'update-notifier=false\n');

  const box = {
    root,
    home,
    project,
    env,
    state: env.WAYBILL_HOME,
    /** Writes `{ path: text }`, with paths from the project. */
    write(entries) {
      for (const [path, text] of Object.entries(entries)) {
        mkdirSync(dirname(resolve(project, path)), { recursive: true });
        writeFileSync(resolve(project, path), text);
      }
    },
    read: (path) => readFileSync(resolve(project, path), 'utf8'),
    git: (...args) => execFileSync('git', args, { cwd: project, env, encoding: 'utf8' }),
    /** Never blocks, so a scripted API in the test's own process can answer. The promise carries the `child`. */
    exec(command, { input = '', cwd = project, env: more = {} } = {}) {
      const child = spawn(command[0], command.slice(1), { cwd, env: { ...env, ...more } });
      const output = { stdout: '', stderr: '' };
      for (const name of ['stdout', 'stderr']) {
        child[name].setEncoding('utf8').on('data', (chunk) => {
          output[name] += chunk;
        });
      }
      child.stdin.on('error', () => {}).end(input);
      const finished = new Promise((done, fail) => {
        child.on('error', fail).on('close', (code) => done({ code, ...output, json: () => JSON.parse(output.stdout) }));
      });
      return Object.assign(finished, { child });
    },
    /** Always a process. */
    spawnWaybill: (args, options) => box.exec([process.execPath, cliFile, ...args], options),
    /** A brief command runs in the test's process, and has no `child`, unless it is given `input` or `env`. */
    waybill(args, { cwd = project, ...options } = {}) {
      const asProcess = () => box.spawnWaybill(args, { cwd, ...options });
      if (!BRIEF_COMMAND.test(args[0]) || Object.keys(options).length > 0) return asProcess();
      return hereOrSpawned({ env, cwd }, () => callCli(cliFile, args), asProcess);
    },
  };
  box.write(files);
  if (git) {
    box.git('init', '--quiet');
    box.git('add', '--all');
    box.git('commit', '--quiet', '--allow-empty', '--message', 'Start');
  }
  return box;
}
