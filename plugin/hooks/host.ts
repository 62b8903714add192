// The part of Claude Code's interface for mods that Waybill uses, as 2.1.358 has it.

export interface Host {
  plugin: { name: string; root: string };
  session: {
    id(): Promise<string>;
    cwd(): Promise<string>;
    info(): Promise<{ transcriptPath?: string }>;
    waitUntil(work: Promise<unknown>): void;
  };
  process: {
    hookEnv(): Promise<Record<string, string>>;
    spawn(request: {
      argv: string[];
      env: Record<string, string>;
      input: string;
    }): AsyncIterable<{ stream: 'stdout' | 'stderr'; text: string }>;
  };
  env: { set(name: string, value: string | undefined): Promise<unknown> };
  clock: { after(ms: number, work: () => unknown): unknown; every(ms: number, work: () => unknown): unknown };
  command: { register(command: { name: string; description: string; immediate: true }): Promise<unknown> };
  ui: {
    log(text: string): void;
    status(text: string | undefined): void;
    ask(question: string, options: string[]): Promise<string>;
  };
  agent: {
    call(call: { tool: string; input: object; agentId?: string }, options: { signal: unknown }): Promise<Called>;
  };
}

export interface Called {
  deny?: string;
  isError?: boolean;
  text?: string;
  result?: { status?: string; content?: { text?: string }[] };
}

export interface Spawn {
  prompt: string;
  description: string;
  subagentType: string;
  model?: string;
  parentModel: string;
  parentAgentId?: string;
  permissionMode?: string;
  background: boolean;
  workflow?: { runId: string; agentIndex: number };
}

export interface Spawned {
  agentId?: string;
  model?: string;
  deny?: string;
}

export interface Report {
  agentId: string;
  parentAgentId?: string;
  status: 'completed' | 'failed' | 'stopped';
  text: string;
}

export type Reported = { text: string; consumed?: undefined } | { consumed: string; text?: undefined };

export interface Measure {
  rateLimits: { kind: string; percentUsed: number; resetsAt?: string }[];
  changed: string[];
}

/** Each event's input, and its answer. */
interface Events {
  'session.start': [{ isInteractive: boolean }, unknown];
  'session.end': [{ reason: string }, unknown];
  'session.measure': [Measure, unknown];
  'command.run': [unknown, { text?: string }];
  'agent.spawn': [Spawn, Spawned];
  'agent.report': [Report, Reported];
  'tool.judge': [unknown, { decision: string }];
  'turn.complete': [{ agentId?: string; reason: 'answer' | 'aborted' | 'refusal' | 'error' }, unknown];
  'classic.PostToolUse': [{ tool_response?: { agentId?: string } }, { updatedToolOutput?: object }];
  'classic.SubagentStop': [{ agent_id?: string }, unknown];
  'classic.StopFailure': [{ agent_id?: string }, unknown];
}

/** Runs the plugins beneath, and then what the host would do by itself. */
export interface Next<Name extends keyof Events> {
  (event: Events[Name][0]): Promise<Events[Name][1]>;
  /** Who caused the event. */
  origin: { plugin: string };
  signal: { aborted: boolean };
}

type Hook<Name extends keyof Events> = (
  host: Host,
  event: Events[Name][0],
  next: Next<Name>,
) => Events[Name][1] | Promise<Events[Name][1]>;

export interface On {
  <Name extends keyof Events>(name: Name, hook: Hook<Name>): void;
  <Name extends keyof Events>(name: Name, matcher: Record<string, string>, hook: Hook<Name>): void;
}
