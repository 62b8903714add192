// One policy can serve a team whose members use different hosts, though `init` wrote its ladder for one of them.
import { HOST_FACTS } from '../core/hosts.js';
import { effortNamedBy, isPlainWorkerOf, setsOnlyEffort } from '../core/policy/ladder.js';
import type { Policy } from '../core/policy/policy.js';
import { HOSTS, type HostName } from '../core/vocabulary.js';
import type { WorkerSpec } from '../core/worker-spec.js';

function hasLadderOf(host: HostName, policy: Policy): boolean {
  const { ladder, workers } = policy;
  const models = HOST_FACTS[host].ladder;
  const isStock = (name: string): boolean => {
    const spec = workers[name];
    return (
      spec !== undefined && isPlainWorkerOf(host, spec) && spec.model === models[name] && !effortNamedBy(policy, name)
    );
  };
  return ladder.join() === Object.keys(models).join() && ladder.every(isStock);
}

/** A ladder of efforts alone means the same on every host. */
function hasEffortLadder(policy: Policy): boolean {
  return HOSTS.some((host) =>
    policy.ladder.every(
      (name) => setsOnlyEffort(policy, name) && isPlainWorkerOf(host, policy.workers[name] as WorkerSpec),
    ),
  );
}

/** The policy as a host's hook applies it. Another host's ladder, as `init` wrote it, gives way to this one's, rung for rung. */
export function withOwnLadder(policy: Policy, host: HostName): Policy {
  if (hasEffortLadder(policy)) {
    const rungs = policy.ladder.map((name) => [name, { ...policy.workers[name], kind: host }]);
    return { ...policy, workers: { ...policy.workers, ...Object.fromEntries(rungs) } };
  }
  if (!HOSTS.some((other) => other !== host && hasLadderOf(other, policy))) return policy;
  const own = HOST_FACTS[host].ladder;
  const ladder = Object.keys(own);
  const stock = Object.fromEntries(ladder.map((name) => [name, { kind: host, model: own[name] }]));
  const rules = policy.rules.map((rule) => {
    const rung = rule.action.startsWith('at') && ladder[policy.ladder.indexOf(rule.value)];
    return rung ? { ...rule, value: rung } : rule;
  });
  return { ...policy, ladder, rules, workers: { ...stock, ...policy.workers } };
}
