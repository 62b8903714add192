import type { QuotaReading } from '../core/quota.js';
import type { ModelResponse } from '../core/usage.js';
import type { Ending, ToolLog, WorkOrder } from '../core/worker.js';
import type { AgentSpec } from '../core/worker-spec.js';
import type { ReadRules } from '../evidence/read-rules.js';
import type { Environment } from '../system/home.js';
import type { ProcessResult } from '../system/process.js';

/** A host's CLI as a worker. The host says how to start it and how to read it; src/workers does the rest. */
export interface HeadlessAgent {
  program: string;
  /** The npm package that installs the program. */
  package: string;
  /** The config folder that the user's own CLI would use. */
  ownAccount(env: Environment): string;
  /** Where the CLI looks for an API key. */
  keyVariable: string;
  /** Variables that hold no secret and pass to every worker: telemetry, updates, retries. */
  preferences: RegExp;
  launch(job: AgentJob): Launch;
}

export interface AgentJob {
  spec: AgentSpec;
  order: WorkOrder;
  /** The tree that the worker may use. */
  root: string;
  /** All that the worker may see of Waybill's environment. */
  env: Environment;
  /** Waybill's own environment, which says where the user's settings are. */
  userEnv: Environment;
  /** The same, for a worker on the user's own account, which is routed as their host is. Else null. */
  ownEnv: Environment | null;
  /** What it must not read: as rules, and as the files and folders that they match. */
  readRules: ReadRules[];
  deniedPaths(): string[];
  /** Its config folder. */
  account: string;
  /** What to send to `spec.baseUrl`. Null when the account's login is to be used. */
  key: string | null;
  /** A private folder that goes when the turn ends. */
  scratch: string;
  /** A folder of Waybill's that stays. */
  state: string;
}

export interface Launch {
  args: string[];
  /** The brief, in a form that the CLI passes on as written. */
  input: string;
  /** Laid over the job's. */
  env: Environment;
  /** Variables that reach it in a settings file. */
  accountEnv?: Environment;
  /** Where requests go, if not to the vendor. */
  baseUrl: string | null;
  /** What the CLI itself needs from a sandbox, and the settings that must stay as they are there. */
  needs: { write: string[]; keep: string[]; vendorHosts: string[] };
  read(output: ProcessResult): Turn;
}

export interface Turn {
  ending: Ending;
  answer: string;
  /** Of the whole conversation, since a report may speak of an earlier turn. */
  toolLog: ToolLog | null;
  /** Of the whole conversation. */
  responses: ModelResponse[] | null;
  /** Of its last request, where its log tells. */
  effort?: string | null;
  conversation: string | null;
  /** What the server said of the account's plan. */
  quota?: QuotaReading[];
  /** The files in which the CLI logged the conversation. */
  logs: string[];
  /** What it was refused in this turn, when it then did nothing else of use. */
  stoppedBy: string[];
}

const TOOLS = {
  edit: 'Do the task with your tools, inside the current project. Do not commit.',
  read: 'You may read the current project with your tools. You can change nothing.',
  none: 'The task holds all that you need.',
};

/** Takes the place of the host's own system prompt, which is written for a long session with a person. */
export function systemPrompt(access: WorkOrder['access']): string {
  return `You are a worker with one task, and nobody to ask. ${TOOLS[access]} Your last message is your whole report: give it in the form that the task asks for, and claim only what you did and saw.`;
}

export function variablesLike(name: RegExp, env: Environment | null): Environment {
  return Object.fromEntries(Object.entries(env ?? {}).filter(([variable]) => name.test(variable)));
}

export function endingOf(answer: string): Ending {
  return answer.trim() ? { kind: 'whole' } : { kind: 'empty', why: 'it ended without an answer' };
}

/** The ending of a program that gave no result of its own. */
export function crashOf({ exitCode, stderr, stdout }: ProcessResult): Ending & { why: string } {
  const lines = (stderr.trim() || stdout.trim())
    .split('\n')
    .filter((line) => line.trim() && !/^\s+at |^warning:|^Node\.js v/i.test(line));
  // Node prints an error's properties after its message.
  const thrown = lines.findLastIndex((line) => /^\w*Error\b/.test(line));
  const said = (thrown < 0 ? lines.slice(-4) : lines.slice(thrown, thrown + 4)).join(' ');
  const how = exitCode === null ? 'it was killed' : `it exited ${exitCode}`;
  return { kind: 'blocked', why: said ? `${how}: ${said}` : how };
}
