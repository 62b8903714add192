import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { itemsGiven, renameContract, renaming, reportOn, sourceFiles, withOldName } from '../support/claude-project.js';
import { inTurn } from '../support/scripted-api.js';
import { once, withBoth, workflow } from './support.js';

/** By itself the host runs as few at once as the machine has cores. */
const MANY_AT_ONCE = { CLAUDE_CODE_WORKFLOW_MAX_CONCURRENT_AGENTS: '6' };

it('reroutes a workflow of 30 agents, and holds it to `parallel`', async () => {
  const box = await withBoth({
    policy: "limits: { parallel: 3 }\nrules: [{ id: cheap, when: 'true', atMost: haiku }]",
  });
  const script =
    "return await Promise.all([...Array(30).keys()].map((n) => agent('Look at ' + n, { label: 'look ' + n })))";
  let [atOnce, most, served] = [0, 0, 0];
  const { workers, told } = await box.talk({
    controller: once(workflow(script)),
    env: MANY_AT_ONCE,
    async worker({ prompt }) {
      most = Math.max(most, ++atOnce);
      // The first stay until the limit is reached, and long enough for one more to come if it could.
      if (++served <= 3) {
        while (most < 3) await sleep(50);
        await sleep(1500);
      }
      atOnce--;
      return `Seen ${/Look at (\d+)/.exec(prompt)[1]}.`;
    },
  });
  expect(workers.map(({ model }) => model)).toEqual(Array(30).fill(expect.stringContaining('haiku')));
  expect(most).toBe(3);
  expect(told.match(/Seen \d+/g)).toHaveLength(30);
  await box.waybill(['report', '--json']);
  const log = await box.log();
  expect(new Set(log.map(({ description }) => description)).size).toBe(30);
  const model = { asked: expect.stringContaining('opus'), ran: expect.stringContaining('haiku') };
  expect(log).toMatchObject(
    Array(30).fill({ gated: true, rule: 'cheap', model, tokens: { input: 100 }, attempts: [{}] }),
  );
});

it("checks, denies and frees the slots of a workflow's agents, however they end", async () => {
  const rules = `
  - { id: secret, when: 'dispatch.description == "denied"', deny: Not that. }
  - { id: unsure, when: 'dispatch.description == "asked"', ask: Really? }
  - { id: cheap, when: 'true', atMost: haiku }`;
  const box = await withBoth({ files: withOldName(sourceFiles(2)), policy: `limits: { parallel: 1 }\nrules:${rules}` });
  const script = `const run = (label, prompt, more) => agent(prompt, { label, ...more }).catch((error) => error.message)
return [
  await run('denied', 'No.'), await run('asked', 'No.'), await run('failing', 'Fail.'),
  await run('schema', 'Answer.', { schema: { type: 'object', properties: { found: { type: 'string' } } } }),
  await run('contract', ${JSON.stringify(renameContract())}),
]`;
  const { controller, told } = await box.talk({
    controller: once(workflow(script)),
    worker(request) {
      if (/^\s*Fail\.$/m.test(request.prompt)) return { status: 429 };
      if (request.tools.includes('StructuredOutput'))
        return { tools: [{ name: 'StructuredOutput', input: { found: 'it' } }] };
      // The host indents a script's prompt.
      const items = itemsGiven(request.prompt.replace(/^ +/gm, ''));
      return inTurn(reportOn(items), renaming(items), reportOn(items))(request);
    },
  });
  expect(
    (await box.log()).map(({ description, verdict, attempts }) => [description, verdict, attempts.length]),
  ).toEqual([
    ['denied', 'denied', 0],
    ['asked', 'abandoned', 1],
    ['failing', 'blocked', 1],
    ['schema', 'unverified', 1],
    ['contract', 'accepted', 2],
  ]);
  expect(told).toMatch(/rule secret\): Not that[\s\S]*nobody approved it/);
  expect([...told.matchAll(/dispatch \w+ \((\w+)\) is (\w+)/g)].map(([, ...found]) => found.join(' '))).toEqual([
    'failing blocked',
    'contract accepted',
  ]);
  expect(controller).toHaveLength(3);
});

it('moves no agent whose model a variable of the host decides', async () => {
  const box = await withBoth();
  const { told } = await box.talk({
    controller: once(workflow("return await agent('Look.', { agentType: 'Explore' })")),
    worker: () => 'Seen.',
    env: { CLAUDE_CODE_WORKFLOW_SUBAGENT_MODEL: 'haiku' },
  });
  expect(await box.log()).toMatchObject([{ model: { asked: 'haiku', chosen: 'haiku' } }]);
  expect(told).not.toContain('the gate chose');
});
