import { type Finding, problem, warning } from '../core/finding.js';
import type { Policy } from '../core/policy/policy.js';
import { presetText } from '../core/policy/presets.js';
import { readPolicy } from '../core/policy/read.js';
import { HOSTS, type HostName } from '../core/vocabulary.js';
import { HOST } from '../hosts/index.js';
import { withOwnLadder } from '../hosts/own-ladder.js';
import { type ImportOptions, importHistory } from '../insight/import/import-history.js';
import { type Environment, waybillHome } from '../system/home.js';
import { projectRoot } from '../system/project.js';
import { examineControllerHooks } from './controller-hooks.js';
import { failure } from './failure.js';
import { examineInstall } from './installs.js';
import { examineLedger } from './ledger.js';
import { examinePlugin, noteNoPlugin } from './plugin.js';
import { examinePolicy } from './policy.js';
import { examineQuota } from './quota.js';
import { examineServer } from './server.js';
import { examineLogs, type Watch } from './unseen.js';
import { examineDelivery, examineVerdicts } from './verdicts.js';
import { examineWorkers } from './workers.js';

export interface DoctorRequest extends ImportOptions {
  cwd: string;
  policyFile?: string;
}

export interface Diagnosis {
  /** No finding is a problem. */
  ok: boolean;
  /** `host` is null for what concerns Waybill itself. */
  findings: (Finding & { host: HostName | null })[];
}

/** Examines Waybill's set-up as seen from `cwd`. It calls no model, and changes nothing but to import the hosts' logs. */
export async function diagnose(request: DoctorRequest): Promise<Diagnosis> {
  const { cwd, env = process.env } = request;
  const { inForce, findings: own } = await examinePolicy({ cwd, env, file: request.policyFile });
  const policy = inForce?.policy ?? readPolicy(presetText('default'), 'the default policy');
  const hosts = (await Promise.all(HOSTS.map((host) => examineHost(host, projectRoot(cwd), env, policy)))).flat();

  for (const { watch, findings } of hosts)
    if (inForce) findings.push(...examineControllerHooks(watch.host, projectRoot(cwd), env, inForce));

  const { ledger, findings: ofLedger } = examineLedger(waybillHome(env));
  own.push(...ofLedger);
  try {
    if (ledger && hosts.length > 0) {
      await importHistory(ledger, request);
      for (const { watch, findings } of hosts)
        findings.push(
          ...examineLogs(ledger, watch),
          ...examineVerdicts(ledger, watch),
          ...examineQuota(ledger, watch.host, policy, env),
        );
    }
  } finally {
    ledger?.close();
  }
  if (inForce) own.push(...(await examineWorkers(inForce, cwd, env)));
  if (hosts.length === 0) {
    const fix = 'Run `waybill init`, with `--host codex` or `--host gemini` if that is your agent.';
    own.push(problem('install', 'No hook is installed for this project or this user, so no subagent is gated.', fix));
  }

  const findings = [
    ...own.map((finding) => ({ host: null, ...finding })),
    ...hosts.flatMap(({ watch: { host }, findings: its }) => its.map((finding) => ({ host, ...finding }))),
  ];
  return { ok: findings.every(({ status }) => status !== 'problem'), findings };
}

/** Nothing for a host in which Waybill is not installed. */
async function examineHost(
  host: HostName,
  root: string,
  env: Environment,
  policy: Policy,
): Promise<{ watch: Watch; findings: Finding[] }[]> {
  const { diagnosis, installer } = HOST[host];
  const [user, project] = [{ scope: 'user', root, env } as const, { scope: 'project', root, env } as const];
  // In the home folder, the project's settings are the user's.
  const setups = installer.hookFile(user) === installer.hookFile(project) ? [user] : [user, project];
  const installs = (await Promise.all(setups.map((setup) => examineInstall(host, diagnosis, setup, policy)))).flatMap(
    (install) => install ?? [],
  );
  const plugin = await examinePlugin(diagnosis, root, env);
  const all = plugin ? [...installs, plugin] : installs;
  const widest = all.find(({ scope }) => scope === 'user') ?? all[0];
  if (!widest) return [];

  const watch = { host, since: widest.since, project: widest.scope === 'user' ? null : root };
  const findings = [
    ...all.flatMap((install) => install.findings),
    ...(await examineDelivery(watch, diagnosis, widest, env)),
  ];
  if (diagnosis.plugin && !plugin) findings.push(noteNoPlugin());
  // The plugin brings a server of its own. A project's entry hides the user's.
  if (installs.length > 0) findings.push(examineServer(host, setups.toReversed(), widest.scope, policy));
  if (installs.length > 1) {
    const fix = `Run \`waybill uninstall --host ${host}\` here. The project's policy still applies.`;
    findings.push(warning('install', 'The hook is installed both for you and for this project.', fix));
  }
  const setting = { project: root, scope: widest.scope, env, policy: withOwnLadder(policy, host) };
  findings.push(
    ...(await diagnosis.obstacles(setting).catch((error: unknown) => [failure('settings', error, 'Fix the file.')])),
  );
  return [{ watch, findings }];
}
