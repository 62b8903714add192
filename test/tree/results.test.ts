// A run's result from end to end: branches, samples and second verdicts, through the library and the command line.
import { describe, expect, it } from 'vitest';
import { apply, diff, rejudge, run, undo } from '../../src/index.js';
import { connect } from '../mcp/support.js';
import { CONTRACT, HONEST, LIAR, project } from '../run/support.js';
import { treeAt } from '../support/tree.js';

const WORK = { file: 'work.yaml' };
const WRONG = { check: 'grep -q newer -- "$ITEM"' };
const as = (box, more) => ({ cwd: box.project, env: box.env, author: 'person', onNotice() {}, ...more });
const correct = (box, more) => box.write({ 'work.yaml': JSON.stringify({ ...CONTRACT, ...more }) });
const idIn = ({ stdout }) => /Dispatch (\w+)/.exec(stdout)[1];

describe('run --branch', () => {
  it('commits accepted work and touches no file, and refuses a taken name before any worker', async () => {
    const box = project({ size: 2 });
    const before = treeAt(box.project);
    const { code, stdout } = await box.run('--branch', 'work');
    expect([code, treeAt(box.project), box.git('show', 'work:src/f001.txt')]).toEqual([0, before, 'new\n']);
    expect(stdout).toMatch(/new branch work \(\w+\): 2 files, \+2 -2 lines\. Your working tree is untouched\.\n/);
    expect(box.git('log', '-1', 'work')).toMatch(/Verdict: accepted.*Check: grep -q new/s);
    await expect(run(WORK, as(box, { branch: 'work' }))).rejects.toThrow('exists already');
    expect(box.calls()).toHaveLength(1);
  });

  it('makes no branch of refuted work', async () => {
    const box = project({ size: 1, contract: WRONG });
    const { code, stdout } = await box.run('--branch', 'work');
    expect([code, box.git('branch', '--list', 'work')]).toEqual([1, '']);
    expect(stdout).toMatch(/waybill apply \w+ --branch work\n.*waybill verify CONTRACT --dispatch/s);
  });

  it('follows a sample, for a model too, who can read the patch unless a file of it is private', async () => {
    const box = project({ size: 3, policy: { checks: { allow: ['grep *'] } } });
    const { call } = await connect(box);
    expect(await call('run', { file: 'work.yaml', sample: 0 })).toMatchObject({ isError: true });
    const { id, text } = await call('run', { file: 'work.yaml', sample: 1, branch: 'work' });
    expect([text, box.git('branch', '--list', 'work')]).toEqual([expect.stringMatching(/\+new.*Sample: 1 of 3/s), '']);
    expect(await call('run', { dispatch: id })).toMatchObject({ verdict: 'accepted', applied: false });
    expect([box.git('grep', '-l', 'new', 'work', '--', 'src').split('\n').length - 1, box.done()]).toEqual([3, []]);
    expect((await call('log', { dispatch: id, diff: true })).text).toContain('+++ b/src/f002.txt');
    box.write({ '.claude/settings.json': '{"permissions": {"deny": ["Read(./src/f002.txt)"]}}' });
    expect(await call('log', { dispatch: id, diff: true })).toMatchObject({ isError: true });
  });
});

describe('a second verdict', () => {
  it('accepts the chunks that a wrong check refuted, on top of newer edits, with no worker', async () => {
    const contract = { check: 'grep -q new -- "$ITEM" && test "$ITEM" != src/f002.txt -a "$ITEM" != src/f003.txt' };
    const box = project({ contract });
    const id = idIn(await box.run('--chunk-size', '2'));
    const calls = box.calls().length;
    expect((await diff(id, as(box))).files).toHaveLength(2);
    expect(await rejudge(id, WORK, as(box))).toMatchObject({ verdict: 'refuted', recorded: false });

    correct(box, { guard: 'test -f mine' });
    box.write({ mine: '' });
    const { code, stdout } = await box.waybill(['verify', 'work.yaml', '--dispatch', id]);
    expect([code, stdout]).toEqual([0, expect.stringContaining(`Dispatch ${id} was refuted, and is now accepted`)]);
    expect([box.calls().length, box.done(), box.leftovers()]).toEqual([calls, [], []]);

    box.git('add', 'mine');
    box.git('commit', '--quiet', '--message', 'Mine');
    await apply(id, as(box, { branch: 'work' }));
    expect(box.git('log', '-1', 'work')).toMatch(
      /4 of 4 accepted.*Guard: test -f mine.*verdict was\s+refuted\.\s+Waybill-/s,
    );
    expect(await apply(id, as(box))).toMatchObject({ verdict: 'accepted', changed: true });
    expect(box.done()).toEqual(box.items);
    await expect(rejudge(id, WORK, as(box))).rejects.toThrow('holds work of dispatch');
    expect([(await undo(id, as(box))).undone, box.done()]).toEqual([true, []]);
  });

  it('takes back an acceptance, and holds the contract and the work to all that a run does', async () => {
    const box = project({ size: 2, workers: { cheap: `fs.writeFileSync('also.js', ''); ${HONEST}` } });
    const { id } = await run(WORK, as(box, { apply: false }));
    const under = (more) => rejudge(id, { text: JSON.stringify({ ...CONTRACT, ...more }) }, as(box));
    await expect(under({ check: 'test -f "$ITEM"' })).rejects.toThrow('passes before the work');
    expect(await under({ protect: ['also.js'] })).toMatchObject({ verdict: 'refuted', earlier: 'accepted' });
    expect((await diff(id, as(box))).verdict).toBe('refuted');
    expect(await under({ guard: 'test -d src' })).toMatchObject({
      verdict: 'unverified',
      reason: expect.stringContaining('stays green'),
    });
    box.write({ 'src/f000.txt': 'mine\n' });
    await expect(under({})).rejects.toThrow('conflicts with newer edits in src/f000.txt');
  });

  it('can be of an earlier attempt, and of its answer', async () => {
    const worse = `if (again) { fs.writeFileSync(items[0], 'worse'); console.log('Sorry.'); ${LIAR} } else { console.log('Fine.'); ${HONEST} }`;
    const box = project({ size: 1, contract: WRONG, workers: { cheap: worse } });
    const { id } = await run(WORK, as(box));
    correct(box, { check: `${CONTRACT.check} && grep -q Fine "$REPORT"` });
    expect((await rejudge(id, WORK, as(box))).verdict).toBe('refuted');
    expect((await rejudge(id, WORK, as(box, { attempt: 1 }))).verdict).toBe('accepted');
    await apply(id, as(box));
    expect(box.read('src/f000.txt')).toBe('new\n');
  });
});
