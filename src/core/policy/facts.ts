import { Environment } from '@marcbachmann/cel-js';
import type { WorkClass } from '../vocabulary.js';

/** What a rule may ask of a dispatch. A fact left out is unknown, and so is a rule that depends on it. */
export interface DispatchFacts {
  class?: WorkClass;
  fault?: string;
  checkable?: boolean;
  review?: boolean;
  items?: number;
  role?: string;
  description?: string;
  prompt?: string;
  /** What would run with no gate. */
  model?: string;
  modelNamed?: boolean;
  /** Waybill saw an agent's file choose a model. Left out, it is false. */
  modelPinned?: boolean;
  /** The effort that would run with no gate. */
  effort?: string;
  /** Waybill saw an agent's file choose an effort. Left out, it is false. */
  effortPinned?: boolean;
  /** The model of the agent that hands the work out. */
  controllerModel?: string;
  host?: string;
  offsite?: boolean;
  depth?: number;
}

export interface Spend {
  dispatchUsd?: number;
  dayUsd?: number;
}

/** Of the fullest window of the account that would pay. */
export interface Quota {
  usedPercent?: number;
  resetsInMinutes?: number;
}

export interface Facts {
  dispatch: DispatchFacts;
  spend: Spend;
  quota?: Quota;
}

export const FACT_TYPES = {
  dispatch: {
    class: 'string',
    fault: 'string',
    checkable: 'bool',
    review: 'bool',
    items: 'int',
    role: 'string',
    description: 'string',
    prompt: 'string',
    model: 'string',
    modelNamed: 'bool',
    modelPinned: 'bool',
    effort: 'string',
    effortPinned: 'bool',
    controllerModel: 'string',
    host: 'string',
    offsite: 'bool',
    depth: 'int',
  },
  spend: { dispatchUsd: 'double', dayUsd: 'double' },
  quota: { usedPercent: 'double', resetsInMinutes: 'int' },
} satisfies { [Group in keyof Facts]-?: Record<keyof Required<Facts>[Group], string> };

let environment: Environment | undefined;

export function factsEnvironment(): Environment {
  environment ??= new Environment()
    .registerVariable({ name: 'dispatch', schema: FACT_TYPES.dispatch })
    .registerVariable({ name: 'spend', schema: FACT_TYPES.spend })
    .registerVariable({ name: 'quota', schema: FACT_TYPES.quota });
  return environment;
}

/** The facts as CEL takes them: its integers are BigInt. */
export function celContext({ dispatch, spend, quota = {} }: Facts): Record<string, unknown> {
  const int = (value: number | undefined): bigint | undefined => (value === undefined ? undefined : BigInt(value));
  const { items, depth, modelPinned = false, effortPinned = false } = dispatch;
  return {
    dispatch: { ...dispatch, modelPinned, effortPinned, items: int(items), depth: int(depth) },
    spend,
    quota: { ...quota, resetsInMinutes: int(quota.resetsInMinutes) },
  };
}
