// Waybill's mod. It runs inside Claude Code, with no Node, and decides nothing: each step asks the same hook that the
// host's own events reach, and does what only a mod can. src/hosts/claude-code/hook-mod.ts has the other side.
import type { Called, Host, Measure, Next, On, Report, Reported, Spawn, Spawned } from './host.js';

interface Answer {
  systemMessage?: string;
  hookSpecificOutput?: {
    permissionDecision?: 'deny' | 'ask';
    permissionDecisionReason?: string;
    updatedInput?: { model?: string; prompt?: string };
  };
  /** A verdict that no event of the host's would bring with its report. */
  verdict?: string;
  escalation?: Escalation;
  /** The escalation's worker began, so the error is its own and no refusal. */
  began?: boolean;
}

/** An Agent call that has passed the gate. */
interface Escalation {
  input: { prompt: string; description: string };
  /** What a rule of the policy asks the person first. */
  question?: string;
  /** To show once its worker has started. */
  lines: string[];
}

interface Worker {
  background: boolean;
  /** Its last turn ended in an error or a refusal, which its report's status may not say. */
  failed?: boolean;
  /** For a workflow's agent: what ties it to its dispatch, and how far the hook has heard of it. */
  launch?: { tool_use_id: string; worker: string; model?: string };
  isTied?: boolean;
  hasStopped?: boolean;
}

const STATUS_EVERY_MS = 60_000;
/** The steps of a workflow come in bursts, and one line after each burst is enough. */
const STATUS_DELAY_MS = 300;
const [ONCE, FOR_ALL, NO] = ['Yes', 'Yes, for the rest of this workflow', 'No'];

const workers = new Map<string, Worker>();
/** By workflow run: the lines shown, and the questions answered for all of its agents. */
const shown = new Set<string>();
const approved = new Set<string>();
/** By the prompt of each escalation that has yet to start. */
const linesOnStart = new Map<string, string[]>();
/** By a failed worker in the foreground: the result of the one that took over. */
const successors = new Map<string, NonNullable<Called['result']>>();
let hasScreen = false;
let isStatusDue = false;

export function register(on: On): void {
  on('session.start', async ($, e, next) => {
    hasScreen = e.isInteractive;
    await start($);
    return next(e);
  });
  on('session.end', async ($, e, next) => {
    if (e.reason === 'unload') await $.env.set('WAYBILL_MOD', undefined);
    return next(e);
  });
  on('session.measure', ($, e, next) => {
    measured($, e);
    return next(e);
  });
  on('command.run', { command: 'waybill' }, async ($) => {
    const { stdout, stderr } = await runNode($, ['cli.js', 'status', '--long'], '');
    const text = (stdout || stderr).trim();
    if (!hasScreen) return { text };
    // A command's own output would go into the controller's next request.
    showLines($, [text]);
    return {};
  });

  on('agent.spawn', async ($, e, next) => {
    const spawned = e.workflow ? await spawnGated($, e, e.workflow, next) : await next(e);
    if (spawned.agentId && !e.workflow) workers.set(spawned.agentId, { background: e.background });
    if (spawned.agentId) showLines($, linesOnStart.get(e.prompt) ?? []);
    showStatusSoon($);
    return spawned;
  });
  on('classic.SubagentStop', async ($, e, next) => {
    await beforeStop($, e.agent_id);
    return next(e);
  });
  on('classic.StopFailure', async ($, e, next) => {
    await beforeStop($, e.agent_id);
    return next(e);
  });
  on('turn.complete', async ($, e, next) => {
    if (e.agentId) await turnEnded($, e.agentId, e.reason);
    return next(e);
  });
  on('agent.report', async ($, e, next) => {
    const reported = await next(e);
    return reported.text === undefined ? reported : settle($, { ...e, text: reported.text }, reported, next);
  });
  // The host would end the last worker's report with the first worker's id and worktree.
  on('classic.PostToolUse', { tool_name: 'Agent' }, async (_$, e, next) => {
    const first = e.tool_response?.agentId ?? '';
    const answer = await next(e);
    return successors.has(first) ? { ...answer, updatedToolOutput: successors.get(first) } : answer;
  });
  // Asked after the user's rules and hooks. Auto mode passed this work on its first rung, and judges each thing that
  // the new worker does. To judge the call once more, it would send the controller's whole conversation to its model.
  on('tool.judge', { tool: 'Agent' }, ($, e, next) =>
    next.origin.plugin === $.plugin.name ? { decision: 'allow' } : next(e),
  );
}

async function start($: Host): Promise<void> {
  const description = "What runs, what waits, the last verdicts, today's cost and quota";
  await $.command.register({ name: 'waybill', description, immediate: true });
  // Tells the hooks of this process, and of no host started from it, to leave escalations to the mod.
  await $.env.set('WAYBILL_MOD', (await $.process.hookEnv()).CLAUDE_PID);
  $.session.waitUntil(step($, 'ModStart', {}));
  showStatusSoon($);
  if (hasScreen) $.clock.every(STATUS_EVERY_MS, () => showStatus($, ''));
}

// A workflow's agents

async function spawnGated(
  $: Host,
  spawn: Spawn,
  { runId, agentIndex }: NonNullable<Spawn['workflow']>,
  next: Next<'agent.spawn'>,
): Promise<Spawned> {
  // A run that is resumed counts its agents from 1 again.
  const call = { tool_use_id: `${runId || 'wf_'}.${agentIndex}.${Date.now().toString(36)}` };
  const { prompt, description, model, subagentType } = spawn;
  const asked = {
    ...call,
    tool_name: 'Agent',
    tool_input: { prompt, description, model, subagent_type: subagentType },
    model: spawn.parentModel,
    permission_mode: spawn.permissionMode,
    agent_id: spawn.parentAgentId,
  };
  const { hookSpecificOutput: ruling = {} } = await step($, 'PreToolUse', asked, runId);
  const { permissionDecision: decision, permissionDecisionReason: reason = '', updatedInput: changed } = ruling;
  if (decision === 'deny') return { deny: reason };
  if (next.signal.aborted) return { deny: 'the workflow was stopped' };

  const isRefused = decision === 'ask' && !(await isApproved($, runId, reason, description));
  const spawned = isRefused
    ? { deny: `nobody approved it. ${reason}` }
    : await next({ ...spawn, model: changed?.model ?? model, prompt: changed?.prompt ?? prompt }).catch(
        (error: Error): Spawned => ({ deny: error.message }),
      );
  if (!spawned.agentId) {
    // Apart from this hook, whose programs end with it when the workflow is stopped.
    $.clock.after(0, () => step($, 'ModUnstarted', { ...call, error: spawned.deny }));
    return spawned;
  }
  const launch = { ...call, worker: spawned.agentId, model: spawned.model };
  const worker: Worker = { background: true, launch };
  workers.set(spawned.agentId, worker);
  await tie($, worker);
  return spawned;
}

async function isApproved($: Host, runId: string, question: string, description: string): Promise<boolean> {
  if (approved.has(runId + question)) return true;
  const answer = await ask($, `${question} Start "${description}"?`, [ONCE, FOR_ALL, NO]);
  if (answer === FOR_ALL) approved.add(runId + question);
  return answer === ONCE || answer === FOR_ALL;
}

/** No file or event of the host's says which call a workflow's agent came from. */
async function tie($: Host, worker: Worker): Promise<void> {
  if (worker.launch && !worker.isTied) await step($, 'ModLaunch', worker.launch);
  worker.isTied = true;
}

/** A quick agent can stop before it has been tied to its dispatch, and would then be recorded twice. */
async function beforeStop($: Host, agentId = ''): Promise<void> {
  const worker = workers.get(agentId);
  if (!worker) return;
  await tie($, worker);
  worker.hasStopped = true;
}

async function turnEnded($: Host, agentId: string, reason: string): Promise<void> {
  showStatusSoon($);
  const worker = workers.get(agentId);
  if (!worker) return;
  worker.failed = reason !== 'answer';
  if (!worker.launch) return;
  workers.delete(agentId);
  if (worker.hasStopped && !worker.failed) return;
  // No result of its own reaches the controller, so nothing else would free its slot.
  await tie($, worker);
  await step($, 'ModEnd', { worker: agentId, is_interrupt: reason === 'aborted' });
}

// Reports and escalations

async function settle($: Host, report: Report, reported: Reported, next: Next<'agent.report'>): Promise<Reported> {
  const { agentId, parentAgentId, status, text } = report;
  const { background = true, failed } = workers.get(agentId) ?? {};
  if (status === 'stopped') return reported;
  const { verdict, escalation } = await step($, 'ModReport', {
    worker: agentId,
    failed: failed || status === 'failed',
  });
  showStatusSoon($);
  if (verdict) return { text: `${text}\n\n${verdict}` };
  if (!escalation) return reported;

  const called = await sendUp($, escalation, { background, parentAgentId, signal: next.signal });
  if (called.deny !== undefined || called.isError) {
    const error = called.deny ?? called.text ?? '';
    const { began } = await step($, 'ModRefusal', { worker: agentId, error });
    showStatusSoon($);
    return began ? { text: error } : reported;
  }
  const { result } = called;
  if (result?.status === 'completed') successors.set(agentId, result);
  // In auto mode a report is handed back before its turn ends, and the next worker's goes to the controller by itself.
  if (result?.status !== 'completed' || failed === undefined)
    return { consumed: 'Waybill has sent this work up a rung.' };
  return { text: (result.content ?? []).map((block) => block.text).join('\n') };
}

async function sendUp(
  $: Host,
  { input, question, lines }: Escalation,
  { background, parentAgentId, signal }: { background: boolean; parentAgentId?: string; signal: unknown },
): Promise<Called> {
  if (question && (await ask($, `${question} Send "${input.description}" up?`, [ONCE, NO])) !== ONCE)
    return { deny: `nobody approved it. ${question}` };
  linesOnStart.set(input.prompt, lines);
  // Unlike `$.agent.spawn`, this meets the user's rules, hooks and dialog as a call of the controller's does.
  const call = { tool: 'Agent', input: { ...input, run_in_background: background }, agentId: parentAgentId };
  const called = await $.agent.call(call, { signal }).catch((error: Error): Called => ({ deny: error.message }));
  linesOnStart.delete(input.prompt);
  return called;
}

// The screen

/** It fails when the person dismisses it, or there is no person. */
function ask($: Host, question: string, answers: string[]): Promise<string> {
  return $.ui.ask(question, answers).catch(() => NO);
}

/** The host takes one line at a time, and puts the plugin's name before each. Within a workflow's run, a line is shown once. */
function showLines($: Host, texts: string[], runId?: string): void {
  for (const line of texts.flatMap((text) => text.split('\n'))) {
    if (!line.trim() || (runId !== undefined && shown.has(runId + line))) continue;
    if (runId !== undefined) shown.add(runId + line);
    $.ui.log(line.replace(/^Waybill: /, ''));
  }
}

function measured($: Host, { rateLimits, changed }: Measure): void {
  // The figures are those of the last response, so they are news only when there has been one.
  if (rateLimits.length === 0 || !changed.some((unit) => unit === 'rateLimits' || unit === 'cost')) {
    showStatusSoon($);
    return;
  }
  const windows = rateLimits.map(({ kind, percentUsed, resetsAt = '' }) => [
    kind,
    { used_percentage: percentUsed, resets_at: Date.parse(resetsAt) / 1000 },
  ]);
  $.session.waitUntil(showStatus($, JSON.stringify({ rate_limits: Object.fromEntries(windows) })));
}

function showStatusSoon($: Host): void {
  if (!hasScreen || isStatusDue) return;
  isStatusDue = true;
  $.clock.after(STATUS_DELAY_MS, () => {
    isStatusDue = false;
    return showStatus($, '');
  });
}

async function showStatus($: Host, input: string): Promise<void> {
  const { stdout, stderr } = await runNode($, ['cli.js', 'status'], input);
  if (stdout || stderr) $.ui.status(stdout.trim() || 'failed; run `waybill doctor`');
}

// The way to the hook

/** Sends the hook one event, and shows its lines. */
async function step($: Host, event: string, fields: object, runId?: string): Promise<Answer> {
  const [session, cwd, { transcriptPath }] = await Promise.all([$.session.id(), $.session.cwd(), $.session.info()]);
  const payload = { hook_event_name: event, session_id: session, cwd, transcript_path: transcriptPath, ...fields };
  const { stdout, stderr } = await runNode($, ['waybill-hook.cjs', 'claude-code', event], JSON.stringify(payload));
  const answer: Answer = JSON.parse(stdout || '{}');
  showLines($, [answer.systemMessage ?? (stdout ? '' : stderr)], runId);
  return answer;
}

/** `$.process.run` would end a check, or a wait for a slot, after ten minutes, and would not end it when the work is stopped. */
async function runNode(
  $: Host,
  [script, ...args]: string[],
  input: string,
): Promise<Record<'stdout' | 'stderr', string>> {
  const argv = ['node', `${$.plugin.root}/../dist/${script}`, ...args];
  const output = { stdout: '', stderr: '' };
  try {
    for await (const { stream, text } of $.process.spawn({ argv, input, env: await $.process.hookEnv() }))
      output[stream] += text;
    return output;
  } catch (error) {
    const { message } = error as Error;
    return { stdout: '', stderr: message.endsWith('aborted') ? '' : `could not start Node: ${message}` };
  }
}
