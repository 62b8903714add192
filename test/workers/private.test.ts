import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { inTurn } from '../support/scripted-api.js';
import { AGENT_KINDS, KINDS, workerOf } from './kinds.js';

const json = JSON.stringify;
const deny = (...rules) => json({ permissions: { deny: rules } });

describe.each(Object.keys(KINDS))('the brief of a %s worker', (name) => {
  const skill = '---\nname: notes\ndescription: Notes\n---\nPRIVATE skill';
  const files = {
    '../home/notes.txt': 'PRIVATE notes',
    'BeforeAll.java': 'PRIVATE source',
    '.agents/skills/notes/SKILL.md': skill,
    '.codex/skills/team/one/SKILL.md': skill.replace('notes', 'one'),
    '../home/.codex/skills/two/SKILL.md': skill.replace('notes', 'two'),
    '../home/.agents/skills/notes/SKILL.md': skill.replace('notes', 'three'),
  };

  it.each(AGENT_KINDS.includes(name) ? ['none', 'edit'] : ['none'])(
    'arrives as written, with %s access',
    async (access) => {
      const { run, api, box } = await workerOf(name, () => 'Done.', files);
      const brief = [
        '/help Replace @Before with @BeforeEach,  as in @BeforeAll.java',
        `\t@~/notes.txt @${box.home}/notes.txt @{BeforeAll.java} !{cat BeforeAll.java} {{args}} $& \\@x`,
        `Use $notes $one $two $three $skill-creator or [$notes](${box.home}/.agents/skills/notes/SKILL.md)`,
      ].join('\n');
      expect((await run({ brief, access })).ending).toEqual({ kind: 'whole' });
      expect(api.requests[0].prompt).toContain(brief);
      expect(json(api.requests)).not.toMatch(/PRIVATE|<skill>/);
    },
  );
});

const SEARCHES = {
  'claude-code': [
    { name: 'Grep', input: { pattern: 'text', path: '..', output_mode: 'content' } },
    { name: 'Grep', input: { pattern: 'text', glob: '*.txt', output_mode: 'content' } },
    KINDS['claude-code'].shell('cat secret.txt'),
  ],
  codex: [KINDS.codex.shell('grep -r text ..')],
  gemini: [
    { name: 'grep_search', input: { pattern: 'text' } },
    { name: 'grep_search', input: { pattern: 'text', dir_path: '..' } },
    { name: 'grep_search', input: { pattern: 'text', dir_path: 'secret.txt' } },
    { name: 'grep_search', input: { pattern: 'text', include_pattern: '*.txt' } },
    { name: 'grep_search', input: { pattern: 'text', no_ignore: true } },
  ],
};

describe.each(AGENT_KINDS)("the project's deny rules hold in a %s worker", (name) => {
  it.each([
    ['read', ''],
    ['edit', 'app'],
  ])('with %s access, in the folder "%s" of a worktree', async (access, folder) => {
    const denied = ['secret.txt', 'app/secret.txt', 'keys/a b.txt', 'app/own.txt'];
    const { run, api, box } = await workerOf(
      name,
      inTurn(
        () => ({
          tools: [
            ...[...denied, 'app/open.txt'].map((path) => KINDS[name].read(join(root, path))),
            KINDS[name].read(join(box.project, 'secret.txt')),
            ...SEARCHES[name],
          ],
        }),
        () => ({ tools: [KINDS[name].write(join(root, 'app/new.txt'))] }),
        'Done.',
      ),
      {
        ...Object.fromEntries(denied.map((path) => [path, `PRIVATE text of ${path}`])),
        'app/open.txt': 'ordinary text',
        '.claude/settings.json': deny('Read(./secret.txt)'),
      },
    );
    // Neither of these is in the worktree.
    box.write({
      '.claude/settings.local.json': deny('Read(/keys/**)'),
      [join(box.home, '.claude/settings.json')]: deny('Read(own.txt)'),
    });
    const root = join(box.root, 'trees/one');
    box.git('worktree', 'add', '--quiet', '--detach', root);

    const { ending, toolLog } = await run({ access, root, cwd: join(root, folder), project: box.project });
    expect(ending).toEqual({ kind: 'whole' });
    expect(api.requests.at(-1).text).toContain('ordinary text');
    expect(api.requests.at(-1).text.match(/.*PRIVATE.*/g)).toBeNull();
    expect(toolLog.edits).toEqual(access === 'edit' ? [join(root, 'app/new.txt')] : []);
  });
});

it("keeps a Claude Code worker from the edits and commands that the project's settings deny", async () => {
  const { write, shell } = KINDS['claude-code'];
  const script = inTurn({ tools: [write('gen/a.ts'), shell('sh deploy.sh'), write('b.ts')] }, 'Done.');
  const { run, box } = await workerOf('claude-code', script, {
    'deploy.sh': 'touch deployed',
    '.claude/settings.json': `\ufeff${deny('Edit(/gen/**)', 'Bash(sh deploy.sh)')}`,
  });
  await run({ access: 'edit' }, { tools: ['Bash(sh *)'] });
  expect(box.git('status', '--short')).toBe('?? b.ts\n');
});

it('attaches no denied item to the call of an api worker', async () => {
  const files = { 'secret.txt': 'PRIVATE', '.claude/settings.json': deny('Read(./secret.txt)') };
  const { run, api } = await workerOf('api (openai)', () => 'unused', files);
  const { ending } = await run({ items: ['secret.txt'] });
  expect(ending).toEqual({ kind: 'blocked', why: expect.stringContaining('denies `secret.txt`') });
  expect(api.requests).toEqual([]);
});
