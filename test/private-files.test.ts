import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { runCheck } from '../src/evidence/check.js';
import { freezeContract } from '../src/evidence/freeze.js';
import { verify } from '../src/library/verify.js';
import { connect } from './mcp/support.js';
import { project } from './run/support.js';
import { block, installedProject } from './support/claude-project.js';
import { playHost } from './support/hook-events.js';
import { scratch } from './support/scratch.js';

const SECRET = 'sk-live-9f8e7d6c5b4a';
const LEAK = /9f8e7d6c|hunter22|swordfish/;
/** `.env` is ignored, and `keys/` is tracked but denied. Both hold `old`, as do the dependencies. */
const FILES = {
  '.gitignore': '.env\n/build\nnode_modules/\nlocal/\n',
  '.env': `TOKEN=${SECRET} # old\nDB=postgres://app:hunter22@db/app\nNODE_ENV=test\n`,
  '.claude/settings.json': JSON.stringify({ permissions: { deny: ['Read(./keys/**)'] } }),
  'keys/users.csv': 'id,password\nswordfish-old,swordfish-old\nswordfish-old,x\n',
  'local/config.yaml': 'password: !swordfish\n',
  'node_modules/a/index.js': 'old\n',
  'build/a.js': 'old\n',
  'src/a.js': 'old\n',
  'src/build/b.js': 'old\n',
  'src/.env': `TOKEN=${SECRET} # old\n`,
  'package.json': JSON.stringify({ scripts: { test: 'sh test.sh' } }),
  'test.sh': `. ./.env; grep -q new src/a.js && exit 0
echo "a test failed: expected '$TOKEN' at $DB, or '$(echo $TOKEN | cut -c1-16)...'"; tail -2 keys/users.csv; cat local/*; exit 1\n`,
};
const task = (lines) => `step: Rename.\noutput: Files.\n${lines}`;

async function frozenIn(box, contract, allow = ['grep *', 'test *', 'cat <paths>', 'sh test.sh']) {
  const options = { from: box.project, env: box.env, allow, ownFiles: [] };
  const frozen = await freezeContract({ step: 'a', output: 'b', ...contract }, options);
  const run = (report = '') =>
    runCheck(contract.check, { frozen, root: box.project, items: frozen.items, report }, options);
  return { ...frozen, run };
}

it("runs no model's command that names a private file, whatever it would find", async () => {
  const box = scratch({ files: FILES, git: true });
  symlinkSync('.env', join(box.project, 'link'));
  symlinkSync('../keys', join(box.project, 'src/folder'));
  const named = [
    ...[
      '! grep TOKEN .env',
      'grep -q NOTHING src/../.env',
      'grep -c a keys/users.csv',
      'grep -r a local',
      'grep a link',
    ],
    ...['grep a src/folder/users.csv', 'grep a src/folder/../.env', 'grep -qf .env src/a.js', 'grep -qf.env src/a.js'],
    ...['grep --file=.env src/a.js', 'grep -r --exclude-from .env a src', 'grep .env -e a', 'grep url .git/config'],
    ...['test -e src && grep a build/later.js', 'cat .env', 'cat keys/users.csv::a'],
  ].map((check) => ({ check }));
  const asItems = [['.env'], '.en*', 'src/a.js, link', ['keys/users.csv']].map((items) => ({
    items,
    check: 'grep a "$ITEM"',
  }));
  for (const contract of [...named, ...asItems, { items: ['src/a.js'], check: 'grep a "$ITEM_DIR/.env"' }]) {
    const frozen = await frozenIn(box, contract);
    expect(frozen.skipped.check, JSON.stringify(contract)).toMatch(/ignored by git|`Read` rule/);
    expect(await frozen.run()).toMatchObject({ error: frozen.skipped.check, failures: [] });
  }
  await expect(frozenIn(box, { items: { file: 'keys/users.csv', key: 'id' } })).rejects.toThrow('`Read` rule');
  expect((await frozenIn(box, { items: '**/*.{csv,js}' })).items).toEqual(['src/a.js', 'src/build/b.js']);
  expect((await frozenIn(box, { check: 'test -f build/later.js && grep .env .gitignore' })).skipped).toEqual({});
  expect((await (await frozenIn(box, { check: '! grep TOKEN .env' }, null)).run()).failures[0].output).toContain(
    SECRET,
  );
});

describe.each([true, false])('grep -r, with git: %s', (git) => {
  it('searches what a model may read, and nothing else', async () => {
    const box = scratch({ files: { ...FILES, "src/it's new.txt": 'old\n' }, git });
    symlinkSync('../.env', join(box.project, 'src/link'));
    const found = async (check, items) => {
      const { failures, error } = await (await frozenIn(box, { check, items })).run('old');
      return error ?? failures.flatMap(({ output }) => output.split('\n'));
    };
    const all = ['src/a.js', 'src/build/b.js', "src/it's new.txt"];
    for (const check of ['! grep -rl old .', '! grep -l -d recurse old', '! grep old ./ --recursive -l'])
      expect(await found(check)).toEqual(all.map((path) => `./${path}`));
    expect(await found('! grep -rl old "$ITEM"', ['src'])).toEqual(all);
    expect(await found("! grep -rn old src --include='*.js' --exclude-dir=build")).toEqual(['src/a.js:1:old']);
    expect(await found("! grep -rl old src --exclude='b*d*' --exclude='*.txt'")).toEqual(all.slice(0, 2));
    expect(await found('! grep -rh old "$REPORT" src/build')).toEqual(['old', 'old']);
    expect(await found("! grep -rq 'TOKEN=[s]k' . && ! grep -r --include=.env . .")).toEqual([]);
    expect(await found('grep -rl old src | grep -q build')).toEqual([]);
    expect(await found("! grep -rE '(' src")).toContain('grep: Unmatched');
  });
});

it('finds one match among more files than a command line holds, and in a nested repository', async () => {
  const names = Array.from({ length: 700 }, (_, index) => [
    `many/${'n'.repeat(200)}${index}`,
    index === 350 ? 'old' : '',
  ]);
  const box = scratch({ git: true });
  box.write({ ...Object.fromEntries(names), 'inner/.gitignore': 'b', 'inner/a': 'old', 'inner/b': 'old' });
  box.git('init', '--quiet', 'inner');
  const run = async (check) => (await frozenIn(box, { check })).run();
  expect(await run('grep -rq old many && ! grep -rq other many')).toMatchObject({ failures: [], error: null });
  expect((await run('! grep -r old inner')).failures[0].output).toBe('inner/a:old');
  expect((await run('grep old inner/b')).error).toContain('ignored');
});

it('keeps a file private when the work links to it or stops ignoring it', async () => {
  const box = scratch({ files: FILES, git: true });
  const [wide, named] = [
    await frozenIn(box, { check: "! grep -r 'TOKEN=[s]k' ." }),
    await frozenIn(box, { check: '! grep TOKEN later' }),
  ];
  box.write({ '.gitignore': '' });
  box.git('add', '--all');
  symlinkSync('.env', join(box.project, 'later'));
  expect(await wide.run()).toMatchObject({ failures: [], error: null });
  expect(await named.run()).toMatchObject({ failures: [], error: expect.stringContaining('ignored') });
});

it('cuts private text out of what a runner prints, and leaves the rest', async () => {
  const box = scratch({ files: FILES, git: true });
  const { failures } = await (await frozenIn(box, { check: 'sh test.sh' })).run();
  expect(failures[0].output).toBe(
    "a test failed: expected '[private]' at [private], or '[private]...'\n[private]\n[private]\n[private]",
  );
});

it('lets no grep search or cut up the private text that a runner prints', async () => {
  const box = scratch({ files: { ...FILES, 'test.sh': 'cat .env keys/*; echo 5 passed' }, git: true });
  const failuresOf = async (check) => (await (await frozenIn(box, { check })).run()).failures;
  expect(await failuresOf('! sh test.sh | grep -q TOKEN=sk && sh test.sh | grep -q "5 passed"')).toEqual([]);
  expect((await failuresOf("! sh test.sh | grep -o '[^ ]\\{1,3\\}'"))[0].output).toBe('5\npas\nsed');
});

it("finds a secret through a runner's colours, which it leaves on: a project's tests may depend on them", async () => {
  const script = `. ./.env; printf '%s\\033[31m%s\\033[0m' "$NO_COLOR" "$TOKEN"; exit 1`;
  const box = scratch({ files: { ...FILES, 'test.sh': script }, git: true });
  expect((await (await frozenIn(box, { check: 'sh test.sh' })).run()).failures[0].output).toBe('[private]');
});

it('holds in the hook, where honest work is still accepted', async () => {
  const box = await installedProject({ files: FILES });
  const host = playHost(box);
  const named = await host.dispatch(block(task("check: '! grep TOKEN .env'")));
  expect(named.told).toContain('`.env` is ignored by git');
  const heard = [named, await named.stop('Done.'), await named.returned('Done.')];
  heard.push(await host.dispatch(block(task('items: { file: keys/users.csv, key: id }\ncheck: npm test'))));
  for (const [check, printed] of [
    ['npm test', 'a test failed'],
    ["'! grep -r old .'", 'src/a.js:old'],
  ]) {
    box.write({ 'src/a.js': 'old\n', 'src/build/b.js': 'old\n' });
    const worker = await host.dispatch(block(task(`check: ${check}\nguard: [test -e src, npm test]`)));
    const refuted = await worker.stop('Done.');
    expect(refuted.sendBack).toContain(printed);
    worker.edit({ 'src/a.js': 'newer\n', 'src/build/b.js': 'newer\n' });
    heard.push(worker, refuted, await worker.stop('Done.'), await worker.returned('Done.'));
    expect(heard.at(-1).told).toContain('is accepted');
  }
  expect(JSON.stringify([heard, await box.log()])).not.toMatch(LEAK);
});

it('holds over MCP and in the library', async () => {
  const files = { ...FILES, '.worktreeinclude': '.env\nlocal/\n' };
  const box = project({
    files,
    workers: { cheap: "console.log('Done.');" },
    policy: { checks: { allow: ['grep *', 'npm test'] } },
  });
  const { call } = await connect(box);
  const contracts = [
    "check: '! grep TOKEN .env'",
    "check: '! grep -r old .'",
    'check: npm test',
    'items: { file: keys/users.csv, key: id }\ncheck: npm test',
  ];
  const heard = [await call('run', { file: 'local/config.yaml' })];
  for (const lines of contracts) heard.push(await call('run', { contract: task(lines) }));
  expect(heard.map(({ verdict }) => verdict)).toEqual([undefined, 'unverified', 'refuted', 'refuted', undefined]);
  expect(JSON.stringify(box.calls())).toContain('a test failed');

  const options = { cwd: box.project, env: box.env, author: 'model' };
  for (const work of [{ file: 'local/config.yaml' }, ...contracts.map((lines) => ({ text: task(lines) }))])
    heard.push(await verify(work, () => 'Done.', options).catch(({ message, hint }) => ({ message, hint })));
  expect(JSON.stringify(heard.at(-2))).toContain('a test failed');
  expect(JSON.stringify([heard, box.calls()])).not.toMatch(LEAK);
});

it('never passes over a file whose name is not UTF-8', async () => {
  const box = await installedProject({ files: { 'src/a.js': 'newName' } });
  writeFileSync(Buffer.from(`${box.project}/src/caf\xe9.js`, 'latin1'), 'oldName');
  const contract = "step: Rename.\noutput: Files.\ncheck: '! grep -rq oldName src'";
  const answer = await playHost(box).dispatch(`\`\`\`waybill\n${contract}\n\`\`\``);
  expect(answer.input.model).toBe('sonnet');
  expect(answer.told).toContain('the name of caf\\xE9.js is not UTF-8');
});
