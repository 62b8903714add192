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

export interface Facts {
  dispatch: DispatchFacts;
  spend: Spend;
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
    controllerModel: 'string',
    host: 'string',
    offsite: 'bool',
    depth: 'int',
  },
  spend: { dispatchUsd: 'double', dayUsd: 'double' },
} satisfies { dispatch: Record<keyof DispatchFacts, string>; spend: Record<keyof Spend, string> };

let environment: Environment | undefined;

export function factsEnvironment(): Environment {
  environment ??= new Environment()
    .registerVariable({ name: 'dispatch', schema: FACT_TYPES.dispatch })
    .registerVariable({ name: 'spend', schema: FACT_TYPES.spend });
  return environment;
}

/** The facts as CEL takes them: its integers are BigInt. */
export function celContext({ dispatch, spend }: Facts): Record<string, unknown> {
  const int = (value: number | undefined): bigint | undefined => (value === undefined ? undefined : BigInt(value));
  const { items, depth, modelPinned = false } = dispatch;
  return { dispatch: { ...dispatch, modelPinned, items: int(items), depth: int(depth) }, spend };
}
