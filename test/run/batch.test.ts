import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { seededRandom } from '../../src/core/statistics/random.js';
import { HONEST, isAlive, nameOf, project, story, until } from './support.js';

/** Drops items, garbles files, cuts its report short and says done regardless. */
const erratic = (seed, share) => `
  for (const item of items) {
    const luck = draw('${seed}', item, again);
    if (luck > ${share}) fix(item);
    else if (luck < 0.1) fs.writeFileSync(item, 'garbled');
  }
  const mood = draw('${seed}', items);
  if (mood < 0.3) report(items.slice(0, items.length / 2), '');
  else if (mood > 0.1 + 0.3) report();`;

describe('batches', () => {
  it('ends 400 items with an erratic worker as truly done or unresolved, in a short digest', async () => {
    const box = project({ size: 400, workers: { cheap: erratic('a', 0.5), dear: erratic('b', 0.5) } });
    const digest = await box.run('--partial');
    const { verdict, next, run } = (await box.run('--resume', '--json')).json();
    const unresolved = run.unresolved.map(({ item }) => item);
    expect([digest.code, next, unresolved.length > 10]).toEqual([1, 'person', true]);
    expect(verdict).not.toBe('accepted');
    expect(box.items.map(box.read)).toEqual(box.items.map((item) => (unresolved.includes(item) ? 'old\n' : 'new\n')));
    expect(digest.stdout.length).toBeLessThan(2000);
    expect(digest.stdout).toContain(`${400 - unresolved.length} of 400 accepted`);
    expect(digest.stdout.match(/src\/f\d+\.txt/g)).toEqual(unresolved.slice(0, 10));
    expect(digest.stdout).toContain(run.unresolvedFile);
    expect(JSON.parse(readFileSync(run.unresolvedFile, 'utf8'))).toEqual(run.unresolved);
  });

  it('sends one bad item up the ladder alone', async () => {
    const box = project({
      size: 9,
      workers: { cheap: `items.filter((item) => !item.includes('4')).forEach(fix); report();`, dear: HONEST },
    });
    expect((await box.run('--chunk-size', '3')).code).toBe(0);
    expect(
      box
        .calls()
        .slice(3)
        .map(({ name, items }) => [name, items]),
    ).toEqual([
      ['cheap', [nameOf(4)]],
      ['dear', [nameOf(4)]],
    ]);
  });

  it('accepts chunks that pass the guard only together, with no send-back', async () => {
    const box = project({ contract: { guard: 'test "$(cat src/* | sort -u | wc -l)" = 1' } });
    expect(story((await box.run('--chunk-size', '2', '--json')).json())).toEqual(Array(2).fill('cheap first accepted'));
  });

  it('sends back only the chunk that broke the guard', async () => {
    const box = project({
      contract: { guard: '! test -e broken' },
      workers: { cheap: `if (items[0].includes('2')) fs.writeFileSync('broken', ''); ${HONEST}`, dear: HONEST },
    });
    const result = (await box.run('--chunk-size', '2', '--parallel', '1', '--json')).json();
    expect(story(result)).toEqual([
      'cheap first accepted',
      'cheap first refuted',
      'cheap retry refuted',
      'dear escalation accepted',
    ]);
    expect([result.verdict, existsSync(join(box.project, 'broken'))]).toEqual(['accepted', false]);
  });

  it('has a merged result that fails mended, and never applies one that still fails', async () => {
    const setup = (mend) => ({
      contract: { guard: 'test "$(ls | grep -c extra)" -lt 2' },
      workers: { cheap: `if (again) { ${mend} } else fs.writeFileSync('extra' + items[0][7], ''); ${HONEST}` },
    });
    const mended = project(setup("fs.rmSync('extra0');"));
    expect([(await mended.run('--chunk-size', '2')).code, mended.done()]).toEqual([0, mended.items]);
    const broken = project(setup(''));
    const result = (await broken.run('--chunk-size', '2', '--partial', '--json')).json();
    expect([result.verdict, result.next, result.run.counts.accepted, broken.done()]).toEqual([
      'refuted',
      'person',
      0,
      [],
    ]);
  });

  it('redoes a chunk that conflicts with another on top of it', async () => {
    const box = project({
      size: 3,
      files: { 'index.txt': 'index\n' },
      workers: { cheap: `fs.appendFileSync('index.txt', items[0] + '\\n'); ${HONEST}` },
    });
    expect((await box.run('--chunk-size', '1')).code).toBe(0);
    expect([box.read('index.txt'), box.done()]).toEqual([`index\n${box.items.join('\n')}\n`, box.items]);
  });

  it('keeps odd item names as text', async () => {
    const names = ['a b', `it's "so"`, '$(touch pwned)', '`touch pwned`', '-rf', '報告.txt', '[id]*'];
    const box = project({
      size: 0,
      files: Object.fromEntries(names.map((name) => [name, 'old'])),
      contract: { items: names, check: 'grep -q new -- "$ITEM"' },
      workers: { cheap: `fix(items[0]); report();`, dear: HONEST },
    });
    expect((await box.run('--json')).json()).toMatchObject({
      verdict: 'accepted',
      run: { changedFiles: names.length },
    });
    expect([box.calls()[0].items, names.map(box.read)]).toEqual([names, names.map(() => 'new')]);
  });

  it('never lets a check read a file as an option', async () => {
    const box = project({
      size: 0,
      files: { '-v': 'old', '--help': 'old' },
      contract: { items: '-*', check: '! grep -q old "$ITEM"' },
    });
    const { run } = (await box.run('--json')).json();
    expect([run.counts.alreadyDone, box.read('-v'), box.read('--help')]).toEqual([0, 'new', 'new']);
  });

  it.each([
    ['! grep -q old $ITEM', 2],
    [`test -n "$(sed -n /new/p \${ITEM})"`, 2],
    ['test -n "$(sed -n /new/p "$ITEM")"', 0],
  ])('with a space in an item, `%s` exits %i', async (check, code) => {
    const run = await project({ files: { 'src/a b': 'old' }, contract: { check } }).run('--dry-run');
    expect([run.code, run.stderr.includes('would split the item `src/a b`')]).toEqual([code, code === 2]);
  });

  it('names a misspelt path that passes the check by not being there', async () => {
    const box = project({ size: 1, contract: { items: [nameOf(0), 'src/typo'], check: '! grep -q old "$ITEM"' } });
    expect((await box.run()).stdout).toMatch(/Note: no such file.*src\/typo/);
  });

  it("takes a table's absolute and Windows paths as the worktree's files", async () => {
    const box = project({ size: 2, contract: { items: { file: 'rows.csv', key: 'path' } } });
    box.write({ 'rows.csv': `path,owner\n${join(box.project, nameOf(0))},Ann\n.\\src\\f001.txt,Bo\n` });
    expect((await box.run('--no-apply')).code).toBe(0);
    expect([box.calls()[0], box.done()]).toMatchObject([
      { items: box.items, brief: expect.stringMatching(/Ann.*Bo/s) },
      [],
    ]);
  });

  it('reads items as Excel saves them, and gives each worker its own rows', async () => {
    const box = project({
      size: 2,
      files: { 'rows.csv': `\ufeffID;Owner\r\n${nameOf(0)};Ann\r\n;\r\n${nameOf(1)};李\r\n` },
      contract: { items: { file: 'rows.csv', key: 'id' } },
    });
    expect((await box.run('--chunk-size', '1', '--parallel', '1')).code).toBe(0);
    expect(box.calls().map(({ brief }) => brief.match(/Owner: .*/g))).toEqual([['Owner: Ann'], ['Owner: 李']]);
  });

  it('refuses more than 100,000 items before it runs anything', async () => {
    const rows = `id\n${Array.from({ length: 100_001 }, (_, index) => index).join('\n')}`;
    const box = project({ files: { 'rows.csv': rows }, contract: { items: { file: 'rows.csv', key: 'id' } } });
    expect(await box.run()).toMatchObject({ code: 2, stderr: expect.stringContaining('100,000') });
  });

  it('waits for a free slot under limits.parallel', async () => {
    const box = project({
      policy: { limits: { parallel: 1 } },
      workers: { cheap: `fs.mkdirSync(outside('busy')); await sleep(100); fs.rmdirSync(outside('busy')); ${HONEST}` },
    });
    expect(story((await box.run('--chunk-size', '2', '--json')).json())).toEqual(Array(2).fill('cheap first accepted'));
  });
});

describe('stopping and resuming', () => {
  it.each(['SIGINT', 'SIGKILL'])(
    'after %s ends the workers, cleans up, and redoes no accepted chunk',
    async (signal) => {
      const hang = `if (items[0].includes('2') && !fs.existsSync(outside('child'))) {
      fs.writeFileSync(outside('child'), String(spawn('sleep', ['600']).pid)); await sleep(600000); }`;
      const box = project({ workers: { cheap: `${hang} ${HONEST}` } });
      const running = box.run('--chunk-size', '2', '--parallel', '1');
      const child = await until(() => existsSync(join(box.root, 'child')) && Number(box.read('../child')));
      expect(await box.waybill(['run', '--resume'])).toMatchObject({
        code: 3,
        stderr: expect.stringContaining('is running'),
      });
      running.child.kill(signal);
      if (signal === 'SIGINT')
        expect(await running).toMatchObject({ code: 3, stdout: expect.stringMatching(/2 of 4 accepted.*--resume/s) });
      await until(() => !isAlive(child) && !isAlive(box.calls()[1].pid) && box.leftovers().length === 0);

      expect((await box.waybill(['log', '--json'])).json()).toMatchObject([{ verdict: 'abandoned' }]);
      expect((await box.run('--dry-run')).stdout).toMatch(/was the same work.*--resume/);

      box.git('gc', '--quiet', '--prune=now');
      const result = (await box.waybill(['run', '--resume', '--json'])).json();
      expect(story(result)).toEqual(['cheap first accepted', 'cheap first abandoned', 'cheap retry accepted']);
      expect([box.calls().length, box.done()]).toEqual([3, box.items]);
    },
  );

  it('gives the same tree as a clean run when it is killed at random points', async () => {
    // Appending shows any work that is done or applied twice.
    const body = (share) =>
      `for (const item of items) if (draw(item, '${share}') >= ${share}) fs.appendFileSync(item, 'new\\n'); report();`;
    const setup = { size: 40, workers: { cheap: body(0.2), dear: body(0) } };
    const [clean, killed] = [project(setup), project(setup)];
    const began = Date.now();
    const expected = (await clean.run('--chunk-size', '5', '--json')).json();
    const span = Date.now() - began;
    const random = seededRandom('kills');
    for (let kill = 0; kill < 8; kill++) {
      const running = killed.run('--resume', '--chunk-size', '5');
      const timer = setTimeout(() => running.child.kill('SIGKILL'), span * (0.1 + random.below(40) / 100));
      await running;
      clearTimeout(timer);
    }
    const result = (await killed.run('--resume', '--chunk-size', '5', '--json')).json();
    expect([result.verdict, killed.git('diff')]).toEqual(['accepted', clean.git('diff')]);
    const judged = ({ attempts }) =>
      attempts
        .flatMap(({ chunk, worker, verdict }) => (verdict === 'abandoned' ? [] : [`${chunk} ${worker} ${verdict}`]))
        .sort();
    expect(judged(result)).toEqual(judged(expected));
    expect((await killed.waybill(['log', '--json'])).json()).toHaveLength(1);
    await until(() => killed.leftovers().length === 0);
  });

  it('stops a batch whose workers cannot run, and finishes it later on the same rung', async () => {
    const box = project({
      size: 8,
      workers: { cheap: `if (!fs.existsSync(outside('login'))) process.exit(1); ${HONEST}`, dear: HONEST },
    });
    expect([(await box.run('--chunk-size', '1', '--parallel', '1')).code, box.calls().length]).toEqual([3, 3]);
    box.write({ '../login': '' });
    expect([(await box.waybill(['run', '--resume', '--parallel', '4'])).code, box.done()]).toEqual([0, box.items]);
    expect(box.calls().map(({ name }) => name)).toEqual(Array(11).fill('cheap'));
  });
});
