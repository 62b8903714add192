import { join } from 'node:path';
import { expect, it } from 'vitest';
import { useClaudeCode } from '../support/agents.js';
import { agentCall, renameContract, sourceFiles, withOldName } from '../support/claude-project.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';

it('observes in each kind of worktree that Claude Code starts in, after one init in any of them', async () => {
  const box = scratch({ files: withOldName(sourceFiles(1)), git: true });
  const added = join(box.root, 'added');
  box.git('worktree', 'add', '--quiet', added);
  await box.waybill(['init', '--mode', 'observe'], { cwd: added });
  const controller = inTurn({ tools: [agentCall(renameContract())] }, 'Finished.');
  const api = await scriptedApi((request) => (request.agentId ? 'Done.' : controller(request)));
  const claude = useClaudeCode(box, api);
  expect(await claude('Go.', ['--model', 'opus', '--worktree', 'topic'])).toMatchObject({ code: 0 });
  expect(await claude('Go.', ['--model', 'opus'], { cwd: added })).toMatchObject({ code: 0 });

  expect(api.requests.filter(({ agentId }) => agentId).map(({ model }) => model)).toEqual(
    Array(2).fill(expect.stringContaining('opus')),
  );
  // The rule shows that `checks.allow` was in force too.
  expect((await box.waybill(['log', '--json'])).json().map(({ rule }) => rule)).toEqual(
    Array(2).fill('checked-goes-cheapest'),
  );
});
