import { expect, it } from 'vitest';
import { drawArm } from '../../src/dispatch/holdout.js';
import { Ledger } from '../../src/ledger/ledger.js';
import { useClaudeCode } from '../support/agents.js';
import {
  agentCall,
  converse,
  installedProject,
  itemsGiven,
  renameContract,
  renaming,
  reportOn,
  withOldName,
} from '../support/claude-project.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';

const ALLOW = 'checks: { allow: ["grep *"] }';
const familyOf = (model) => /haiku|sonnet|opus/.exec(model)[0];

it('draws the share asked for, and differently each time', () => {
  const ledger = new Ledger(scratch().state);
  const draws = () => Array.from({ length: 5000 }, () => drawArm(ledger, 0.2) === 'holdout');
  const [first, second] = [draws(), draws()];
  // Each margin is eight standard deviations or more.
  expect(first.filter(Boolean).length / 5000).toBeCloseTo(0.2, 1);
  expect(first.filter((held, index) => held && second[index]).length / 5000).toBeCloseTo(0.04, 1);
});

it('leaves a held-out subagent on its model, to face the same check', async () => {
  const box = await installedProject({ files: withOldName(['src/a.js']), policy: `holdout: 1\n${ALLOW}` });
  const heard = [];
  const { workers } = await converse(box, {
    controller(request) {
      heard.push(request.latest);
      return inTurn({ tools: [agentCall(renameContract())] }, 'Done.')(request);
    },
    worker: inTurn(reportOn(['src/a.js']), renaming(['src/a.js']), reportOn(['src/a.js'])),
  });
  expect(workers.map(({ model }) => familyOf(model))).toEqual(['opus', 'opus', 'opus']);
  expect(heard.join()).toContain('END OF REPORT');
  expect([...heard, ...workers.map(({ prompt }) => prompt)].join()).not.toMatch(/holdout|held.out/i);
  expect(await box.log()).toMatchObject([
    {
      arm: 'holdout',
      verdict: 'accepted',
      attempts: [{ verdict: 'refuted' }, { reason: 'send-back', verdict: 'accepted' }],
    },
  ]);
  expect((await box.waybill(['savings', '--json'])).json().rules).toMatchObject([
    {
      rule: 'checked-goes-cheapest',
      routed: { dispatches: 0 },
      holdout: { accepted: { count: 1 }, falseDone: { count: 1 } },
    },
  ]);
});

it('keeps a routed subagent in its arm through an escalation, and charges it every attempt and the turn that escalated', async () => {
  const box = await installedProject({ files: withOldName(['src/a.js']), policy: `holdout: 0.000000001\n${ALLOW}` });
  await converse(box, {
    controller({ turn, latest }) {
      const offered = /```waybill\ncontinue: \w+\n```/.exec(latest)?.[0];
      // At Opus's $20 a million, the turns cost $1, $2 and $3.
      const usage = { input: 0, output: 50_000 * (turn + 1) };
      return {
        usage,
        ...(turn > 0 && !offered ? { text: 'Done.' } : { tools: [agentCall(offered ?? renameContract())] }),
      };
    },
    worker: (request) =>
      request.model.includes('haiku') || request.turn > 0 ? reportOn(['src/a.js']) : renaming(['src/a.js']),
  });
  const [dispatch, ...others] = await box.log();
  expect([dispatch, others]).toMatchObject([{ arm: 'routed', attempts: { length: 3 } }, []]);
  expect((await box.waybill(['savings', '--json'])).json().rules).toMatchObject([
    {
      routed: {
        dispatches: 1,
        escalationTurnsUsd: expect.closeTo(2, 9),
        costPerAcceptedUsd: expect.closeTo(dispatch.costUsd + 2, 9),
        redone: { count: 0, of: 1 },
      },
      rungs: [
        { rung: 'haiku', passed: { count: 0, of: 1 } },
        { rung: 'sonnet', passed: { count: 1, of: 1 } },
      ],
    },
  ]);
});

it('finds a controller that overwrites accepted work in a real conversation', async () => {
  const box = await installedProject({ files: withOldName(['src/a.js']), policy: `holdout: 0.000000001\n${ALLOW}` });
  const file_path = `${box.project}/src/a.js`;
  const [read, write] = [
    { tools: [{ name: 'Read', input: { file_path } }] },
    (content) => ({ tools: [{ name: 'Write', input: { file_path, content } }] }),
  ];
  await converse(box, {
    controller: inTurn({ tools: [agentCall(renameContract())] }, read, write('export let newName = 2;\n'), 'Done.'),
    worker: inTurn(read, write('export const newName = 1;\n'), reportOn(['src/a.js'])),
  });
  const [{ id, costUsd }] = await box.log();
  const { rules, redos } = (await box.waybill(['savings', '--json'])).json();
  expect(redos.latest).toMatchObject([{ dispatchId: id, kind: 'overwrite', quotes: ['export const newName = 1;'] }]);
  expect(rules[0].routed.costUsd).toBeGreaterThan(costUsd);
});

it.each([
  [1, 'holdout', 'opus'],
  [0.000000001, 'routed', 'haiku'],
])('with a holdout of %s, `run` is in the %s arm, and is checked and sent back on %s', async (share, arm, family) => {
  const files = { ...withOldName(['src/a.js']), 'rename.yaml': renameContract().split('\n').slice(1, -1).join('\n') };
  const box = await installedProject({ files, policy: `holdout: ${share.toFixed(9)}` });
  const api = await scriptedApi((request) => {
    const items = itemsGiven(request.prompt);
    const edit = { name: 'Edit', input: { file_path: items[0], old_string: 'oldName', new_string: 'newName' } };
    return inTurn(
      reportOn(items),
      { tools: [{ name: 'Read', input: { file_path: items[0] } }] },
      { tools: [edit] },
      reportOn(items),
    )(request);
  });
  useClaudeCode(box, api);
  expect((await box.waybill(['run', 'rename.yaml', '--json'])).json()).toMatchObject({
    arm,
    attempts: [{ verdict: 'refuted' }, { reason: 'send-back', verdict: 'accepted' }],
  });
  expect([...new Set(api.requests.map(({ model }) => familyOf(model)))]).toEqual([family]);
  const [rule] = (await box.waybill(['savings', '--json'])).json().rules;
  expect(rule).toMatchObject({ source: 'run', [arm]: { accepted: { count: 1, of: 1 } } });
});
