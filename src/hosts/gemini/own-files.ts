// What `init` adds to the user's folder: the rule that asks, and an agent for each rung, since a call names no model or effort.
import { join } from 'node:path';
import { EFFORTS, type Effort, effortOf } from '../../core/effort.js';
import { isPlainWorkerOf } from '../../core/policy/ladder.js';
import type { Policy } from '../../core/policy/policy.js';
import type { WorkerSpec } from '../../core/worker-spec.js';
import { readJsonSettings, setJson } from '../../system/json-settings.js';
import { listFolder } from '../../system/list-folder.js';
import { readIfPresent } from '../../system/read-text.js';
import { readAgentFile } from '../agent-file.js';
import type { FileEdit, Setup } from '../installer.js';
import { ownAgentName } from './agents.js';
import { ASK_RULE, askRuleFile } from './ask-rule.js';
import { effortOverrides } from './effort.js';
import { geminiFolder, type Settings } from './settings.js';

const agentText = (model: string | undefined, effort: Effort | null): string => `---
name: ${ownAgentName(model, effort)}
description: Waybill moves the generalist's work here when its rules say so. Call generalist instead.
model: ${JSON.stringify(model ?? 'inherit')}
---
You are a software engineer who has been handed one task in this project. Do all of it with your tools, follow the
project's conventions, and change nothing that the task does not call for. Then call complete_task by itself, with your
whole report as its result.
`;

/** The rungs that a subagent can run on. */
export function agentRungs({ ladder, workers }: Policy): { rung: string; spec: WorkerSpec }[] {
  return ladder.flatMap((rung) => {
    const spec = workers[rung];
    return spec && isPlainWorkerOf('gemini', spec) ? [{ rung, spec }] : [];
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
    return agentRungs(policy).map(({ rung, spec }) => {
      const file = join(folder, `${ownAgentName(spec.model, effortOf(spec))}.md`);
      return {
        file,
        text: readIfPresent(file) ?? agentText(spec.model, effortOf(spec)),
        what: `the agent for ${rung}`,
      };
    });
  }
  const files = scope === 'user' ? listFolder(folder).filter((file) => /\/waybill-[^/]+\.md$/.test(file)) : [];
  return files.flatMap((file) => {
    const text = readIfPresent(file) ?? '';
    const written = readAgentFile(text).model;
    const model = written === 'inherit' ? undefined : written;
    const effort = [null, ...EFFORTS].find((each) => text === agentText(model, each));
    return effort === undefined ? [] : [{ file, text: null, what: `the agent for ${model ?? effort}` }];
  });
}

/** Adds to `edits` the efforts of Waybill's agents, which only the user's settings can hold, or takes them out. */
export function withAgentEfforts(edits: FileEdit[], { scope, env }: Setup, policy: Policy | null): FileEdit[] {
  const file = join(geminiFolder(env), 'settings.json');
  const planned = edits.find((edit) => edit.file === file);
  const before = (planned ? planned.text : readIfPresent(file)) ?? '';
  const wanted = (policy ? agentRungs(policy) : []).flatMap(({ spec }) => {
    const effort = effortOf(spec);
    return effort ? effortOverrides(effort, ownAgentName(spec.model, effort)) : [];
  });
  if (policy ? wanted.length === 0 : scope !== 'user' || !before.includes('"waybill-')) return edits;

  const path = ['modelConfigs', 'customOverrides'];
  const present = (readJsonSettings(before, file) as Settings).modelConfigs?.customOverrides ?? [];
  const agents = present.map((override) => override?.match?.overrideScope ?? '');
  let text = before;
  for (const override of wanted) {
    if (!agents.includes(override.match?.overrideScope ?? '')) text = setJson(text, file, [...path, -1], override);
  }
  for (const [index, agent] of [...agents.entries()].reverse()) {
    if (!policy && agent.startsWith('waybill-')) text = setJson(text, file, [...path, index], undefined);
  }
  return [
    ...edits.filter((edit) => edit !== planned),
    { what: "the efforts of Waybill's agents", ...planned, file, text },
  ];
}
