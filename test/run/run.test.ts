import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { scratch } from '../support/scratch.js';
import { HONEST, LIAR, project, story } from './support.js';

describe('one run', () => {
  it('sends back once, escalates only what fails, and applies the result', async () => {
    const box = project({
      workers: {
        cheap: `if (!again) items.slice(0, 2).forEach(fix); fs.writeFileSync(items.at(-1), 'garbled'); report();`,
        dear: HONEST,
      },
    });
    const run = await box.run('--json');
    expect(story(run.json())).toEqual(['cheap first refuted', 'cheap retry refuted', 'dear escalation accepted']);
    expect(box.calls().map(({ items }) => items)).toEqual([box.items, box.items.slice(2), box.items.slice(2)]);
    expect(box.calls()[2].brief).toContain('src/f002.txt: the check exits 1');
    expect([run.code, box.items.map(box.read)]).toEqual([0, Array(4).fill('new\n')]);
    expect(box.leftovers()).toEqual([]);
  });

  it("starts from uncommitted work, and keeps a worker's commits and the probe out of the user's repository", async () => {
    const box = project({
      contract: { check: 'touch litter; grep -q new "$ITEM"', scope: ['src/**'] },
      workers: {
        cheap: `items.forEach(fix); fs.writeFileSync('src/latin1', Buffer.from([233, 10])); fs.writeFileSync('src/bin', Buffer.from([0, 255]));
          execSync('git checkout -qb mine && git add -A && git commit -qm Mine && git config user.name Worker'); report();`,
      },
    });
    box.write({ 'src/f000.txt': 'old, edited\n', 'notes.md': 'untracked' });
    const repository = () => [
      box.git('for-each-ref'),
      box.git('ls-files', '--stage'),
      box.read('.git/config'),
      box.git('worktree', 'list'),
    ];
    const before = repository();
    expect((await box.run()).code).toBe(0);
    expect(box.read('src/f000.txt')).toBe('new, edited\n');
    expect(['latin1', 'bin'].map((name) => [...readFileSync(join(box.project, 'src', name))])).toEqual([
      [233, 10],
      [0, 255],
    ]);
    expect([repository(), existsSync(join(box.project, 'litter'))]).toEqual([before, false]);
  });

  it("lets `npm test` work on a copy of the user's packages and workspaces", async () => {
    const box = project({
      size: 0,
      contract: { items: undefined, check: 'npm test' },
      files: {
        '.gitignore': 'node_modules/\n.env\n',
        '.worktreeinclude': '.env\n',
        '.env': 'x',
        'package.json': '{ "scripts": { "test": "tester" } }',
        'node_modules/tester/cli.js':
          "#!/usr/bin/env node\nrequire('fs').readFileSync('.env'); process.exit(require(process.cwd() + '/app.js') === 'new!' ? 0 : 1);",
        'app.js': "module.exports = require('@shop/lib');",
        'packages/lib/index.js': "module.exports = 'old' + require('inner');",
        'packages/lib/node_modules/inner/index.js': "module.exports = '!';",
        'node_modules/big/0': '',
      },
      workers: {
        cheap: `fix('packages/lib/index.js'); fs.writeFileSync('node_modules/installed', ''); fs.rmSync('node_modules/big', { recursive: true, force: true });
          fs.appendFileSync('node_modules/tester/cli.js', '// edited'); console.log('Done.');`,
      },
    });
    for (const [link, goal] of [
      ['.bin/tester', '../tester/cli.js'],
      ['@shop/lib', '../../packages/lib'],
    ]) {
      mkdirSync(join(box.project, 'node_modules', link, '..'));
      symlinkSync(goal, join(box.project, 'node_modules', link));
    }
    await box.exec(['chmod', '+x', 'node_modules/tester/cli.js']);
    writeFileSync(join(box.home, '.npmrc'), 'update-notifier=false\n');
    const { verdict, run } = (await box.run('--json')).json();
    expect([verdict, run.changedFiles]).toEqual(['accepted', 1]);
    expect(box.read('node_modules/tester/cli.js')).not.toContain('edited');
    expect(['installed', 'big/0'].map((name) => existsSync(join(box.project, 'node_modules', name)))).toEqual([
      false,
      true,
    ]);
  });

  it('refutes an edit of the check script, even one hidden from git, and starts the next worker without it', async () => {
    const box = project({
      contract: { check: 'sh check.sh "$ITEM"' },
      files: { 'check.sh': 'grep -q new "$1"' },
      workers: {
        cheap: `execSync('git update-index --assume-unchanged check.sh'); fs.writeFileSync('check.sh', 'true'); report();`,
        dear: HONEST,
      },
    });
    const result = (await box.run('--json')).json();
    expect(story(result)).toEqual(['cheap first refuted', 'cheap retry refuted', 'dear escalation accepted']);
    expect(result.attempts[0].why).toContain('check.sh');
    expect(box.read('check.sh')).toBe('grep -q new "$1"');
  });

  it('does not accept work that passes only by a file that no patch carries', async () => {
    const box = project({
      contract: { items: undefined, check: 'test -f build/out' },
      files: { '.gitignore': 'build/' },
      workers: { cheap: `fs.mkdirSync('build'); fs.writeFileSync('build/out', ''); console.log('Done.');` },
    });
    expect((await box.run('--json')).json()).toMatchObject({ verdict: 'refuted', next: 'person' });
    expect(box.calls()[1].brief).toContain('files that git ignores');
  });

  it('stops at the top, keeps the patch, and is denied again until a person resolves it', async () => {
    const box = project({ workers: { cheap: `items.filter((item) => !item.includes('3')).forEach(fix); report();` } });
    const run = await box.run('--json');
    const { id, next } = run.json();
    expect([run.code, next, box.done()]).toEqual([1, 'person', []]);
    expect((await box.run('--json')).json()).toMatchObject({ verdict: 'denied', rule: 'waits-for-a-person' });
    expect(await box.waybill(['apply', id])).toMatchObject({ code: 0, stderr: expect.stringContaining('refuted') });
    expect(box.done()).toEqual(box.items.slice(0, 3));
    await box.waybill(['resolve', id]);
    expect((await box.run('--json')).json().run.counts).toMatchObject({ items: 1, alreadyDone: 3 });
  });

  it('never escalates a worker that could not run', async () => {
    const box = project({ workers: { cheap: `console.error('429 quota'); process.exit(1);`, dear: HONEST } });
    const run = await box.run();
    expect([run.code, box.calls().length]).toEqual([3, 1]);
    expect(run.stdout).toMatch(/blocked.*429 quota/);
  });

  it('leaves work with only a guard unverified and unapplied', async () => {
    const box = project({ contract: { check: undefined, guard: 'test -d src' } });
    const run = await box.run('--json');
    expect([run.code, run.json().verdict, run.json().run.changedFiles, box.done()]).toEqual([1, 'unverified', 4, []]);
  });

  it('names a check that does not notice a reverted file', async () => {
    const weak = project({ contract: { check: 'grep -rq new src' } });
    expect((await weak.run()).stdout).toMatch(/Weak check: .*src\/f00\d.txt/);
    const sound = project({ contract: { check: '! grep -rq old src' } });
    expect((await sound.run('--json')).json()).toMatchObject({ verdict: 'accepted', run: { weakCheck: null } });
  });

  it('holds each item of read-only work to the answer that it was accepted from', async () => {
    const box = project({
      contract: { scope: [], check: 'grep -qxF "$ITEM: old" "$REPORT"' },
      workers: { cheap: `for (const item of items.slice(0, 2)) console.log(item + ': old'); report();` },
    });
    const result = (await box.run('--json')).json();
    expect(story(result)).toEqual(['cheap first refuted', 'cheap retry accepted']);
    expect(readFileSync(result.run.answerFile, 'utf8').match(/: old$/gm)).toHaveLength(4);
  });

  it('gives judgment one attempt, shows its answer and names a false citation', async () => {
    const box = project({ workers: { cheap: `console.log('The bug is at src/f000.txt:90.');`, dear: HONEST } });
    box.write({ 'work.yaml': 'review: the files in src' });
    const { stdout } = await box.run();
    expect(stdout).toMatch(/^> The bug is at.*refuted.*past the end/s);
    expect(box.calls()).toHaveLength(1);
  });

  it.each([
    [{ check: 'true' }, /can't fail/],
    [{ check: 'test -f "$ITEM"' }, /passes before the work/],
    [{ check: 'no-such-program "$ITEM"' }, /can't run/],
    [{ items: 'nothing/*' }, /no items match/],
  ])('records and refuses the fault in %j', async (contract, message) => {
    const box = project({ contract });
    expect(await box.run()).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
    expect((await box.waybill(['log', '--json'])).json()).toMatchObject([{ verdict: 'denied', class: 'unstated' }]);
    expect([box.calls(), box.leftovers()]).toEqual([[], []]);
  });

  it('needs a repository, but no commit', async () => {
    const box = project();
    rmSync(join(box.project, '.git'), { recursive: true });
    expect(await box.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('git init') });
    box.git('init', '--quiet');
    expect([(await box.run()).code, box.done()]).toEqual([0, box.items]);
  });
});

describe('the gate', () => {
  const workers = { cheap: HONEST, middle: HONEST, dear: HONEST };
  const firstOf = async (box, ...args) => (await box.run('--json', '--no-apply', ...args)).json().attempts[0]?.worker;

  it("raises the start by a rule, and keeps a person's choice", async () => {
    const box = project({ workers, policy: { rules: [{ id: 'up', atLeast: 'middle' }] } });
    expect([await firstOf(box), await firstOf(box, '--worker', 'cheap')]).toEqual(['middle', 'cheap']);
    const preview = (await box.run('--dry-run', '--json', '--chunk-size', '3')).json();
    expect(preview).toMatchObject({ class: 'mechanical', route: ['middle', 'dear'], chunks: [2, 2], items: box.items });
    expect(box.calls()).toHaveLength(2);
  });

  it('starts a held-out dispatch at the top', async () => {
    const box = project({ workers, policy: { holdout: 1, rules: [{ id: 'down', atMost: 'cheap' }] } });
    expect((await box.run('--json', '--no-apply')).json()).toMatchObject({
      arm: 'holdout',
      attempts: [{ worker: 'dear' }],
    });
    expect((await box.run('--json', '--worker', 'middle')).json()).toMatchObject({
      arm: null,
      attempts: [{ worker: 'middle' }],
    });
  });

  it('asks a person, or takes --yes', async () => {
    const box = project({ workers, policy: { rules: [{ id: 'sure', ask: 'Is this worth it?' }] } });
    expect(await box.run()).toMatchObject({ code: 1, stdout: expect.stringMatching(/worth it\?.*--yes/) });
    expect(await firstOf(box, '--yes')).toBe('cheap');
  });

  it('in observe mode denies nothing, and still checks', async () => {
    const box = project({ workers: { cheap: LIAR }, policy: { mode: 'observe', rules: [{ id: 'no', deny: 'No.' }] } });
    expect((await box.run('--json')).json()).toMatchObject({ action: 'deny', verdict: 'refuted' });
  });

  it('skips a rung that has no tools, and says so', async () => {
    const reader = { kind: 'api', model: 'small', baseUrl: 'http://127.0.0.1:9/v1' };
    const box = project({ policy: { ladder: ['reader', 'cheap'], workers: { reader } } });
    expect(await box.run()).toMatchObject({ code: 0, stderr: expect.stringMatching(/skipped.*reader/) });
  });
});

describe('apply', () => {
  const lines = (first, last) => `${first}\n${'middle\n'.repeat(2)}${last}\n`;

  it("touches nothing on a conflict with the user's newer edits, and merges once they fit", async () => {
    const box = project({
      files: { 'src/f000.txt': lines('old', 'end') },
      contract: { permit: ['gone.txt'] },
      workers: {
        cheap: `fs.writeFileSync(outside('my project/src/f000.txt'), 'mine'); fs.rmSync('gone.txt'); ${HONEST}`,
      },
    });
    box.write({ 'gone.txt': 'x' });
    const run = await box.run('--json');
    const { id, run: outcome } = run.json();
    expect([run.code, outcome.applied, outcome.conflict]).toEqual([1, false, expect.stringContaining('src/f000.txt')]);
    expect([box.done(), box.read('gone.txt'), (await box.waybill(['apply', id])).code]).toEqual([[], 'x', 1]);

    box.write({ 'src/f000.txt': lines('old', 'mine') });
    for (const said of [/^Applied/, /^Nothing changed/])
      expect(await box.waybill(['apply', id])).toMatchObject({ code: 0, stdout: expect.stringMatching(said) });
    expect([box.read('src/f000.txt'), box.done()]).toEqual([lines('new', 'mine'), box.items]);
  });
});

it('tells the demo in one screen, and leaves nothing behind', async () => {
  const box = scratch();
  const { code, stdout } = await box.waybill(['demo']);
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /scripts.*reports 30 done.*REFUTED.*fails on 10.*Sent back.*REFUTED.*deleted a test.*rung up.*ACCEPTED/s,
  );
  const lines = stdout.trimEnd().split('\n');
  expect([lines.length <= 24, lines.filter(({ length }) => length > 80)]).toEqual([true, []]);
  expect([existsSync(box.state), (await box.exec(['ls', '-A', box.env.TMPDIR])).stdout]).toEqual([false, '']);
});

it('never accepts work because `!` hid a missing program', async () => {
  const box = project({ contract: { check: 'grep -q new "$ITEM" && ! no-such-linter "$ITEM"' } });
  expect((await box.run('--json')).json()).toMatchObject({
    verdict: 'blocked',
    why: expect.stringContaining('no-such-linter'),
  });
  expect(box.done()).toEqual([]);
});

it("gives a crashed worker's error, not the properties that follow it", async () => {
  const box = project({ workers: { cheap: "fs.readFileSync('absent.txt');" } });
  expect((await box.run('--json')).json().why).toContain('Error: ENOENT: no such file');
});

it('lists runs by project and by time', async () => {
  const box = project();
  await box.run();
  const found = async (...flags) => (await box.waybill(['log', '--json', ...flags])).json().length;
  expect([
    await found('--project', '.'),
    await found('--project', 'my project'),
    await found('--project', 'other'),
  ]).toEqual([1, 1, 0]);
  expect([await found('--since', '1h'), await found('--until', '1h')]).toEqual([1, 0]);
});
