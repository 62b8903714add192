import * as z from 'zod';

const model = z.string().min(1).describe('A model name or alias, such as sonnet or gpt-5.5.');
const baseUrl = z
  .url({ protocol: /^https?$/ })
  .describe('The address of the API, such as "http://localhost:11434/v1".');

const everyKind = {
  env: z
    .array(z.string())
    .optional()
    .describe('Names of the environment variables that the worker may see: [MY_TOKEN].'),
  timeoutSeconds: z.number().positive().optional().describe('The deadline of one attempt, in seconds.'),
};
const sandbox = z.boolean().optional().describe("true confines the worker's and the checks' writes and network.");

const agentSpec = z.strictObject({
  kind: z.enum(['claude-code', 'codex', 'gemini']),
  model: model.optional(),
  account: z.string().optional().describe("The host's config folder for this worker, such as ~/.claude-batch."),
  baseUrl: baseUrl.optional(),
  tools: z.array(z.string()).optional().describe("More tools to grant, in the host's own words: ['Bash(make *)']."),
  sandbox,
  ...everyKind,
});

const apiSpec = z.strictObject({ kind: z.literal('api'), model, baseUrl: baseUrl.optional(), ...everyKind });

const commandSpec = z.strictObject({
  kind: z.literal('command'),
  command: z.array(z.string()).min(1).describe('A program and its arguments: [node, tools/worker.mjs].'),
  model: model.optional(),
  sandbox,
  ...everyKind,
});

export const workerSpecSchema = z
  .discriminatedUnion('kind', [agentSpec, apiSpec, commandSpec])
  .describe('A worker has a kind (claude-code, codex, gemini, api or command): { kind: claude-code, model: sonnet }.');

export type WorkerSpec = z.output<typeof workerSpecSchema>;

/** A worker of a policy, ready to start. */
export interface NamedWorker {
  name: string;
  spec: WorkerSpec;
  /** The folder of the policy that defines it, where its relative paths start. */
  folder: string;
}
