import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useClaudeCode, useCodex, useGemini } from '../support/agents.js';
import { inTurn } from '../support/scripted-api.js';
import { AGENT_KINDS, KINDS, workerOf } from './kinds.js';

const json = JSON.stringify;

/** For each host: the user's own set-up, customised all over, and a second account that is logged in. */
const SET_UPS = {
  'claude-code': {
    use: useClaudeCode,
    key: 'ANTHROPIC_API_KEY',
    customise: ({ home }, hooks, server) => ({
      [join(home, '.claude/settings.json')]: json({ hooks: hooks('user-hook') }),
      '.claude/settings.json': json({ hooks: hooks('project-hook'), enableAllProjectMcpServers: true }),
      '.mcp.json': json({ mcpServers: { project: server('project-server') } }),
      'CLAUDE.md': 'PROJECT NOTES',
    }),
    login: { 'settings.json': json({ apiKeyHelper: 'echo account-key' }) },
  },
  codex: {
    use: useCodex,
    key: 'SCRIPTED_KEY',
    customise({ home, project, read }, hooks, server) {
      const toml = (name) => `[mcp_servers.${name}]\ncommand = "touch"\nargs = ${json(server(name).args)}\n`;
      const config = join(home, '.codex/config.toml');
      return {
        [config]: `${read(config)}[projects.${json(project)}]\ntrust_level = "trusted"\n${toml('user-server')}`,
        [join(home, '.codex/hooks.json')]: json({ hooks: hooks('user-hook') }),
        '.codex/config.toml': toml('project-server'),
        'AGENTS.md': 'PROJECT NOTES',
      };
    },
    flags: ['--dangerously-bypass-hook-trust'],
    login: { 'auth.json': json({ OPENAI_API_KEY: 'account-key' }) },
  },
  gemini: {
    use: useGemini,
    key: 'GEMINI_API_KEY',
    customise({ home, project, read }, hooks, server) {
      const settings = join(home, '.gemini/settings.json');
      return {
        [settings]: json({ ...JSON.parse(read(settings)), hooks: hooks('user-hook') }),
        [join(home, '.gemini/trustedFolders.json')]: json({ [project]: 'TRUST_FOLDER' }),
        '.gemini/settings.json': json({
          hooksConfig: { enabled: true },
          hooks: hooks('project-hook'),
          mcpServers: { project: server('project-server') },
        }),
      };
    },
    login: {
      '.gemini/.env': 'GEMINI_API_KEY=account-key\n',
      '.gemini/settings.json': json({ security: { auth: { selectedType: 'gemini-api-key' } } }),
    },
  },
};

describe.each(AGENT_KINDS)('a %s worker is isolated', (name) => {
  const setUp = SET_UPS[name];

  it("loads none of the hooks, servers and notes that the user's own session does, and starts smaller", async () => {
    const { run, box, api } = await workerOf(name, () => 'Done.');
    const session = setUp.use(box, api);
    const marks = join(box.root, 'marks');
    mkdirSync(marks);
    const hooks = (mark) => ({
      SessionStart: [{ hooks: [{ type: 'command', command: `touch ${join(marks, mark)}` }] }],
    });
    const settings = setUp.customise(box, hooks, (mark) => ({ command: 'touch', args: [join(marks, mark)] }));
    box.write(settings);

    const result = await run({ access: 'edit' }, { baseUrl: undefined, env: [setUp.key] });
    expect(result).toMatchObject({ ending: { kind: 'whole' }, place: { baseUrl: expect.stringContaining(api.url) } });
    expect(readdirSync(marks)).toEqual([]);
    expect(Object.keys(settings).map(box.read)).toEqual(Object.values(settings));

    await session('Do the task.', setUp.flags);
    expect(readdirSync(marks)).toEqual(expect.arrayContaining(['user-hook', 'project-server']));
    const [worker, own] = api.requests;
    // Gemini CLI has no way to leave GEMINI.md out.
    if (name !== 'gemini')
      expect([worker, own].map(({ text }) => text.includes('PROJECT NOTES'))).toEqual([false, true]);
    expect(worker.bytes).toBeLessThan(own.bytes / 2);
  });

  it("uses its own account, and neither it nor its commands see the parent's keys", async () => {
    const { run, box, api } = await workerOf(name, inTurn({ tools: [KINDS[name].shell('sh env.sh')] }, 'Done.'), {
      'env.sh': 'env',
    });
    const account = join(box.home, 'batch');
    for (const [path, text] of Object.entries(setUp.login)) box.write({ [join(account, path)]: text });
    for (const vendor of ['ANTHROPIC', 'OPENAI', 'CODEX', 'GEMINI']) box.env[`${vendor}_API_KEY`] = 'parent-secret';
    box.write({ '../.gemini/.env': 'GEMINI_API_KEY=parent-secret\n' });
    Object.assign(box.env, { DATABASE: 'parent-secret', REGION: 'listed-value' });

    const result = await run({ access: 'edit', commands: ['sh env.sh'] }, { account: '~/batch', env: ['REGION'] });
    expect(result).toMatchObject({ ending: { kind: 'whole' }, place: { account } });
    expect(api.requests.map(({ key }) => key)).toEqual(['account-key', 'account-key']);
    expect(api.requests[1].latest).toContain('REGION=listed-value');
    expect(json(api.requests)).not.toContain('parent-secret');
  });

  it("never sends the user's own login to a baseUrl", async () => {
    const { run, box, api } = await workerOf(name, () => 'Done.');
    const own = { 'claude-code': box.env.CLAUDE_CONFIG_DIR, codex: box.env.CODEX_HOME, gemini: box.home }[name];
    for (const [path, text] of Object.entries(setUp.login)) box.write({ [join(own, path)]: text });
    expect((await run({}, { env: [] })).ending.kind).toBe('whole');
    expect(json(api.requests)).not.toContain('account-key');
  });
});

it('names an account folder that does not exist, and does not create it', async () => {
  const { run, box } = await workerOf('claude-code', () => 'unused');
  expect((await run({}, { account: '~/typo' })).ending).toEqual({
    kind: 'blocked',
    why: expect.stringContaining(`does not exist: ${join(box.home, 'typo')}`),
  });
  expect(existsSync(join(box.home, 'typo'))).toBe(false);
});

it('is blocked, with no request made, when its account is logged out', async () => {
  const { run, box, api } = await workerOf('claude-code', () => 'unused');
  mkdirSync(join(box.home, 'batch'));
  const { ending } = await run({}, { account: '~/batch', env: [] });
  expect(ending).toEqual({ kind: 'blocked', why: expect.stringContaining('Not logged in') });
  expect(api.requests).toEqual([]);
});
