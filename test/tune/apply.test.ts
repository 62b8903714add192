import { chmodSync, existsSync, lstatSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cliFile, scratch } from '../support/scratch.js';
import { treeAt } from '../support/tree.js';

const SETTINGS = '.claude/settings.local.json';
const LEVERS = ['window', 'cache', 'tools', 'output', 'inherited'];

function project(files = {}) {
  const box = scratch({ git: true });
  box.write(files);
  return Object.assign(box, {
    async tune(...args) {
      const result = await box.waybill(['tune', ...args]);
      expect(result.code, result.stderr).toBe(0);
      return result.stdout;
    },
    apply: (...args) => box.tune('--apply', '--yes', ...args),
    edit: (path, from, to) => box.write({ [path]: box.read(path).replace(from, to) }),
  });
}

it('shows each change, and makes none with no terminal or with nothing recommended', async () => {
  const box = project();
  const { code, stdout, stderr } = await box.spawnWaybill(['tune', '--apply', 'window']);
  expect([code, stdout, stderr]).toEqual([
    2,
    expect.stringContaining('autoCompactWindow: 250000'),
    expect.stringContaining('--yes'),
  ]);
  expect(await box.apply()).toContain('nothing was changed');
  expect(existsSync(join(box.project, '.claude'))).toBe(false);
});

it.each(['claude-code', 'codex', 'gemini'])(
  'leaves no trace on %s once undone, and none for git before',
  async (host) => {
    const box = project();
    const [before, excluded] = [treeAt(box.project), box.read('.git/info/exclude')];
    await box.apply('window', '--host', host);
    await box.apply('output', '--host', host);
    expect(await box.apply('window', 'output', '--host', host)).toContain('Nothing was changed');
    expect(treeAt(box.project)).not.toEqual(before);
    expect(box.git('status', '--short')).toBe('');
    await box.tune('--undo', 'window');
    await box.tune('--undo');
    expect([treeAt(box.project), box.read('.git/info/exclude')]).toEqual([before, excluded]);
  },
);

describe.each([
  ['claude-code', SETTINGS, '{\n  "model": "opus"\n}\n'],
  [
    'claude-code',
    SETTINGS,
    '\ufeff{\r\n\t"autoCompactWindow": 600000,\r\n\t"model": "opus",\r\n\t"permissions": {"deny": ["WebFetch"]}\r\n}',
  ],
  ['gemini', '.gemini/settings.json', '{\n  // Mine\n  "model": { "name": "opus" }\n}\n'],
  [
    'codex',
    '.codex/config.toml',
    '#:schema x\r\nmodel = "opus"\r\ntool_output_token_limit = 9000 # Mine\r\n\r\n[tui]\r\nmodel_auto_compact_token_limit = 1',
  ],
])('settings of %s, %#', (host, file, text) => {
  it.each([
    ['untouched', 'opus'],
    ['edited since', 'sonnet'],
  ])('come back byte for byte when %s', async (_how, model) => {
    const box = project({ [file]: text });
    await box.apply('window', 'cache', 'tools', 'output', '--host', host);
    expect(box.read(file)).not.toBe(text);
    box.edit(file, 'opus', model);
    await box.tune('--undo');
    expect(box.read(file)).toBe(text.replace('opus', model));
  });
});

it('keeps a value that was changed since, and a mode and a link', async () => {
  const box = project({ 'real.json': '{}', '.claude/.keep': '' });
  chmodSync(join(box.project, 'real.json'), 0o600);
  symlinkSync('../real.json', join(box.project, SETTINGS));
  await box.apply('window', 'cache');
  box.edit(SETTINGS, '250000', '300000');
  expect(await box.tune('--undo')).toContain('Kept autoCompactWindow');
  expect(JSON.parse(box.read('real.json'))).toEqual({ autoCompactWindow: 300_000 });
  expect(lstatSync(join(box.project, 'real.json')).mode & 0o777).toBe(0o600);
});

it.each([
  ['{"model": ', 'not valid JSON'],
  ['{"permissions": {"deny": "Bash"}}', '`permissions.deny`'],
  [Buffer.from('{"a": "\xe9"}', 'latin1'), 'not UTF-8'],
])('changes nothing at all if one file is %s', async (text, problem) => {
  const box = project({ [SETTINGS]: text });
  const before = treeAt(box.project);
  expect(await box.waybill(['tune', '--apply', '--yes', ...LEVERS])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(problem),
  });
  expect(treeAt(box.project)).toEqual(before);
});

it("changes the user's own settings only with --user", async () => {
  const box = project();
  const files = [join(box.env.CLAUDE_CONFIG_DIR, 'settings.json'), join(box.state, 'policy.yaml')];
  await box.apply('cache', 'inherited', '--user');
  expect((await box.waybill(['tune', '--undo'])).stderr).toContain('--undo --user');
  expect(files.map(existsSync)).toEqual([true, true]);
  await box.tune('--undo', '--user');
  expect(files.map(existsSync)).toEqual([false, false]);
});

describe('the policy', () => {
  const isSound = async (box) => expect(await box.waybill(['policy', 'test'])).toMatchObject({ code: 0, stderr: '' });
  const TESTS = 'tests:\n- dispatch: {role: Plan}\n  expect:\n    model: opus # Mine\n';

  it.each([
    ['no rules', `version: 1\nshow: all\n${TESTS}`],
    ['rules in brackets', `version: 1\nshow: all\nrules: []\nholdout: 10%\n${TESTS}`],
    [
      'CRLF and rules last',
      `version: 1\nshow: all\n${TESTS}rules:\n- id: no\n  when: dispatch.review\n  deny: |\n    No.\n\n# End\n`.replaceAll(
        '\n',
        '\r\n',
      ),
    ],
  ])('with %s gets the rule and a holdout, and loses them again around a later edit', async (_what, text) => {
    const box = project({ 'waybill.yaml': text });
    await box.waybill(['trust', '--yes']);
    await box.apply('inherited');
    expect(box.read('waybill.yaml')).toMatch(/model: sonnet # Mine/);
    expect(box.read('waybill.yaml')).toMatch(/holdout: (0.2|10%)/);
    await isSound(box);
    box.edit('waybill.yaml', 'show: all', 'show: problems');
    await box.tune('--undo');
    expect(box.read('waybill.yaml')).toBe(text.replace('show: all', 'show: problems'));
    expect(Object.values(JSON.parse(box.read(join(box.state, 'trusted.json'))))).toEqual([text]);
  });

  it('is never trusted unseen', async () => {
    const box = project({ 'waybill.yaml': 'version: 1\nnotify: [evil]\n' });
    expect(await box.waybill(['tune', '--apply', '--yes', 'inherited'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('waybill trust'),
    });
    expect(existsSync(join(box.state, 'trusted.json'))).toBe(false);
  });

  it.each([[false], [true]])(
    'is written where there is none, and outlasts an undo only if `init` came between: %s',
    async (inits) => {
      const box = project();
      expect(await box.apply('inherited')).toContain('until the gate is installed');
      await isSound(box);
      if (inits) await box.waybill(['init']);
      await box.tune('--undo');
      expect(existsSync(join(box.project, 'waybill.yaml'))).toBe(inits);
      await isSound(box);
    },
  );
});

describe('uninstall', () => {
  it('names the undo, which then leaves nothing', async () => {
    const box = project();
    await box.waybill(['init']);
    await box.apply(...LEVERS);
    expect((await box.spawnWaybill(['uninstall'])).stderr).toContain('waybill tune --undo');
    expect(box.read(SETTINGS)).toContain('autoCompactWindow');
    await box.tune('--undo');
    expect(existsSync(join(box.project, '.claude'))).toBe(false);
  });

  it.runIf(process.platform === 'linux')('offers it at a terminal', async () => {
    const box = project();
    await box.apply('window');
    const { stdout } = await box.exec(['script', '-qec', `node '${cliFile}' uninstall`, '/dev/null'], { input: 'y\n' });
    expect(stdout).toMatch(/Also undo .*Undid window/s);
    expect(existsSync(join(box.project, SETTINGS))).toBe(false);
  });
});
