import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { useClaudeCode, useCodex, useGemini, WITHOUT_SERVER } from '../support/agents.js';
import { agentCall, sourceFiles, withOldName } from '../support/claude-project.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';

const FILES = sourceFiles(9);
const POLICY = `checks: { allow: ["grep *"] }
controller:
  rules:
    - { id: hint, when: 'controller.repeats >= 2 && controller.contextTokens > 0 && controller.turnUsd > 0.0', tell: Mind the cost. }
    - { id: by-hand, when: 'controller.repeats >= 3', deny: Hand it out. }`;
const sed = (file) => `sed -i s/oldName/newName/ ${file}`;
const renamed = (box) => FILES.filter((file) => readFileSync(join(box.project, file), 'utf8').includes('newName'));

const HOSTS = {
  'claude-code': {
    shell: (command) => ({ name: 'Bash', input: { command } }),
    spawn: [agentCall('Work on.')],
    use: useClaudeCode,
    flags: ['--model', 'opus', '--permission-mode', 'acceptEdits', '--allowedTools', 'Bash'],
  },
  codex: {
    shell: (cmd) => ({ name: 'exec_command', input: { cmd } }),
    spawn: [
      {
        name: 'spawn_agent',
        namespace: 'collaboration',
        input: { task_name: 'rest', message: 'Work on.', fork_turns: 'none' },
      },
      { name: 'wait_agent', namespace: 'collaboration', input: {} },
    ],
    use: useCodex,
    flags: ['--dangerously-bypass-hook-trust', '-s', 'workspace-write'],
  },
  gemini: {
    shell: (command) => ({ name: 'run_shell_command', input: { command } }),
    spawn: [{ name: 'invoke_agent', input: { agent_name: 'generalist', prompt: 'Work on.' } }],
    use: useGemini,
    flags: ['--yolo'],
  },
};

it.each(Object.keys(HOSTS))('%s: tells once, denies three times, and leaves a worker alone', async (name) => {
  const { shell, spawn, use, flags } = HOSTS[name];
  const calls = (...files) => ({ tools: files.map((file) => shell(sed(file))), delayMs: 200 });
  const stubborn = calls(FILES[2]);
  const controller = inTurn(
    calls(FILES[0]),
    calls(FILES[1]),
    calls(FILES[2], FILES[3], FILES[4], FILES[5]),
    ...spawn.map((tool) => ({ tools: [tool] })),
    ...[stubborn, stubborn, stubborn],
    'Done.',
  );
  const finish = ({ tools }) =>
    tools.includes('complete_task') ? { tools: [{ name: 'complete_task', input: { result: 'Done.' } }] } : 'Done.';
  const worker = inTurn(calls(...FILES.slice(6)), finish);

  const box = scratch({ git: true, files: withOldName(FILES) });
  const isWorker = ({ agentId, tools }) => agentId !== null || tools.includes('complete_task');
  const api = await scriptedApi((request) => (isWorker(request) ? worker : controller)(request));
  const host = use(box, api);
  box.write({ [join(box.state, 'policy.yaml')]: `version: 1\n${POLICY}` });
  box.write({ [join(box.state, 'prices.yaml')]: 'models: { gpt-6.3-astra: { input: 5, output: 25 } }' });
  expect(await box.waybill(['init', '--host', name, '--user'])).toMatchObject({ code: 0 });
  await host('Go.', [...flags, ...WITHOUT_SERVER[name]]);

  const { text } = api.requests.findLast((request) => !isWorker(request));
  expect(text.match(/Mind the cost/g)).toHaveLength(1);
  expect(text.match(/Hand it out/g)).toHaveLength(6);
  expect(text).toContain("items: ['src/*.js', '!src/f01.js', '!src/f02.js']");
  expect(renamed(box)).toEqual([...FILES.slice(0, 3), ...FILES.slice(6)]);
  const { controller: replay } = (await box.waybill(['policy', 'replay', '--json'])).json();
  expect(replay).toMatchObject({ calls: 9, turns: 1, byRule: [{ count: 1 }, { count: 6 }] });
});
