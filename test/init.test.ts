import { existsSync, lstatSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from './support/scratch.js';

const SETTINGS = '.claude/settings.local.json';
const THEIRS = { type: 'command', command: 'echo theirs' };
const OTHERS = {
  permissions: { allow: ['Bash(ls)'] },
  hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [THEIRS] }], Stop: [{ hooks: [THEIRS] }] },
  model: 'opus',
};

describe('init, twice, then uninstall', () => {
  it.each([
    ['two spaces', `${JSON.stringify(OTHERS, null, 2)}\n`],
    ['tabs and Windows line ends', JSON.stringify(OTHERS, null, '\t').replaceAll('\n', '\r\n')],
    ['one line', JSON.stringify(OTHERS)],
    ['a byte-order mark, a comment and no hooks', '\ufeff{\n    // mine\n    "env": { "A": "1" }\n}\n'],
  ])('leaves settings with %s byte for byte as they were', async (_style, text) => {
    const box = scratch({ git: true });
    box.write({ [SETTINGS]: text });
    await box.waybill(['init']);
    const once = box.read(SETTINGS);
    expect(once).toContain('waybill-hook.cjs');
    expect(
      (await box.waybill(['init', '--json'])).json().changes.filter(({ action }) => action !== 'unchanged'),
    ).toEqual([]);
    expect(box.read(SETTINGS)).toBe(once);
    await box.waybill(['uninstall']);
    expect(box.read(SETTINGS)).toBe(text);
  });

  it('leaves only the policy in a project that had no settings', async () => {
    const box = scratch({ git: true });
    const excluded = box.read('.git/info/exclude');
    for (const host of ['codex', 'gemini']) await box.waybill(['init', '--host', host]);
    await box.waybill(['init', '--preset', 'strict']);
    expect(box.read('.claude/agents/waybill-reviewer.md')).toContain('tools: Read, Grep, Glob');
    expect(box.git('status', '--short', '-uall')).not.toContain('settings');
    await box.waybill(['uninstall']);
    expect(box.git('status', '--short', '-uall', '--ignored')).toBe('?? waybill.yaml\n');
    expect(readdirSync(box.project)).toEqual(['.git', 'waybill.yaml']);
    expect(box.read('.git/info/exclude')).toBe(excluded);
  });
});

it('registers no hook on a tool that every step uses, and outlasts any check', async () => {
  const box = scratch();
  await box.waybill(['init']);
  const { hooks } = JSON.parse(box.read(SETTINGS));
  const onTools = Object.entries(hooks).flatMap(([event, groups]) => (event.includes('Tool') ? groups : []));
  expect(onTools).toHaveLength(3);
  for (const { matcher } of onTools)
    expect(['Read', 'Edit', 'Write', 'Bash'].filter((tool) => new RegExp(matcher ?? '').test(tool))).toEqual([]);
  expect(hooks.SubagentStop[0].hooks[0].timeout).toBeGreaterThan(3000);
});

it('refuses invalid JSON, and writes nothing at all', async () => {
  const box = scratch({ files: { [SETTINGS]: '{ "model": "opus", }' } });
  expect(await box.waybill(['init'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('settings.local.json:1:20: not valid JSON'),
  });
  expect(box.read(SETTINGS)).toBe('{ "model": "opus", }');
  expect(readdirSync(box.project)).toEqual(['.claude']);
});

it('puts no path of this machine into a file that git tracks', async () => {
  const box = scratch({ files: { [SETTINGS]: '{}' }, git: true });
  expect(await box.waybill(['init'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--user') });
  expect(box.git('status', '--short')).toBe('');
});

it('installs for the user through a link, and leaves the project alone', async () => {
  const box = scratch({ files: { '../dotfiles/settings.json': '{}' } });
  const link = join(box.env.CLAUDE_CONFIG_DIR, 'settings.json');
  symlinkSync(join(box.root, 'dotfiles/settings.json'), link);
  await box.waybill(['init', '--user']);
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
  expect(box.read(link)).toContain('waybill-hook.cjs');
  expect(existsSync(join(box.state, 'policy.yaml'))).toBe(true);
  expect(readdirSync(box.project)).toEqual([]);
});

it("allows the project's own checking commands, and says what that means", async () => {
  const scripts = { test: 'vitest', lint: 'eslint .', deploy: 'ship', 'test:watch': 'vitest -w' };
  const files = {
    'package.json': JSON.stringify({ scripts }),
    Makefile: 'build:\n\tcc\nclean:\n\trm\n',
    'go.mod': '',
    'pytest.ini': '',
  };
  const box = scratch({ files });
  expect((await box.waybill(['init'])).stdout).toMatch(
    / {2}npm \[run\] test .*\n[\s\S]*whatever code a model can write/,
  );
  expect((await box.waybill(['init', '--json'])).json().allow).toEqual([
    ...['grep *', 'test *', 'npm [run] test [--] <paths>', 'npm run lint [--] <paths>'],
    ...['go test [-v|-race|-short|-count=1|-run <name>] <paths>', 'go vet <paths>', 'go build ./...'],
    ...['pytest', 'python -m pytest', 'python3 -m pytest'].map((start) => `${start} [-q|-x|-v|-k <name>] <paths>`),
    'make build',
  ]);
});

it('allows no script that fixes, and says which it left out', async () => {
  const scripts = { test: 'vitest', lint: 'biome lint --write' };
  const box = scratch({ files: { 'package.json': JSON.stringify({ scripts }) } });
  const { stdout, stderr } = await box.waybill(['init']);
  expect(stdout).toContain('Left out `npm run lint`, which rewrites your files: it runs `biome lint --write`.');
  expect(stderr).toBe('');
  expect(box.read('waybill.yaml')).not.toContain('lint');
});

it.each([
  [
    'checks:\n  allow:\n    - "grep *"\n    - "npm test"\n    - "npm run lint"\n    # for the docs\n    - ./check.sh # mine\n  timeoutSeconds: 60\n',
    'checks:\n  allow:\n    - "grep *"\n    - "npm [run] test [--] <paths>"\n    - ./check.sh # mine\n    # for the docs\n  timeoutSeconds: 60\n',
  ],
  [
    'checks: { allow: [npm run lint, npm test] } # mine\r\n',
    'checks: { allow: ["npm [run] test [--] <paths>"] } # mine\r\n',
  ],
])('widens an older list only when asked, and keeps what the user added', async (before, after) => {
  const scripts = { test: 'vitest', lint: 'eslint --fix .' };
  const box = scratch({
    files: { 'package.json': JSON.stringify({ scripts }), 'waybill.yaml': `version: 1\n${before}` },
  });
  await box.waybill(['trust', '--yes']);
  const warned = /`npm run lint`, which rewrites your files[\s\S]*takes a file[\s\S]*waybill init --checks/;
  expect((await box.waybill(['init'])).stderr).toMatch(warned);
  expect((await box.waybill(['doctor'])).stdout).toMatch(/rewrites\s+your\s+files[\s\S]*waybill init --checks/);
  expect(box.read('waybill.yaml')).toBe(`version: 1\n${before}`);
  expect((await box.waybill(['init', '--checks'])).stderr).toBe('');
  expect(box.read('waybill.yaml')).toBe(`version: 1\n${after}`);
  expect((await box.waybill(['trust'])).stdout).toContain('trusted already');
});

it('changes the mode of a policy that it wrote, and never overwrites an edited one', async () => {
  const box = scratch();
  expect((await box.waybill(['init', '--preset', 'strict', '--mode', 'observe'])).stdout).toContain('Observe mode:');
  expect((await box.waybill(['init', '--mode', 'enforce'])).stdout).toContain('Enforce mode:');
  expect(box.read('waybill.yaml')).toMatch(/mode: enforce[\s\S]*onError: deny/);
  const edited = `${box.read('waybill.yaml')}# mine\n`;
  box.write({ 'waybill.yaml': edited });
  expect((await box.waybill(['init', '--preset', 'default'])).code).toBe(2);
  expect(box.read('waybill.yaml')).toBe(edited);
});

it.each([
  ['# mine\nversion: 1\nmode: "observe"  # for now\n', 'enforce', '# mine\nversion: 1\nmode: enforce  # for now\n'],
  ['# mine\r\nversion: 1\r\n', 'observe', '# mine\r\nmode: observe\r\nversion: 1\r\n'],
])('sets only the mode of %j, and trusts it only if it was trusted', async (text, mode, expected) => {
  const box = scratch({ files: { 'waybill.yaml': text } });
  expect((await box.waybill(['init', '--mode', mode])).stderr).toContain('is not trusted');
  expect(box.read('waybill.yaml')).toBe(expected);
  box.write({ 'waybill.yaml': text });
  await box.waybill(['trust', '--yes']);
  expect((await box.waybill(['init', '--mode', mode, '--json'])).json()).toMatchObject({ mode, notices: [] });
  expect((await box.waybill(['trust'])).stdout).toContain('trusted already');
});

it('warns of a check that can run anything, and of a bound that is off the ladder', async () => {
  const policy = 'version: 1\nladder: [sonnet, opus]\nchecks: { allow: ["npx *", "npx tsc", "grep *"] }\n';
  const box = scratch({ files: { 'waybill.yaml': policy } });
  expect((await box.waybill(['policy', 'check', '--json'])).json().cautions).toEqual([
    expect.stringContaining('"npx *"'),
    expect.stringMatching(/^haiku is not on the ladder.*checked-goes-cheapest/),
  ]);
  expect((await box.waybill(['trust', '--yes'])).stderr).toContain('"npx *"');
  expect((await box.waybill(['doctor'])).stdout).toContain('"npx *"');
});

it('checks and tests a policy before it is trusted', async () => {
  const box = scratch({
    files: { 'waybill.yaml': 'version: 1\ntests:\n  - { dispatch: { role: Explore }, expect: { model: haiku } }\n' },
  });
  expect(await box.waybill(['policy', 'check'])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('not trusted'),
  });
  expect(await box.waybill(['policy', 'test'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/expected model haiku\n.*model sonnet/),
  });
  box.write({ 'waybill.yaml': 'version: 1\nladder: [haiku, sonet]\n' });
  expect(await box.waybill(['policy', 'check'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('waybill.yaml:2:17'),
  });
});
