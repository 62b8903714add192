import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import {
  agentCall,
  bash,
  block,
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

const FILES = sourceFiles(2);
const agentFile = (name, model) => ({
  [`.claude/agents/${name}.md`]: `---\nname: ${name}\ndescription: Works.\nmodel: ${model}\n---\nWork.\n`,
});
const familyOf = ({ model }) => /haiku|sonnet|opus/.exec(model)[0];
/** The model of each worker, in the order that they started. */
const modelsOf = (workers) => [...new Map(workers.map((request) => [request.agentId, familyOf(request)])).values()];
const honest = (request) => inTurn(renaming(itemsGiven(request.prompt)), reportOn(itemsGiven(request.prompt)))(request);
const oneByOne = (...calls) => inTurn(...calls.map((call) => ({ tools: [call] })), 'Done.');

/** Makes each call that a verdict offers, and otherwise the next of its own. */
function following(...calls) {
  return ({ latest, turn }) => {
    const offered = /```waybill\ncontinue: \w+\n```/.exec(latest)?.[0];
    const call = offered && turn < 3 ? agentCall(offered) : calls.shift();
    return call ? { tools: [call] } : 'Done.';
  };
}

describe("a rung that can't take the work", () => {
  const PARTS = withOldName([...FILES, ...sourceFiles(1, 'lib')]);

  it.each([
    { reply: { status: 404 }, why: 'no such model', later: ['sonnet'] },
    { reply: { status: 400, message: 'This model is not enabled' }, why: 'not enabled', later: ['sonnet'] },
    {
      reply: { status: 400, message: 'prompt is too long: 250000 tokens > 200000 maximum' },
      why: 'too long',
      later: ['haiku'],
    },
  ])('is passed over and named when the server says "$why"', async ({ reply, why, later }) => {
    const box = await installedProject({ files: PARTS });
    const { workers, told } = await converse(box, {
      controller: following(agentCall(renameContract()), agentCall(renameContract('lib/*.js'))),
      worker: (request) =>
        familyOf(request) === 'haiku' && itemsGiven(request.prompt).length > 1 ? reply : honest(request),
    });
    expect(modelsOf(workers)).toEqual(['haiku', 'sonnet', ...later]);
    expect(told).toMatch(new RegExp(`is blocked: .*${why}[\\s\\S]*haiku is passed over`));
    expect(await box.log()).toMatchObject([{ verdict: 'accepted' }, { verdict: 'accepted' }]);
    const { findings } = (await box.waybill(['doctor', '--json'])).json();
    expect(findings.filter(({ check }) => check === 'rung').map(({ message }) => message)).toEqual(
      later[0] === 'haiku' ? [] : [expect.stringMatching(new RegExp(`^haiku .*${why}`))],
    );
  });

  it.each([{ status: 429 }, { status: 400, message: 'Your credit balance is too low' }])(
    'is not one that answers %j',
    async (reply) => {
      const box = await installedProject({ files: PARTS });
      const { workers } = await converse(box, {
        controller: following(agentCall(renameContract())),
        worker: () => reply,
      });
      expect(modelsOf(workers)).toEqual(['haiku', 'haiku', 'haiku']);
    },
  );
});

describe('atMost never raises', () => {
  const policy = 'rules: [{ id: cap, atMost: sonnet }]';
  const definition = JSON.stringify({
    Explore: { description: 'Looks.', prompt: 'Look.', model: 'haiku' },
    cheap: { description: 'Works.', prompt: 'Work.', model: 'haiku' },
  });
  const calls = (...roles) => oneByOne(...roles.map((subagent_type) => agentCall('Look.', { subagent_type })));

  it('an agent from --agents', async () => {
    const box = await installedProject({ policy });
    const { workers } = await converse(box, {
      controller: calls('cheap', 'Explore', 'Plan'),
      worker: () => 'Seen.',
      args: ['--agents', definition],
    });
    expect(modelsOf(workers)).toEqual(['haiku', process.platform === 'linux' ? 'haiku' : 'sonnet', 'sonnet']);
  });

  it("an agent from the root's folder, or one whose file can't be found", async () => {
    const plugin = {
      '../more/.claude-plugin/plugin.json': '{"name":"more"}',
      '../more/agents/hidden.md': Object.values(agentFile('hidden', 'haiku'))[0],
    };
    const box = await installedProject({
      policy,
      init: [],
      files: { ...agentFile('cheap', 'haiku'), ...plugin, 'app/a.txt': '' },
    });
    const { workers, told } = await converse(box, {
      controller: calls('cheap', 'more:hidden', 'Plan'),
      worker: () => 'Seen.',
      cwd: join(box.project, 'app'),
      args: ['--plugin-dir', join(box.root, 'more')],
    });
    expect(modelsOf(workers)).toEqual(['haiku', 'haiku', 'sonnet']);
    expect(told.match(/runs on sonnet/g)).toHaveLength(1);
    expect((await box.log()).map(({ model }) => model.asked)).toEqual(['haiku', null, expect.stringContaining('opus')]);
  });
});

describe('under a Sonnet controller', () => {
  const files = { ...withOldName(FILES), ...agentFile('expert', 'opus') };
  const args = ['--model', 'sonnet'];

  it.each([
    ['default', ['sonnet', 'opus']],
    ['strict', ['opus', 'sonnet']],
  ])('the %s preset runs judgment, and a contract for an agent that pins Opus, on %j', async (preset, models) => {
    const box = await installedProject({ files, init: ['--preset', preset] });
    const controller = oneByOne(
      agentCall(block('judgment: API design: naming')),
      agentCall(renameContract(), { subagent_type: 'expert' }),
    );
    const worker = (request) => (itemsGiven(request.prompt).length > 0 ? honest(request) : 'Considered.');
    expect(modelsOf((await converse(box, { controller, worker, args })).workers)).toEqual(models);
  });

  it('an escalation stops at Sonnet, and waits for a person', async () => {
    const box = await installedProject({ files });
    const { workers, told } = await converse(box, {
      controller: following(agentCall(renameContract())),
      worker: () => reportOn(FILES),
      args,
    });
    expect(modelsOf(workers)).toEqual(['haiku', 'sonnet']);
    expect(told).toContain("It waits for a person: opus is above the controller's model.");
  });
});

describe('a model that the host denies', () => {
  const denial = JSON.stringify({ permissions: { deny: ['Agent(model:hai*)'] } });

  it.each([
    ['in its settings', { '.claude/settings.json': denial }, []],
    ...(process.platform === 'linux' ? [['on its command line', {}, ['--disallowedTools', 'Agent(model:haiku)']]] : []),
  ])('%s is never rewritten into', async (_where, files, args) => {
    const box = await installedProject({ files: { ...withOldName(FILES), ...files } });
    const { workers, told } = await converse(box, {
      controller: oneByOne(agentCall(renameContract())),
      worker: honest,
      args,
    });
    expect(modelsOf(workers)).toEqual(['sonnet']);
    expect(told).toMatch(/runs on sonnet.*haiku is denied by the host's rule Agent\(model:hai/);
  });

  it('by a rule that no hook can read is passed over from the next call on, and the first is closed', async () => {
    const box = await installedProject({ files: { ...withOldName(FILES), '../late.json': denial } });
    const call = { tools: [agentCall(renameContract())], delayMs: 1000 };
    const controller = (request) => {
      box.write({ '../late.json': '{}' });
      return inTurn(call, call, 'Done.')(request);
    };
    const { workers } = await converse(box, {
      controller,
      worker: honest,
      args: ['--settings', join(box.root, 'late.json')],
    });
    expect(modelsOf(workers)).toEqual(['sonnet']);
    expect(await box.log()).toMatchObject([
      { verdict: 'abandoned', why: expect.stringContaining('has been denied') },
      { verdict: 'accepted' },
    ]);
  });
});

describe("a worker in the host's worktree", () => {
  const isolated = (prompt) => oneByOne(agentCall(prompt, { isolation: 'worktree' }));

  it('on a base that lacks commits of the branch is reported so', async () => {
    const box = await installedProject({ files: withOldName(FILES) });
    box.git('clone', '--quiet', '--bare', '.', '../origin.git');
    box.git('remote', 'add', 'origin', '../origin.git');
    box.git('fetch', '--quiet', 'origin');
    box.git('remote', 'set-head', 'origin', 'main');
    box.git('switch', '--quiet', '--create', 'topic');
    for (const message of 'abc') box.git('commit', '--quiet', '--allow-empty', '--message', message);
    const { told } = await converse(box, { controller: isolated(renameContract()), worker: honest });
    expect(told).toMatch(/is accepted[\s\S]*base lacks 3 commits of your branch/);
    expect(told).not.toContain('main checkout');
  });

  it.each([renameContract(), 'Rename it.'])(
    'that writes into the main checkout is reported so (%#)',
    async (prompt) => {
      const box = await installedProject({ files: { ...withOldName(FILES), 'mine.md': '' } });
      box.write({ 'mine.md': 'My own edit.' });
      const stray = bash(`cat '${box.project}/mine.md'; sed -i s/oldName/newName/ '${box.project}/${FILES[0]}'`);
      const { told } = await converse(box, { controller: isolated(prompt), worker: inTurn(stray, reportOn(FILES)) });
      expect(box.read(FILES[0])).toContain('newName');
      expect(told).toContain('the worker left its worktree, and changed src/f01.js in the main checkout');
      expect(told).not.toContain('base lacks');
    },
  );
});
