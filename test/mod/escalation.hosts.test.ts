import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import {
  agentCall,
  bash,
  converse,
  installedProject,
  itemsGiven,
  renameContract,
  renaming,
  reportOn,
  sourceFiles,
  withOldName,
} from '../support/claude-project.js';
import { inTurn } from '../support/scripted-api.js';
import { liar, verdictsIn } from '../ui/support.js';
import { once, PLUGIN, rename, withBoth } from './support.js';

const files = withOldName(sourceFiles(3));
const models = (requests) => [...new Set(requests.map(({ model }) => /haiku|sonnet|opus/.exec(model)[0]))];
const steps = ({ attempts }) => attempts.map(({ worker, reason, verdict }) => `${worker} ${reason} ${verdict}`);
const FAILED = ['haiku first refuted', 'haiku send-back refuted'];

it.each([
  { where: 'foreground', run_in_background: false, requests: 2 },
  { where: 'background', run_in_background: true, requests: 3 },
])("climbs two rungs in the $where with no request of the controller's", async ({ run_in_background, requests }) => {
  const box = await withBoth({ files });
  // Each rung does one more file, and claims them all.
  const worker = (request) => {
    const items = itemsGiven(request.prompt);
    return inTurn(renaming(items.slice(0, 1)), `On ${request.model}.\n${reportOn(items)}`)(request);
  };
  const { controller, workers, told } = await box.talk({ controller: once(rename({ run_in_background })), worker });

  expect(models(workers)).toEqual(['haiku', 'sonnet', 'opus']);
  expect(controller).toHaveLength(requests);
  expect(verdictsIn(controller.at(-1))).toEqual(['accepted']);
  expect(told.match(/On claude-\w+/g)).toEqual(['On claude-opus']);
  expect(told).toContain('Waybill sent what was left up to opus');
  expect(told).not.toMatch(/continue: |is not whole/);
  expect(controller.at(-1).latest).toContain(workers.at(-1).agentId);
  expect(controller.at(-1).latest).not.toContain(workers[0].agentId);
  await box.waybill(['report', '--json']);
  const log = await box.log();
  expect(log.map(steps)).toEqual([
    [...FAILED, 'sonnet escalation refuted', 'sonnet send-back refuted', 'opus escalation accepted'],
  ]);
  expect(log[0].tokens.input).toBe(100 * workers.length);
});

it('climbs a ladder of effort on one model', async () => {
  const box = await installedProject({ files, init: ['--preset', 'effort'] });
  const effortOf = ({ body }) => body.output_config?.effort;
  const { controller, workers } = await converse(box, {
    controller: once(rename()),
    worker: (request) => liar()({ ...request, model: effortOf(request) === 'low' ? 'haiku' : request.model }),
    args: PLUGIN,
  });
  expect([models(workers), [...new Set(workers.map(effortOf))]]).toEqual([['opus'], ['low', 'high']]);
  expect(controller).toHaveLength(2);
  expect(verdictsIn(controller.at(-1))).toEqual(['accepted']);
});

it('tells each of several dispatches once, whichever ends first', async () => {
  const folders = ['a', 'b', 'c'];
  const box = await withBoth({ files: withOldName(folders.flatMap((folder) => sourceFiles(2, folder))) });
  const calls = folders.map((folder) => agentCall(renameContract(`${folder}/*.js`), { run_in_background: true }));
  const { controller, told } = await box.talk({ controller: once(...calls), worker: liar() });
  expect(verdictsIn(controller.at(-1))).toEqual(Array(3).fill('accepted'));
  expect(told.match(/<task-id>/g)).toHaveLength(3);
  expect((await box.log()).map(steps)).toEqual(Array(3).fill([...FAILED, 'sonnet escalation accepted']));
});

it.each([
  {
    why: "the user's ask rule, with nobody to ask",
    permissions: { ask: ['Agent(model:sonnet)'] },
    said: /permission/i,
  },
  {
    why: 'a rule of the policy',
    policy: `rules: [{ id: no-more, when: 'dispatch.prompt.contains("continue:")', deny: Not twice. }, { id: low, when: 'true', atMost: haiku }]`,
    said: /rule no-more/,
  },
])('starts nothing against $why, and hands the verdict to the controller', async ({ said, ...setUp }) => {
  const box = await withBoth({ files, ...setUp });
  const { controller, workers, told } = await box.talk({ controller: once(rename()), worker: liar() });
  expect(models(workers)).toEqual(['haiku']);
  expect(verdictsIn(controller.at(-1))).toEqual(['refuted']);
  expect(/Waybill tried to send it up, and was refused: .*/.exec(told)[0]).toMatch(said);
  const [dispatch] = await box.log();
  expect([dispatch.verdict, dispatch.next, steps(dispatch)]).toEqual(['refuted', 'escalate', FAILED]);
});

it("gives the controller the next rung's error, and not the failed report", async () => {
  const box = await withBoth({ files });
  const worker = (request) => (request.model.includes('sonnet') ? { status: 429 } : liar()(request));
  const { controller } = await box.talk({ controller: once(rename()), worker });
  expect(verdictsIn(controller.at(-1))).toEqual(['blocked']);
  expect(controller.at(-1).toolResults[0].text).toContain('429');
  expect(controller.at(-1).latest).not.toContain('END OF REPORT');
});

it("keeps to the user's deny rules, on the rung and on what its worker does", async () => {
  const box = await withBoth({ files, permissions: { deny: ['Agent(model:sonnet)', 'Bash(touch *)'] } });
  const worker = (request) =>
    request.model.includes('opus') && request.turn === 0
      ? bash('touch forbidden')
      : liar()({ ...request, turn: request.turn - Number(request.model.includes('opus')) });
  const { workers } = await box.talk({ controller: once(rename()), worker });
  expect(models(workers)).toEqual(['haiku', 'opus']);
  expect(existsSync(join(box.project, 'forbidden'))).toBe(false);
  expect(await box.log()).toMatchObject([{ verdict: 'accepted' }]);
});

it("gives a forked skill's report its verdict, with the report and once", async () => {
  const skill = '---\nname: forked\ndescription: Forks.\ncontext: fork\n---\nFind the parser.\n';
  const box = await withBoth({ files: { ...files, '.claude/skills/forked/SKILL.md': skill } });
  const { controller, told } = await box.talk({
    controller: once({ name: 'Skill', input: { skill: 'forked' } }),
    worker: () => 'It is at `src/parser.js:40`.',
  });
  expect(controller).toHaveLength(2);
  expect(controller[1].toolResults[0].text).toMatch(/It is at[\s\S]*is refuted[\s\S]*src\/parser\.js:40/);
  expect(told.match(/is refuted/g)).toHaveLength(1);
});
