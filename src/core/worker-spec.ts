import * as z from 'zod';
import { EFFORTS } from './effort.js';
import { HOSTS } from './vocabulary.js';

const model = z.string().min(1).describe('A model name or alias, such as sonnet or gpt-5.5.');
const effort = z.enum(EFFORTS).describe('How hard the model thinks. One that it lacks becomes the nearest below.');
const baseUrl = z
  .url({ protocol: /^https?$/ })
  .describe('The address of the API, such as "http://localhost:11434/v1".');
const variableName = z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable, without its value');

const everyKind = {
  env: z
    .array(variableName)
    .optional()
    .describe('Names of the environment variables that the worker may see: [MY_TOKEN].'),
  timeoutSeconds: z.number().positive().optional().describe('The deadline of one attempt, in seconds.'),
  fallback: z
    .string()
    .min(1)
    .optional()
    .describe('The worker that takes its place when its quota is spent or reserved.'),
};
const confinement = {
  sandbox: z.boolean().optional().describe("true confines the worker's and the checks' writes and network."),
  network: z
    .array(z.string().regex(/^(\*\.)?[\w.-]+(:\d+)?$/, 'must be a host name, without a scheme or a path'))
    .optional()
    .describe('Hosts that the sandbox may reach, besides the model\'s API: [packages.example.org, "*.example.com"].'),
};

const agentSpec = z.strictObject({
  kind: z.enum(HOSTS),
  model: model.optional(),
  effort: effort.optional(),
  account: z.string().optional().describe("The host's config folder for this worker, such as ~/.claude-batch."),
  baseUrl: baseUrl.optional(),
  tools: z.array(z.string()).optional().describe("More tools to grant, in the host's own words: ['Bash(make *)']."),
  ...confinement,
  ...everyKind,
});

const apiSpec = z.strictObject({
  kind: z.literal('api'),
  model,
  effort: effort.optional(),
  baseUrl: baseUrl.optional(),
  protocol: z
    .enum(['anthropic', 'openai'])
    .optional()
    .describe('What the API speaks: openai if there is a baseUrl, else anthropic.'),
  ...everyKind,
});

const commandSpec = z.strictObject({
  kind: z.literal('command'),
  command: z.array(z.string()).min(1).describe('A program and its arguments: [node, tools/worker.mjs].'),
  model: model.optional(),
  ...confinement,
  ...everyKind,
});

export const workerSpecSchema = z
  .discriminatedUnion('kind', [agentSpec, apiSpec, commandSpec])
  .describe('A worker has a kind (claude-code, codex, gemini, api or command): { kind: claude-code, model: sonnet }.');

export type WorkerSpec = z.output<typeof workerSpecSchema>;
export type AgentSpec = z.output<typeof agentSpec>;
export type ApiSpec = z.output<typeof apiSpec>;
export type CommandSpec = z.output<typeof commandSpec>;

/** A worker of a policy, ready to start. */
export interface NamedWorker<Spec = WorkerSpec> {
  name: string;
  spec: Spec;
  /** The folder of the policy that defines it, where its relative paths start. */
  folder: string;
}

/** `haiku`, `sonnet` and the rest are the user's own Claude Code, however it is logged in. */
export function builtInWorker(alias: string): AgentSpec {
  return {
    kind: 'claude-code',
    model: alias,
    env: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
  };
}
