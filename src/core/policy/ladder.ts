import { compareTiers, HOST_FACTS, tierOf } from '../hosts.js';
import type { HostName } from '../vocabulary.js';
import type { WorkerSpec } from '../worker-spec.js';
import type { Policy } from './policy.js';

/** Claude Code's aliases, cheapest first. Each is a built-in worker too. */
export const FAMILIES: readonly string[] = ['haiku', 'sonnet', 'opus', 'fable'];

/** Whether the front door at hand can start a worker. `waybill run` can start any. */
export type CanStart = (spec: WorkerSpec) => boolean;

/** A host's own subagents run on the conversation's account, so it can stand in only for a worker that asks no more. */
export function isPlainWorkerOf(host: HostName, spec: WorkerSpec): boolean {
  const isPlain = spec.kind === host && !spec.account && !spec.baseUrl && !spec.sandbox;
  return isPlain && (HOST_FACTS[host].subagentModels?.includes(spec.model ?? '') ?? true);
}

/** A place on the ladder: a worker by name, or only the model that would run or ran. */
export interface Standing {
  worker?: string | null;
  model?: string | null;
}

export function familyOf(model: string | null | undefined): string | undefined {
  return FAMILIES.find((family) =>
    model
      ?.toLowerCase()
      .split(/[^a-z]+/)
      .includes(family),
  );
}

/** Whether `model` is the one named by `wanted`, which may be an alias. */
export function isModel(model: string, wanted: string): boolean {
  return (
    model === wanted ||
    (familyOf(model) ?? tierOf(model)) === wanted ||
    model.replace(/-\d{8}$|\[\w+\]$/, '') === wanted
  );
}

export function modelOf(policy: Policy, worker: string): string | null {
  return policy.workers[worker]?.model ?? null;
}

function rungOf(policy: Policy, { worker, model }: Standing): number {
  if (worker && policy.ladder.includes(worker)) return policy.ladder.indexOf(worker);
  const running = model ?? (worker && modelOf(policy, worker));
  if (!running) return -1;
  const models = policy.ladder.map((name) => modelOf(policy, name) ?? '');
  return models.includes(running) ? models.indexOf(running) : models.findIndex((each) => isModel(running, each));
}

/** Positive when `standing` is dearer than `worker`: by the ladder, then by the known families. Null when neither tells. */
export function compare(policy: Policy, standing: Standing, worker: string): number | null {
  if (standing.worker === worker) return 0;
  const [from, to] = [rungOf(policy, standing), rungOf(policy, { worker })];
  if (from >= 0 && to >= 0) return from - to;
  const models = [standing.model ?? modelOf(policy, standing.worker ?? ''), modelOf(policy, worker)] as const;
  const [own, other] = models.map(familyOf);
  return own && other ? FAMILIES.indexOf(own) - FAMILIES.indexOf(other) : compareTiers(...models);
}

export function startableRungs(policy: Policy, canStart: CanStart): string[] {
  return policy.ladder.filter((name) => canStart(policy.workers[name] as WorkerSpec));
}

/** The worker to escalate to. Null at the top, and for a worker whose rank is unknown. */
export function rungAbove(policy: Policy, standing: Standing, canStart: CanStart = () => true): string | null {
  return startableRungs(policy, canStart).find((rung) => (compare(policy, standing, rung) ?? 0) < 0) ?? null;
}

/** Whether the policy lets a subagent be moved up to `worker`. Work that has no controller has no ceiling. */
export function isUnderCeiling(policy: Policy, controllerModel: string | null | undefined, worker: string): boolean {
  if (policy.ceiling === 'none' || !controllerModel) return true;
  return (compare(policy, { model: controllerModel }, worker) ?? -1) >= 0;
}

/** The rung that a model stands on, if it is on the ladder. */
export function workerFor(policy: Policy, model: string | null): string | null {
  return policy.ladder[rungOf(policy, { model })] ?? null;
}

/** Where a host's worker stood. What really ran counts, unless its name tells nothing, as for a remapped alias. */
export function standingOf({ worker, modelRan }: { worker: string | null; modelRan: string | null }): Standing {
  return familyOf(modelRan) || !worker ? { model: modelRan } : { worker };
}
