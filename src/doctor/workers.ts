import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type Finding, fine, problem, warning } from '../core/finding.js';
import { FAMILIES, isPlainWorkerOf } from '../core/policy/ladder.js';
import { oneLine } from '../core/text.js';
import { builtInWorker, type NamedWorker } from '../core/worker-spec.js';
import { HOST } from '../hosts/index.js';
import { type PolicyInForce, workerNamed } from '../policy/load.js';
import { allowedEnvironment } from '../system/environment.js';
import { type Environment, resolveUserPath } from '../system/home.js';
import { runProcess } from '../system/process.js';
import { locate } from '../workers/command.js';
import { sandboxed } from '../workers/sandbox.js';

/** Whether the policy's own workers could start. None is run, so this costs nothing and says nothing of their logins. */
export async function examineWorkers(inForce: PolicyInForce, cwd: string, env: Environment): Promise<Finding[]> {
  const workers = Object.keys(inForce.policy.workers)
    .filter((name) => !FAMILIES.includes(name))
    .map((name) => workerNamed(inForce, name));
  const findings = workers.flatMap((worker) => obstaclesOf(worker, env));
  if (workers.length > 0 && findings.length === 0) {
    findings.push(fine('worker', `Found what each needs to start: ${workers.map(({ name }) => name).join(', ')}.`));
  }
  if (workers.some(({ spec }) => spec.kind !== 'api' && spec.sandbox)) findings.push(await examineSandbox(cwd, env));
  return findings;
}

function obstaclesOf({ name, spec, folder }: NamedWorker, env: Environment): Finding[] {
  const findings: Finding[] = [];
  // On the user's own account these only stand in for its login, as they do for a built-in worker.
  const optional = isPlainWorkerOf('claude-code', spec) ? builtInWorker('').env : [];
  const unset = spec.env?.filter((variable) => !env[variable] && !optional?.includes(variable)) ?? [];
  if (unset.length > 0) {
    const message = `Worker \`${name}\` lists ${unset.join(', ')} in \`env\`, which is not set here.`;
    findings.push(warning('worker', message, 'Export it where you run Waybill, or take it off the list.'));
  }
  if (spec.kind === 'api') return findings;

  const [program = ''] = spec.kind === 'command' ? locate(spec.command, folder, env) : [HOST[spec.kind].worker.program];
  const places = program.includes('/')
    ? [program]
    : (env.PATH ?? '').split(delimiter).map((each) => join(each, program));
  if (!places.some(existsSync)) {
    const fix =
      spec.kind === 'command'
        ? 'Install it, or correct `command`.'
        : `Run \`npm install -g ${HOST[spec.kind].worker.package}\`.`;
    findings.push(problem('worker', `Worker \`${name}\` runs \`${program}\`, which was not found.`, fix));
  }
  const account = spec.kind !== 'command' && spec.account && resolveUserPath(spec.account, folder, env);
  if (account && !existsSync(account)) {
    const message = `The account folder of worker \`${name}\` does not exist: ${account}`;
    findings.push(problem('worker', message, `Create it, and log \`${program}\` in there.`));
  }
  return findings;
}

async function examineSandbox(cwd: string, env: Environment): Promise<Finding> {
  const options = { cwd, env: allowedEnvironment(env), timeoutMs: 60_000 };
  const { exitCode, stderr } = await runProcess(sandboxed(['true'], { write: [] }), options);
  if (exitCode === 0) return fine('sandbox', 'The sandbox starts.');
  const fix = 'Install bubblewrap, socat and ripgrep. In a container, allow user namespaces too.';
  return problem(
    'sandbox',
    `Workers with \`sandbox: true\` will be blocked: ${oneLine(stderr) || 'it did not start'}`,
    fix,
  );
}
