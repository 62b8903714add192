// What `init` adds to the user's folder: the rule that asks, and an agent for each rung, since a call names no model.
import { join } from 'node:path';
import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Policy } from '../../core/policy/policy.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import { readAgentFile } from '../agent-file.js';
import type { FileEdit, Setup } from '../installer.js';
import { ownAgentName } from './agents.js';
import { ASK_RULE, askRuleFile } from './ask-rule.js';
import { geminiFolder } from './settings.js';

const agentText = (model: string): string => `---
name: ${ownAgentName(model)}
description: Waybill moves the generalist's work here when its rules say so. Call generalist instead.
model: ${JSON.stringify(model)}
---
You are a software engineer who has been handed one task in this project. Do all of it with your tools, follow the
project's conventions, and change nothing that the task does not call for. Then call complete_task by itself, with your
whole report as its result.
`;

/** The models of the rungs that a subagent can run on. */
export function rungModels({ ladder, workers }: Policy): { rung: string; model: string }[] {
  return ladder.flatMap((rung) => {
    const spec = workers[rung];
    return spec?.model && isPlainWorkerOf('gemini', spec) ? [{ rung, model: spec.model }] : [];
  });
}

/**
 * They go in the user's folder, since Gemini CLI loads a project's agents only after asking. All projects share them,
 * so only an uninstall for the user removes them. A copy that the user has edited is theirs.
 */
export function ownFileEdits(setup: Setup, policy: Policy | null): FileEdit[] {
  const file = askRuleFile(setup.env);
  const text = readIfPresent(file);
  const isRemoved = !policy && setup.scope === 'user' && text === ASK_RULE;
  const rule = { file, text: policy && (text ?? ASK_RULE), what: 'the rule that asks' };
  return [...agentEdits(setup, policy), ...(policy || isRemoved ? [rule] : [])];
}

function agentEdits({ scope, env }: Setup, policy: Policy | null): FileEdit[] {
  const folder = join(geminiFolder(env), 'agents');
  if (policy) {
    return rungModels(policy).map(({ rung, model }) => {
      const file = join(folder, `${ownAgentName(model)}.md`);
      return { file, text: readIfPresent(file) ?? agentText(model), what: `the agent for ${rung}` };
    });
  }
  const files = scope === 'user' ? listFolder(folder).filter((file) => /\/waybill-[^/]+\.md$/.test(file)) : [];
  return files.flatMap((file) => {
    const text = readIfPresent(file) ?? '';
    const { model = '' } = readAgentFile(text);
    return text === agentText(model) ? [{ file, text: null, what: `the agent for ${model}` }] : [];
  });
}
