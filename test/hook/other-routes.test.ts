import { expect, it } from 'vitest';
import {
  agentCall,
  converse,
  installedProject,
  renameContract,
  renaming,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { inTurn } from '../support/scripted-api.js';

const FILES = sourceFiles(2);
const ALLOW = 'checks: { allow: ["grep *"] }';
const wake = ({ text }) => ({
  tools: [
    { name: 'SendMessage', input: { to: /agentId: (\w+)/.exec(text)[1], summary: 'Try again', message: 'Try again.' } },
  ],
});

it('judges a woken worker again, as a resume of the same dispatch', async () => {
  const box = await installedProject({ files: withOldName(FILES) });
  const { told } = await converse(box, {
    controller: inTurn({ tools: [agentCall(renameContract())] }, wake, 'Done.'),
    worker: inTurn(reportOn(FILES), reportOn(FILES), renaming(FILES), reportOn(FILES)),
  });
  const attempts = [
    { reason: 'first' },
    { reason: 'send-back', verdict: 'refuted' },
    { reason: 'resume', verdict: 'accepted' },
  ];
  expect(await box.log()).toMatchObject([{ verdict: 'accepted', attempts }]);
  expect(told).toContain('is accepted');
});

it("counts every resume against the dispatch's budget, cache reads included", async () => {
  const box = await installedProject({ policy: 'limits: { dispatchUsd: 0.3 }' });
  const { workers, told } = await converse(box, {
    controller: (request) => {
      if (request.turn === 0) return { tools: [agentCall('Look around.')] };
      return request.turn === 1 || request.latest.includes('<task-notification>') ? wake(request) : 'Waiting.';
    },
    // $0.20 a turn on Opus, a tenth of it for cache reads.
    worker: () => ({ text: 'Nothing.', usage: { cacheRead: 100_000, output: 9000 } }),
  });
  expect(workers).toHaveLength(2);
  expect(told).toContain('limits.dispatchUsd');
  expect(await box.log()).toMatchObject([{ attempts: [{ reason: 'first' }, { reason: 'resume' }] }]);
});

it('gates nested workers, and caps their depth', async () => {
  const box = await installedProject({ policy: 'limits: { depth: 2 }' });
  const nest = (level) => inTurn({ tools: [agentCall(`Level ${level}.`, { description: `level ${level}` })] }, 'Done.');
  const { workers } = await converse(box, {
    controller: nest(1),
    worker: (request) => nest(Number(/Level (\d)/.exec(request.prompt)[1]) + 1)(request),
  });
  expect(new Set(workers.map(({ agentId }) => agentId)).size).toBe(2);
  expect((await box.log()).map(({ description, verdict, rule }) => [description, verdict, rule])).toEqual([
    ['level 1', 'unverified', null],
    ['level 2', 'unverified', null],
    ['level 3', 'denied', 'limits.depth'],
  ]);
});

it.each([
  [
    'a workflow',
    {
      name: 'Workflow',
      input: { script: "export const meta = {name:'w',description:'d'}\nreturn await agent('Work.',{model:'sonnet'})" },
    },
  ],
  ['a forked skill', { name: 'Skill', input: { skill: 'forked' } }],
])('records the worker of %s as ungated spend, once', async (_name, call) => {
  const skill = '---\nname: forked\ndescription: Forks.\ncontext: fork\nmodel: sonnet\n---\nWork.\n';
  const box = await installedProject({ files: { '.claude/skills/forked/SKILL.md': skill } });
  await converse(box, {
    controller: inTurn({ tools: [call] }, 'Done.'),
    worker: () => 'Worked.',
    args: ['--allowedTools', 'Workflow', 'Skill'],
  });
  await box.waybill(['report', '--json']);
  expect(await box.log()).toMatchObject([
    { gated: false, rule: null, model: { ran: expect.stringContaining('sonnet') }, costUsd: expect.closeTo(0.0004, 8) },
  ]);
});

it('announces no move that a setting would override, and prices what ran', async () => {
  const box = await installedProject({ files: withOldName(FILES), policy: ALLOW });
  const { told } = await converse(box, {
    controller: inTurn({ tools: [agentCall(renameContract())] }, 'Done.'),
    worker: inTurn(renaming(FILES), reportOn(FILES)),
    env: { CLAUDE_CODE_SUBAGENT_MODEL: 'opus', CLAUDE_CODE_SUBAGENT_MODEL_FORCE: '1' },
  });
  expect(told).toContain('haiku is overridden by CLAUDE_CODE_SUBAGENT_MODEL_FORCE');
  expect(told).not.toContain('runs on haiku');
  expect(await box.log()).toMatchObject([
    { model: { chosen: 'opus', ran: expect.stringContaining('opus') }, costUsd: expect.closeTo(0.0016, 8) },
  ]);
});

it('names false citations to the controller, and carries a long prompt whole', async () => {
  const box = await installedProject({ files: withOldName(FILES) });
  const prompt = `${'Context. '.repeat(50_000)}Find the parser.`;
  const { told, workers } = await converse(box, {
    controller: inTurn({ tools: [agentCall(prompt, { subagent_type: 'Explore' })] }, 'Done.'),
    worker: () => 'It is at `src/parser.js:40`, and is called from `src/f01.js:90`.',
  });
  expect(workers).toMatchObject([
    { model: expect.stringContaining('sonnet'), prompt: expect.stringContaining(prompt) },
  ]);
  expect(told).toMatch(/is refuted[\s\S]*src\/parser\.js:40[\s\S]*src\/f01\.js:90/);
  expect(await box.log()).toMatchObject([{ verdict: 'refuted', next: 'none' }]);
});
