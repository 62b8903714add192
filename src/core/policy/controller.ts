// Rules on the controller's own tool calls.
import { Environment } from '@marcbachmann/cel-js';
import { evaluationProblem, holds } from '../cel.js';

export const CONTROLLER_ACTIONS = ['tell', 'ask', 'deny'] as const;
export type ControllerAction = (typeof CONTROLLER_ACTIONS)[number];

export interface ControllerRule {
  id: string;
  when: string;
  action: ControllerAction;
  /** Its message. */
  value: string;
}

/** What a rule may ask of a call. Counts are of this turn, and take in the call itself. A fact left out is unknown. */
export interface ControllerFacts {
  tool: string;
  repeats: number;
  sameEdits: number;
  reads: number;
  contextTokens?: number;
  turnUsd?: number;
}

export const CONTROLLER_FACT_TYPES = {
  tool: 'string',
  repeats: 'int',
  sameEdits: 'int',
  reads: 'int',
  contextTokens: 'int',
  turnUsd: 'double',
} satisfies Record<keyof ControllerFacts, string>;

export interface ControllerDecision {
  rule: ControllerRule | null;
  /** Rules that were passed over because their answer is unknown. */
  unevaluated: { rule: string; why: string; runaway: boolean }[];
}

let environment: Environment | undefined;

export function controllerEnvironment(): Environment {
  environment ??= new Environment().registerVariable({ name: 'controller', schema: CONTROLLER_FACT_TYPES });
  return environment;
}

export function namesFact({ when }: ControllerRule, fact: keyof ControllerFacts): boolean {
  return new RegExp(`\\b${fact}\\b`).test(when);
}

/** The first rule that matches decides. Pure: the hook, replay and `policy test` all call this. */
export function matchController(rules: readonly ControllerRule[], facts: ControllerFacts): ControllerDecision {
  const { repeats, sameEdits, reads, contextTokens } = facts;
  const controller = {
    ...facts,
    repeats: BigInt(repeats),
    sameEdits: BigInt(sameEdits),
    reads: BigInt(reads),
    contextTokens: contextTokens === undefined ? undefined : BigInt(contextTokens),
  };
  const unevaluated: ControllerDecision['unevaluated'] = [];
  const rule = rules.find(({ id, when }) => {
    try {
      return holds(controllerEnvironment(), when, { controller });
    } catch (error) {
      const why = evaluationProblem(error);
      unevaluated.push({ rule: id, why, runaway: why.includes('runaway') });
      return false;
    }
  });
  return { rule: rule ?? null, unevaluated };
}
