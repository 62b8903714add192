import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Ledger } from '../../src/ledger/ledger.js';
import { tunings } from '../../src/ledger/tunings.js';
import {
  agentCall,
  bash,
  converse,
  installedProject,
  itemsGiven,
  renameContract,
  renaming,
  reportOn,
  withOldName,
} from '../support/claude-project.js';

const NEVER_HELD = 1e-12;

async function tuned(holdout, windowTokens = 250_000) {
  const files = { '.claude/settings.json': JSON.stringify({ autoCompactWindow: windowTokens }) };
  const box = await installedProject({ files, policy: `holdout: ${holdout}\ninspect: off` });
  const ledger = new Ledger(box.state);
  const change = {
    lever: 'window',
    host: 'claude-code',
    summary: '',
    file: join(box.project, '.claude/settings.json'),
  };
  tunings.insert(ledger, { ...change, appliedAt: 1, project: box.project, windowTokens, formerTokens: 400_000 });
  ledger.close();
  return box;
}

/** An agent whose context has each of these sizes in turn, in thousands. `wire` gets them, and each request for a summary. */
function growing(wire, steps) {
  const left = [...steps];
  return ({ latest }) => {
    if (/summary of the conversation/.test(latest)) {
      wire.push('summary');
      return '<summary>Work went on.</summary>';
    }
    const step = left.shift();
    wire.push(step ?? 'done');
    if (step === 'refused') return { status: 400, message: 'prompt is too long: 300001 tokens > 300000 maximum' };
    if (step === undefined) return 'Done.';
    const usage = { input: 1000, cacheRead: step * 1000 - 1000 };
    return left.length > 0 || step < 100 ? { ...bash('true'), usage } : { text: 'Done.', usage };
  };
}

async function talk(box, steps, options) {
  const wire = [];
  const { result } = await converse(box, { controller: growing(wire, steps), ...options });
  expect(JSON.parse(result.stdout)).toMatchObject({ is_error: false, result: 'Done.' });
  return wire.join(' ');
}

const windowsOf = async (box) => (await box.waybill(['savings', '--json'])).json().windows;

it('compacts a routed conversation at the window, and charges it the compaction', async () => {
  const box = await tuned(NEVER_HELD);
  expect(await talk(box, [150, 220, 40])).toBe('150 220 summary 40 done');
  const [{ routed, holdout }] = await windowsOf(box);
  expect(routed).toMatchObject({ conversations: 1, unpriced: 0, requestsPerConversation: 2 });
  expect(routed.compactionsUsd).toBeGreaterThan(0.04);
  expect(holdout.conversations).toBe(0);
});

it('compacts a held-out one at the former window, each time', async () => {
  const box = await tuned(1);
  expect(await talk(box, [220, 360, 370, 40, 230, 60])).toBe('220 360 370 summary 40 230 60 done');
  expect(await windowsOf(box)).toMatchObject([{ holdout: { conversations: 1, requestsPerConversation: 6 } }]);
});

it('holds its workers out with it, from a window that only a large model can pass', async () => {
  const box = await tuned(1, 200_000);
  const wire = [];
  const controller = ({ turn }) => (turn === 0 ? { tools: [agentCall('Work on.')] } : 'Done.');
  await converse(box, { controller, worker: growing(wire, [170, 190, 370, 40]) });
  expect(wire.join(' ')).toBe('170 190 370 summary 40 done');
});

it('lets a held-out one be compacted when the API refuses it, or its model changes', async () => {
  const box = await tuned(1);
  expect(await talk(box, [220, 290, 'refused', 40, 240])).toBe('220 290 refused summary 40 240');
  expect(await talk(box, [], { args: ['--continue', '--model', 'claude-haiku-4-5'] })).toBe('summary done');
});

it.each([
  ['a model that takes 200k', { args: ['--model', 'claude-haiku-4-5'] }],
  ["a limit of the user's own", { env: { CLAUDE_CODE_DISABLE_1M_CONTEXT: '1' } }],
])('draws no arm under %s', async (_, options) => {
  const box = await tuned(1, 200_000);
  expect(await talk(box, [190, 40], options)).toBe('190 summary 40 done');
  expect(await windowsOf(box)).toEqual([]);
});

it('restores the dispatches that a summary dropped, with their verdicts and what to do next', async () => {
  const box = await installedProject({ files: withOldName(['src/a.js', 'src/b.js']) });
  const replies = [
    { tools: [agentCall(renameContract('src/a.js'), { description: 'honest' })] },
    { tools: [agentCall(renameContract('src/b.js'), { description: 'careless' })] },
    { ...bash('true'), usage: { input: 1000, cacheRead: 380_000 } },
    '<summary>Both renames went well.</summary>',
  ];
  const { told } = await converse(box, {
    controller: () => replies.shift() ?? 'Done.',
    worker: ({ prompt, turn }) => {
      const items = itemsGiven(prompt);
      return turn === 0 && items.includes('src/a.js') ? renaming(items) : reportOn(items);
    },
  });
  const [honest, careless] = await box.log();
  expect(told).toContain('Both renames went well.');
  expect(told).toContain(`- ${honest.id} (honest) is accepted`);
  expect(told).toMatch(new RegExp(`- ${careless.id} \\(careless\\) is refuted: .*continue: ${careless.id}`));
});
