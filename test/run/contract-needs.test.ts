// What a project needs of a run, and what a person needs before and after one.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CONTRACT, HONEST, project, story } from './support.js';

describe('a guard that needs a variable', () => {
  const URL = 'postgres://shop:hunter2hunter2@localhost/shop';
  const needing = (contract, workers) => {
    const script = `[ -n "$DATABASE_URL" ] || { echo "DATABASE_URL is not set"; exit 1; }
      ! grep -q broken src/* || { echo "can't reach $DATABASE_URL"; exit 1; }`;
    const box = project({ files: { 'db.sh': script }, contract: { guard: 'sh db.sh', ...contract }, workers });
    box.env.DATABASE_URL = URL;
    return box;
  };

  it('has it named before any worker starts', async () => {
    const box = needing();
    const { code, stderr } = await box.run();
    expect([code, box.calls()]).toEqual([2, []]);
    expect(stderr).toContain('unless the contract says `env: [DATABASE_URL]`');
    expect(stderr).not.toContain('ignores');
  });

  it('gets it through `env`, and no worker or record does', async () => {
    const spoil = "items.forEach((item) => fs.writeFileSync(item, 'new broken')); report();";
    const box = needing({ env: ['DATABASE_URL'] }, { cheap: spoil, dear: `if (!process.env.DATABASE_URL) ${HONEST}` });
    const { stdout } = await box.run('--json');
    expect(JSON.parse(stdout).verdict).toBe('accepted');
    expect(box.calls()[1].brief).toContain("can't reach [masked DATABASE_URL]");
    expect(stdout + JSON.stringify(box.calls())).not.toContain('hunter2');
  });
});

describe('setup', () => {
  it("runs before the worker and the checks, and what it makes is in no patch and not in the user's tree", async () => {
    const box = project({
      contract: { setup: 'echo made >generated.txt', guard: 'test -e generated.txt' },
      workers: { cheap: `fs.readFileSync('generated.txt'); ${HONEST}` },
    });
    const { verdict, run } = (await box.run('--json')).json();
    expect([verdict, run.changedFiles, existsSync(join(box.project, 'generated.txt'))]).toEqual(['accepted', 4, false]);
  });

  it('that fails is shown, and no worker starts', async () => {
    const box = project({ contract: { setup: 'echo no compiler; exit 1' } });
    const { code, stderr } = await box.run();
    expect([code, box.calls()]).toEqual([2, []]);
    expect(stderr).toContain('| no compiler');
  });
});

describe('finalGuard', () => {
  it('runs once, however many chunks there are', async () => {
    const box = project({ contract: { finalGuard: 'printf . >>"$HOME/slow" && test -s src/f000.txt' } });
    expect([(await box.run('--chunk-size', '1')).code, box.read(join(box.home, 'slow'))]).toEqual([0, '.']);
  });

  it('keeps work that fails it out of the tree', async () => {
    const box = project({ contract: { finalGuard: '! grep -q new src/f002.txt' } });
    expect([(await box.run('--json')).json().verdict, box.done()]).toEqual(['refuted', []]);
  });
});

it('stops after a sample with its diff, and a resume keeps those items', async () => {
  const box = project({ size: 9 });
  const { stdout } = await box.run('--sample', '3');
  const [{ items: sample }, ...others] = box.calls();
  expect([sample.length, others, box.done()]).toEqual([3, [], []]);
  expect(stdout).toMatch(/sample of 3 items, of which 3 passed/);
  expect(stdout).toContain('> -old\n> +new');
  expect((await box.waybill(['run', '--resume'])).code).toBe(0);
  expect([box.calls()[1].items, box.done()]).toEqual([box.items.filter((item) => !sample.includes(item)), box.items]);
});

it('takes a tracked file for an item though a pattern ignores it, and no untracked one', async () => {
  const box = project({ size: 2 });
  box.write({ '.gitignore': 'f001.txt\nf002.txt\n', 'src/f002.txt': 'old\n' });
  expect((await box.run()).code).toBe(0);
  expect([box.done(), box.read('src/f002.txt')]).toEqual([box.items, 'old\n']);
});

it('follows an item to its new name', async () => {
  const box = project({
    size: 0,
    files: { 'src/a.js': 'export const a = 1;\n', 'src/b.js': 'export const b = 2;\n' },
    contract: { items: 'src/*.js', step: 'Convert it to TypeScript.', check: 'grep -q ": number" "$ITEM"' },
    workers: {
      cheap: `for (const item of items) {
        fs.writeFileSync(item.replace('.js', '.ts'), fs.readFileSync(item, 'utf8').replace(' =', ': number ='));
        fs.rmSync(item);
      } report();`,
    },
  });
  expect(story((await box.run('--json')).json())).toEqual(['cheap first accepted']);
  expect(box.git('status', '--short')).toBe(' D src/a.js\n D src/b.js\n?? src/a.ts\n?? src/b.ts\n');
});

it("does not hand the next worker a file that was made for a refuted item, which would pass that item's check", async () => {
  const suite = (name) => `test('${name}', () => {\n  expect(${name}(2, 3)).toBe(${name.length});\n});\n`;
  const box = project({
    size: 0,
    files: { 'test/add.test.js': suite('add'), 'test/times.test.js': suite('times') },
    contract: { items: 'test/*.test.js', check: `test -f "\${ITEM%.test.js}.spec.js"` },
    workers: {
      cheap: `for (const item of items) {
        const goal = item.replace('.test', '.spec');
        if (!fs.existsSync(goal)) fs.renameSync(item, goal);
        if (!again && item.includes('times')) fs.writeFileSync(goal, '// To do.');
      } report();`,
    },
  });
  const dispatch = (await box.run('--json')).json();
  expect(story(dispatch)).toEqual(['cheap first refuted', 'cheap retry accepted']);
  expect([box.read('test/times.spec.js'), dispatch.run.notes.join()]).toEqual([
    suite('times'),
    expect.not.stringContaining('permit'),
  ]);
});

it('follows a short file that moves and changes in every line', async () => {
  const box = project({
    size: 0,
    files: {
      'src/foo/index.js': "export * from './foo.js';\n",
      'src/foo/foo.js': 'export function foo(a, b) { return a + b; }\n',
      'src/foo/gone.js': 'export const limit = foo.length * 12;\n',
    },
    contract: { items: 'src/**/*.js', step: 'Rename foo to bar.', check: '! grep -qw foo "$ITEM"' },
    workers: {
      cheap: `fs.mkdirSync('src/bar', { recursive: true });
      for (const item of items.filter(fs.existsSync)) {
        const text = item.includes('gone') ? 'run();' : fs.readFileSync(item, 'utf8').replaceAll('foo', 'bar');
        fs.writeFileSync(item.replaceAll('foo', 'bar').replace('gone', 'other'), text);
        fs.rmSync(item);
      } report();`,
    },
  });
  const { run } = (await box.run('--json')).json();
  expect(run.unresolved.map(({ item }) => item)).toEqual(['src/foo/gone.js']);
});

it("leaves out a worker's notes, saved output and script, and keeps what the task asks for", async () => {
  const left = ['notes.txt', 'test-output.txt', 'cover.out', 'add_header.py', 'helper.sh'];
  const kept = ['SUMMARY.md', 'conftest.py', 'requirements.txt', 'src/notes.txt'];
  const box = project({
    size: 1,
    contract: { step: 'Replace old with new, and write a summary.' },
    workers: {
      cheap: `for (const name of ${JSON.stringify([...left, ...kept])}) fs.writeFileSync(name, '#'); ${HONEST}`,
    },
  });
  const { run } = (await box.run('--json')).json();
  expect([run.strays.sort(), run.weakCheck]).toEqual([left.sort(), null]);
  expect(box.git('ls-files', '--others')).toBe(`${kept.join('\n')}\n`);
});

it('shows what the guard printed when it fails a task with no items', async () => {
  const guard = "grep -q old src/f000.txt || { printf '> shop lint\\n\\nunused import\\n'; false; }";
  const box = project({
    size: 1,
    contract: { items: undefined, check: 'grep -q new src/f000.txt', guard },
    workers: { cheap: "fs.writeFileSync('src/f000.txt', 'new'); console.log('Done.');" },
  });
  expect((await box.run()).stdout).toContain('\nDetail: unused import\n');
});

it('says why an item with no fault of its own is unresolved, and shows a guard from its first failure', async () => {
  const guard = "! grep -q new src/f000.txt || { printf 'ok 1 adds\\nFAIL caps\\n'; false; }";
  const box = project({
    size: 2,
    contract: { guard },
    workers: { cheap: "fs.writeFileSync('src/f000.txt', 'new'); report();" },
  });
  const { run } = (await box.run('--json')).json();
  expect([run.unresolved.map(({ why }) => why), run.failure]).toEqual([
    [expect.stringContaining('held back'), 'the check exits 1'],
    'FAIL caps',
  ]);
});

it('leaves stray files out and names them, but not a new file that the work needs', async () => {
  const box = project({
    size: 1,
    contract: { guard: 'grep -q old src/* || test -e update.sh' },
    workers: {
      cheap: `for (const name of ['fix.py', 'src/x.bak', 'update.sh']) fs.writeFileSync(name, 'true'); ${HONEST}`,
    },
  });
  const { stdout } = await box.run();
  expect(stdout).toMatch(/left out.*fix\.py.*src\/x\.bak/i);
  expect(stdout).toContain('+2 -1 lines');
  expect(box.git('status', '--short')).toBe(' M src/f000.txt\n?? update.sh\n');
});

it('lets a person run again once they correct the contract, and speaks to them as a person', async () => {
  const box = project({ contract: { guard: '! grep -q new src/f000.txt' } });
  await box.run();
  const { code, stdout, stderr } = await box.run();
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('which waits for you')]);
  expect(stdout + stderr).not.toMatch(/tell the user|do not send/i);
  box.write({ 'work.yaml': JSON.stringify({ ...CONTRACT, guard: 'test -s src/f000.txt' }) });
  expect([(await box.run()).code, box.done()]).toEqual([0, box.items]);
});
