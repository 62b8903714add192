import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { WaybillError } from '../core/errors.js';
import type { Account } from '../core/quota.js';
import { listedSecrets, secretsAmong, secretsOfAddress, secretsOfProxies } from '../core/secrets.js';
import { listSome } from '../core/text.js';
import type { Ending, WorkOrder } from '../core/worker.js';
import type { AgentSpec, NamedWorker } from '../core/worker-spec.js';
import type { AgentJob, HeadlessAgent, Turn } from '../hosts/headless.js';
import { HOST } from '../hosts/index.js';
import { Ledger } from '../ledger/ledger.js';
import { recordQuota } from '../ledger/quota.js';
import { allowedEnvironment } from '../system/environment.js';
import { type Environment, resolveUserPath, waybillHome } from '../system/home.js';
import { isInside } from '../system/project.js';
import { listedKey, withLoginHint } from './credentials.js';
import { deniedPaths, readRulesOf } from './denied.js';
import { maskFile } from './mask-file.js';
import { type PartialResult, publicAddress } from './partial-result.js';
import { runProgram } from './program.js';

/** Local servers take any key, and the CLIs won't start without one. */
const NO_KEY = 'none';

/** A host's own CLI, headless. */
export async function runAgent(
  worker: NamedWorker<AgentSpec>,
  order: WorkOrder,
  parent: Environment,
  scratch: string,
): Promise<PartialResult> {
  const { spec } = worker;
  const agent = HOST[spec.kind].worker;
  const job = jobOf(agent, worker, order, parent, scratch);
  const { args, input, env, accountEnv, baseUrl, needs, read } = agent.launch(job);
  const hosts = baseUrl ? [new URL(baseUrl).host] : needs.vendorHosts;
  const program = { command: [agent.program, ...args], input, env: { ...job.env, ...env }, needs: { ...needs, hosts } };

  const startedAt = Date.now();
  const { output, interruption, sandboxed } = await runProgram(spec, order, program, scratch);
  const place = { account: job.account, baseUrl: baseUrl && publicAddress(baseUrl), sandboxed };
  if (output.exitCode === 127 || output.startError?.endsWith('not found')) {
    const why = `\`${agent.program}\` was not found. Install it: npm install -g ${agent.package}`;
    return { ending: { kind: 'blocked', why }, responses: [], place };
  }
  const turn = read(output);
  noteQuota({ host: spec.kind, account: job.account }, turn, parent);
  const secrets = [
    ...secretsAmong({ ...env, ...accountEnv }),
    ...secretsOfAddress(baseUrl),
    ...secretsOfProxies(job.env),
  ];
  // An account's logs are its owner's. Those in Waybill's folder are Waybill's to keep clean.
  const isOwn = (path: string): boolean => path.startsWith(job.state) && isInside(realpathSync(job.state), '/', path);
  for (const file of turn.logs.filter(isOwn)) maskFile(file, [...listedSecrets(spec.env, parent), ...secrets], order);
  return {
    ending: interruption ?? explained(turn, agent, job),
    answer: turn.answer,
    effort: turn.effort,
    toolLog: turn.toolLog,
    responses: turn.responses?.filter(({ at }) => at >= startedAt) ?? null,
    conversation: turn.conversation,
    secrets,
    place,
  };
}

/** The turn's result is worth more than a reading, and its caller reports a ledger that can't be written. */
function noteQuota(account: Account, { quota = [] }: Turn, env: Environment): void {
  if (quota.length === 0) return;
  let ledger: Ledger | undefined;
  try {
    ledger = new Ledger(waybillHome(env));
    recordQuota(ledger, account, quota);
  } catch {
    // Quota is then unknown.
  } finally {
    ledger?.close();
  }
}

function jobOf(
  agent: HeadlessAgent,
  { spec, folder, name }: NamedWorker<AgentSpec>,
  order: WorkOrder,
  parent: Environment,
  scratch: string,
): AgentJob {
  const state = join(waybillHome(parent), 'workers', spec.kind);
  const isOwnAccount = !spec.account && !spec.baseUrl;
  // Given only a baseUrl, a worker starts logged out: the user's login is not for another vendor's server.
  let account = isOwnAccount ? agent.ownAccount(parent) : join(state, 'no-login');
  if (spec.account) account = resolveUserPath(spec.account, folder, parent);
  else mkdirSync(account, { recursive: true, mode: 0o700 });
  if (!existsSync(account)) {
    throw new WaybillError(`the account folder of worker \`${name}\` does not exist: ${account}.`, {
      hint: `Create it, and log \`${agent.program}\` in there.`,
    });
  }
  const passed = Object.keys(parent).filter(
    (variable) =>
      agent.preferences.test(variable) ||
      (/^(https?|all|no)_proxy$/i.test(variable) && (isOwnAccount || !parent[variable]?.includes('@'))),
  );
  const env = allowedEnvironment(parent, [...passed, ...(spec.env ?? [])]);
  const key = spec.baseUrl ? (listedKey(spec.env, env) ?? (spec.account ? null : NO_KEY)) : null;
  const readRules = readRulesOf(order, parent);
  let denied: string[] | undefined;
  return {
    ...{ spec, order, root: order.root ?? order.cwd, env, account, key, scratch, state, readRules },
    userEnv: parent,
    ownEnv: isOwnAccount ? parent : null,
    deniedPaths: () => (denied ??= deniedPaths(readRules, order)),
  };
}

function explained({ ending, stoppedBy }: Turn, agent: HeadlessAgent, { spec, env }: AgentJob): Ending {
  if (ending.kind === 'blocked') return { ...ending, why: withLoginHint(ending.why, agent.keyVariable, spec.env, env) };
  if (stoppedBy.length === 0) return ending;
  const refused = listSome([...new Set(stoppedBy)], 3);
  return { kind: 'blocked', why: `it was refused ${refused} and did nothing else (its \`tools\` key grants more)` };
}
