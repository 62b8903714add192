import * as z from 'zod';
import { ACTIONS, CLASSES, HOSTS } from '../vocabulary.js';
import { workerSpecSchema } from '../worker-spec.js';

const name = z.string().min(1);
const tally = z.int().nonnegative();
const usd = z.number().nonnegative();

const ruleSchema = z.strictObject({
  id: name.describe('A short name for the rule, which the ledger records.'),
  when: z
    .union([z.string().min(1), z.boolean()])
    .optional()
    .describe(`A CEL condition in single quotes: 'dispatch.class == "mechanical"'. Absent means always.`),
  allow: z.literal(true).optional().describe('`allow: true` lets the dispatch go as it is.'),
  atMost: name.optional().describe('A worker. Anything dearer is sent down to it.'),
  atLeast: name.optional().describe('A worker. Anything cheaper is sent up to it.'),
  deny: name.optional().describe('What the controller is told. Say how to proceed.'),
  ask: name.optional().describe('What the user is asked.'),
  offsite: name.optional().describe('A worker. The dispatch is denied, with the call that sends it there.'),
});

const controllerRuleSchema = z.strictObject({
  id: name.describe('A short name for the rule, which your screen shows.'),
  when: z
    .union([z.string().min(1), z.boolean()])
    .optional()
    .describe("A CEL condition in single quotes: 'controller.repeats >= 8'. Absent means always."),
  tell: name.optional().describe('What the controller is told, once in a conversation. The call goes ahead.'),
  ask: name.optional().describe('What the user is asked.'),
  deny: name.optional().describe('What the controller is told in place of the call. A draft contract follows it.'),
});

const testSchema = z.strictObject({
  name: z.string().optional(),
  dispatch: z
    .strictObject({
      class: z.enum(CLASSES),
      fault: z.string(),
      checkable: z.boolean(),
      review: z.boolean(),
      items: tally,
      role: z.string(),
      description: z.string(),
      prompt: z.string(),
      model: z.string(),
      modelNamed: z.boolean(),
      modelPinned: z.boolean(),
      effort: z.string(),
      effortPinned: z.boolean(),
      controllerModel: z.string(),
      host: z.enum(HOSTS),
      offsite: z.boolean(),
      depth: z.int().positive(),
    })
    .partial()
    .optional()
    .describe('The facts of a dispatch: { role: Explore, model: opus }.'),
  controller: z
    .strictObject({ tool: name, repeats: tally, sameEdits: tally, reads: tally, contextTokens: tally, turnUsd: usd })
    .partial()
    .optional()
    .describe("In place of `dispatch`, the facts of one of the controller's own calls: { tool: Bash, repeats: 8 }."),
  spend: z.strictObject({ dispatchUsd: usd, dayUsd: usd }).partial().optional(),
  quota: z.strictObject({ usedPercent: z.number().nonnegative(), resetsInMinutes: tally }).partial().optional(),
  expect: z
    .strictObject({ rule: name.nullable(), action: z.enum([...ACTIONS, 'tell']), model: name, effort: name })
    .partial()
    .refine((expected) => Object.keys(expected).length > 0, 'it expects nothing')
    .describe('Any of rule (null for none), action, model and effort: { rule: lookup-goes-cheap, model: sonnet }.'),
});

export const policySchema = z.strictObject({
  version: z.literal(1).describe('A policy starts with `version: 1`.'),
  mode: z
    .enum(['enforce', 'observe'])
    .default('enforce')
    .describe('observe decides and records, changes nothing and runs no check.'),
  onError: z.enum(['allow', 'deny']).default('allow').describe('What happens to a dispatch when Waybill itself fails.'),
  ladder: z
    .array(name)
    .min(1)
    .default(['haiku', 'sonnet', 'opus'])
    .describe('Workers from cheapest to dearest: [haiku, sonnet, opus].'),
  ceiling: z
    .enum(['controller', 'none'])
    .optional()
    .describe("controller: no rule or escalation moves a subagent above its controller's model. none: any rung."),
  show: z
    .enum(['all', 'problems', 'off'])
    .default('all')
    .describe('The lines on your screen: all, only problems (denials and work that is not accepted), or off.'),
  inspect: z
    .enum(['all', 'workers', 'off'])
    .default('all')
    .describe(
      "Whose changes are inspected for weakened tests and the like: all, workers (not the controller's), or off.",
    ),
  guard: z
    .union([z.string().trim().min(1), z.array(z.string().trim().min(1))])
    .optional()
    .describe('Plain commands that must be green after all editing work, with or without a contract: [npm test].'),
  workers: z
    .record(name, workerSpecSchema)
    .default({})
    .describe('Named workers, beside the built-in haiku, sonnet, opus and fable.'),
  checks: z
    .strictObject({
      allow: z
        .array(z.string().trim().min(1))
        .default([])
        .describe('Commands that a model\'s check may run: ["grep *", "npm test"]. Absent means none.'),
      env: z
        .array(z.string().regex(/^[A-Za-z_]\w*$/, 'it is not the name of a variable'))
        .default([])
        .describe("Variables that a model's contract may name under its own `env`: [DATABASE_URL]. Absent means none."),
      timeoutSeconds: z
        .number()
        .positive()
        .max(3000)
        .default(120)
        .describe("Seconds for all the checks of one hook call, up to 3000. The host's own clock cuts it shorter."),
    })
    .prefault({}),
  limits: z
    .strictObject({
      parallel: z.int().positive().describe('Workers at once.'),
      depth: z.int().positive().describe('1 lets only the main agent hand out work.'),
      dispatchUsd: usd.describe('API-equivalent dollars for one dispatch, with all its attempts: 5.'),
      dayUsd: usd.describe('API-equivalent dollars of dispatched work since local midnight: 100.'),
      quotaPercent: z
        .number()
        .positive()
        .max(100)
        .describe('No worker starts once this much of its plan is used, in percent: 85 keeps 15 for you.'),
    })
    .partial()
    .default({}),
  holdout: z
    .number()
    .min(0)
    .max(1)
    .default(0)
    .describe('The share of downgraded dispatches left where they were, from 0 to 1: 0.2 or 20%.'),
  notify: z
    .array(name)
    .min(1)
    .optional()
    .describe('A program and its arguments. It gets each dispatch that waits for a person, as JSON on stdin.'),
  rules: z
    .array(ruleSchema)
    .optional()
    .describe('The first rule that matches decides. Absent means the default rules; [] means none.'),
  controller: z
    .strictObject({
      rules: z
        .array(controllerRuleSchema)
        .default([])
        .describe("Rules on the controller's own tool calls. The first that matches decides. Absent means none."),
    })
    .prefault({}),
  tests: z.array(testSchema).default([]).describe('Cases for `waybill policy test`.'),
});

export type PolicyFile = z.output<typeof policySchema>;
export type PolicyTest = z.output<typeof testSchema>;
