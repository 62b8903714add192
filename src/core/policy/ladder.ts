import { compareEfforts, type Effort } from '../effort.js';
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
  if (!isPlain || !spec.model) return isPlain && spec.effort !== undefined;
  return HOST_FACTS[host].subagentModels?.includes(spec.model) ?? true;
}

/** A place on the ladder: a worker by name, or only the model and the effort that would run or ran. */
export interface Standing {
  worker?: string | null;
  model?: string | null;
  /** Null is unknown. Left out, with no worker, only models are compared. */
  effort?: string | null;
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

/** The effort as the policy has it, before it is fitted to a model. */
export function effortNamedBy(policy: Policy, worker: string | null | undefined): Effort | undefined {
  const spec = policy.workers[worker ?? ''];
  return spec?.kind === 'command' ? undefined : spec?.effort;
}

/** Such a worker keeps whatever model would have run. */
export function setsOnlyEffort(policy: Policy, worker: string): boolean {
  return modelOf(policy, worker) === null && effortNamedBy(policy, worker) !== undefined;
}

/** Whether a move to `rung` changes only the effort. In a run it would trade a named worker's model for the account's default. */
function keepsModel(policy: Policy, { worker, model }: Standing, rung: string): boolean {
  if (!setsOnlyEffort(policy, rung)) return false;
  return worker
    ? modelOf(policy, worker) === null && policy.workers[worker]?.kind === policy.workers[rung]?.kind
    : Boolean(model);
}

function rungsWith(policy: Policy, model: string | null | undefined): string[] {
  if (!model) return [];
  const exact = policy.ladder.filter((rung) => modelOf(policy, rung) === model);
  return exact.length > 0 ? exact : policy.ladder.filter((rung) => isModel(model, modelOf(policy, rung) ?? ''));
}

/** An index into the ladder, which ends in a half for an effort that lies between two rungs. Null when it is off it. */
function placeOf(policy: Policy, { worker, ...seen }: Standing): number | null {
  const { ladder } = policy;
  if (worker && ladder.includes(worker)) return ladder.indexOf(worker);
  const model = seen.model ?? modelOf(policy, worker ?? '');
  const effort = seen.effort ?? effortNamedBy(policy, worker);
  const own = rungsWith(policy, model);
  const rungs = own.length > 0 ? own : ladder.filter((rung) => keepsModel(policy, { worker, model }, rung));
  const distanceTo = (rung: string): number => {
    const named = effortNamedBy(policy, rung);
    return named ? compareEfforts(effort, named) : Number.NaN;
  };
  const same = rungs.find((rung) => distanceTo(rung) === 0);
  if (same) return ladder.indexOf(same);
  const below = rungs.findLast((rung) => distanceTo(rung) > 0);
  const next = rungs[rungs.indexOf(below ?? '') + 1];
  // A rung with no effort holds every effort between those of its neighbours.
  if (next && !effortNamedBy(policy, next)) return ladder.indexOf(next);
  if (below) return ladder.indexOf(below) + 0.5;
  return next ? ladder.indexOf(next) - 0.5 : null;
}

/** By the ladder, then by the known families. */
function compareModels(policy: Policy, model: string | null | undefined, other: string | null): number | null {
  const [from, to] = [model, other].map((each) => rungsWith(policy, each)[0]);
  if (from && to) return policy.ladder.indexOf(from) - policy.ladder.indexOf(to);
  const [own, others] = [model, other].map(familyOf);
  return own && others ? FAMILIES.indexOf(own) - FAMILIES.indexOf(others) : compareTiers(model ?? null, other);
}

/** Positive when `standing` is dearer than `worker`: by the ladder, then by family, then by effort. Null when none tells. */
export function compare(policy: Policy, standing: Standing, worker: string): number | null {
  if (standing.worker === worker) return 0;
  const model = standing.model ?? modelOf(policy, standing.worker ?? '');
  const bound = effortNamedBy(policy, worker);
  if (bound && !standing.worker && standing.effort === undefined)
    return compareModels(policy, model, modelOf(policy, worker));
  const [from, to] = [placeOf(policy, standing), placeOf(policy, { worker })];
  if (from !== null && to !== null && (from !== to || policy.ladder.includes(worker))) return from - to;
  const byModel = keepsModel(policy, standing, worker) ? 0 : compareModels(policy, model, modelOf(policy, worker));
  if (byModel !== 0 || !bound) return byModel;
  return compareEfforts(standing.effort ?? effortNamedBy(policy, standing.worker), bound);
}

export function startableRungs(policy: Policy, canStart: CanStart): string[] {
  return policy.ladder.filter((name) => canStart(policy.workers[name] as WorkerSpec));
}

/** The worker to escalate to. Null at the top, and for a worker whose rank is unknown. */
export function rungAbove(policy: Policy, standing: Standing, canStart: CanStart = () => true): string | null {
  return startableRungs(policy, canStart).find((rung) => (compare(policy, standing, rung) ?? 0) < 0) ?? null;
}

/** Whether the policy lets a subagent be moved up to `worker`. Effort has no ceiling, nor has work with no controller. */
export function isUnderCeiling(policy: Policy, controllerModel: string | null | undefined, worker: string): boolean {
  if (policy.ceiling === 'none' || !controllerModel || setsOnlyEffort(policy, worker)) return true;
  return (compareModels(policy, controllerModel, modelOf(policy, worker)) ?? -1) >= 0;
}

/** The rung that a model stands on at an effort, if there is one. */
export function workerFor(policy: Policy, model: string | null, effort: string | null = null): string | null {
  return policy.ladder[placeOf(policy, { model, effort }) ?? -1] ?? null;
}

interface Tried {
  worker: string | null;
  modelRan: string | null;
  effortRan: string | null;
}

/**
 * Where a host's worker stood. The model that really ran counts, unless its name tells nothing, as for a remapped alias.
 * The effort that ran does not: a host that caps it would send the work to one rung for ever.
 */
export function standingOf(policy: Policy, { worker, modelRan, effortRan }: Tried): Standing {
  const wanted = modelOf(policy, worker ?? '');
  const ranAsRung = policy.ladder.includes(worker ?? '') && (!wanted || isModel(modelRan ?? '', wanted));
  return worker && (ranAsRung || !familyOf(modelRan))
    ? { worker }
    : { model: modelRan, effort: effortNamedBy(policy, worker) ?? effortRan };
}
