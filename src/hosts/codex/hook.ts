import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Context } from '../../dispatch/context.js';
import { sweep } from '../../dispatch/lifecycle.js';
import { recordBaseline } from '../../dispatch/subagent/baselines.js';
import { attemptsIn, type Conversation, latestAttempt, UNTOLD } from '../../dispatch/subagent/conversation.js';
import { gateCall } from '../../dispatch/subagent/gate-call.js';
import { gateResume } from '../../dispatch/subagent/other-gates.js';
import { endConversation } from '../../dispatch/subagent/session.js';
import { workerLaunched } from '../../dispatch/subagent/starts.js';
import { attemptsOf } from '../../ledger/attempts.js';
import type { Ledger } from '../../ledger/ledger.js';
import { projectRoot } from '../../system/project.js';
import { type HookOutput, type HostHook, SHELL_CHECKS_MS } from '../hook.js';
import { addContext, deny } from '../hook-output.js';
import { refuseUnasked } from '../unasked.js';
import { askedEffort, spawnSettings } from './asked-model.js';
import { closeRefused, linkByResponse, linkByTaskName, targetOf } from './children.js';
import {
  briefOfSpawn,
  contractFolder,
  nameToContinue,
  openContractFolder,
  removeContractFolder,
} from './contract-files.js';
import { inputText, type Payload } from './hook-payload.js';

const WAKES = /(followup_task|send_input)$/;
/** Codex gives the end of a session three seconds. */
const CHECKS_AT_END_MS = 1000;

const endings = () => import('./hook-endings.js');
const block = (reason: string | null): HookOutput | null => (reason === null ? null : { decision: 'block', reason });
const hasUnfinished = ({ session_id: session }: Payload, ledger: Ledger): boolean =>
  attemptsIn(ledger, session, `(endedAt IS NULL OR ${UNTOLD})`).length > 0;

export const codexHook: HostHook<Payload> = {
  gateEvent: 'PreToolUse',
  endEvent: 'SessionEnd',
  projectFolder: ({ cwd }) => cwd,
  deny,
  screen: {
    // What a child's event says appears only in that child's own thread.
    shows: ({ agent_id: child }) => (child ? 'later' : 'all'),
    isFresh: ({ source }) => source === 'startup',
    hasUnfinished,
  },
  async handle(payload, context) {
    const { hook_event_name: event, tool_name: tool = '', agent_id: agentId } = payload;
    const conversation = conversationOf(payload, context);
    const folder = contractFolder(context.env, conversation.session);
    const news = async (): Promise<string | null> => {
      if (!hasUnfinished(payload, context.ledger)) return null;
      closeRefused(payload, context, conversation);
      return (await endings()).news(payload, context, conversation);
    };

    switch (event) {
      case 'SessionStart': {
        sweep(context.ledger);
        const { openingWords } = await import('../../dispatch/subagent/opening.js');
        const opening = { source: payload.source, listener: agentId, wayIn: openContractFolder(folder) };
        return addContext(event, await openingWords(context, conversation, opening));
      }
      case 'PreToolUse':
        closeRefused(payload, context, conversation);
        // A child that has failed unseen must not hold a slot, or look as if it still ran.
        if (context.inForce.policy.limits.parallel || WAKES.test(tool))
          await (await endings()).concludeSilent(payload, context, conversation);
        if (tool.endsWith('spawn_agent')) return beforeSpawn(payload, context, conversation);
        return WAKES.test(tool) ? beforeWaking(payload, context, conversation) : null;
      case 'SubagentStart': {
        const brief = await linkByTaskName(payload, context, conversation);
        await recordBaseline(context, conversation, { agentId });
        return addContext(event, brief);
      }
      case 'SubagentStop':
        return block(await (await endings()).concludeStopped(payload, context, conversation));
      case 'PostToolUse':
        if (tool.endsWith('spawn_agent')) linkByResponse(payload, context, conversation);
        // A woken child fires no start event.
        if (WAKES.test(tool)) {
          const ids = { callId: payload.tool_use_id, agentId: targetOf(payload, context, conversation) };
          workerLaunched(context, conversation, ids, null);
        }
        return addContext(event, await news());
      case 'UserPromptSubmit':
        return addContext(event, await news());
      case 'Stop':
        // A child's answer can reach a controller that never waits for it. The verdict then gives it one more turn.
        return block(await news());
      case 'SessionEnd':
        removeContractFolder(folder);
        await (await endings()).concludeSilent(payload, context, conversation);
        endConversation(context, conversation);
        return null;
      default:
        return null;
    }
  },
};

function conversationOf(payload: Payload, context: Context): Conversation {
  const { hook_event_name: event, cwd } = payload;
  const { env, ledger } = context;
  const role = event === 'SubagentStop' ? payload.agent_type : event === 'PreToolUse' && roleOf(payload);
  return {
    host: 'codex',
    session: payload.session_id,
    cwd,
    root: projectRoot(cwd),
    hostPid: Number(env.WAYBILL_HOST_PID) || null,
    planMode: payload.permission_mode === 'plan',
    canStart: (spec) => isPlainWorkerOf('codex', spec),
    forbids({ model }) {
      const { pinned, pinnedEffort } = role ? spawnSettings(role, cwd, env) : {};
      const fixed = model ? pinned && pinned !== model && 'model' : pinnedEffort && 'effort';
      return fixed ? `can't be chosen for the role ${role}, whose file sets its ${fixed}` : undefined;
    },
    payer: async () => (await import('./payer.js')).payerOf(payload, context),
    mustEndBy: Date.now() + (event === 'SessionEnd' ? CHECKS_AT_END_MS : SHELL_CHECKS_MS),
    toolLogsSince: async (time) => (await endings()).toolLogsSince(payload, context, time),
    runTool: 'mcp__waybill__run',
    callToContinue(id) {
      const name = nameToContinue(id, attemptsOf(ledger, id).length);
      return `call spawn_agent with the same message and the task_name ${name}. With no such argument, make that name the message.`;
    },
  };
}

function roleOf(payload: Payload): string {
  return inputText(payload, 'agent_type') ?? 'default';
}

async function beforeSpawn(payload: Payload, context: Context, conversation: Conversation): Promise<HookOutput | null> {
  const { tool_use_id: callId = '' } = payload;
  const [name, message] = [inputText(payload, 'task_name'), inputText(payload, 'message')];
  const role = roleOf(payload);
  const settings = spawnSettings(role, payload.cwd, context.env);
  const named = settings.pinned ?? inputText(payload, 'model');
  const folder = contractFolder(context.env, conversation.session);
  const brief = briefOfSpawn(folder, name, message);
  const answer = await gateCall(context, conversation, {
    callId,
    parentAgent: payload.agent_id ?? null,
    role,
    description: name ?? '',
    ...brief,
    model: named ?? settings.model ?? payload.model ?? null,
    modelNamed: named !== undefined,
    modelPinned: settings.pinned !== undefined,
    controllerModel: payload.model,
    ...askedEffort(payload, settings),
  });
  // A rule's own words may speak of a prompt, where no block can be read.
  const isHidden = name && (brief.blockOnly || brief.prompt === null) && /block|The fault:/.test(answer.deny ?? '');
  if (answer.deny) return deny(isHidden ? `${answer.deny}\nHere a block goes in ${folder}/${name}.yaml.` : answer.deny);
  if (answer.ask) return deny(refuseUnasked(context, conversation, callId, answer.ask, "Codex's hooks can't ask"));

  const changes = {
    ...(answer.worker?.model && { model: answer.worker.model }),
    ...(answer.effort && { reasoning_effort: answer.effort }),
    ...(answer.prompt && !brief.blockOnly && { message: answer.prompt }),
  };
  if (Object.keys(changes).length === 0) return addContext('PreToolUse', answer.tell ?? null);
  // Codex takes a rewrite only with `allow`, so that is sent here and nowhere else.
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'allow',
      updatedInput: { ...payload.tool_input, ...changes },
      additionalContext: answer.tell,
    },
  };
}

async function beforeWaking(
  payload: Payload,
  context: Context,
  conversation: Conversation,
): Promise<HookOutput | null> {
  const ids = { callId: payload.tool_use_id, agentId: targetOf(payload, context, conversation) };
  const denial = await gateResume(context, conversation, ids);
  if (denial) return deny(denial);
  if (latestAttempt(context.ledger, conversation.session, ids)?.callId === ids.callId)
    await recordBaseline(context, conversation, ids);
  return null;
}
