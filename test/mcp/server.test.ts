import { cpSync, existsSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CONTRACT, HONEST, isAlive, LIAR, project, until } from '../run/support.js';
import { askerWith, exhibitsIn, tableFor } from '../support/asker.js';
import { checkout, scratch } from '../support/scratch.js';
import { connect } from './support.js';

const policy = { checks: { allow: ['grep *'] } };
const contractOf = (more = {}) => JSON.stringify({ ...CONTRACT, ...more });
const WAITS = `while (fs.existsSync(outside('wait')) && items.includes('src/f059.txt')) await sleep(20); ${HONEST}`;

it('offers five tools in few words', async () => {
  const { tools } = await (await connect(scratch())).client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(['run', 'audit', 'consult', 'decide', 'log']);
  expect(JSON.stringify(tools).length).toBeLessThan(3200);
});

describe('run', () => {
  it('escalates, applies, reports progress, and shows in the log', async () => {
    const box = project({ policy, workers: { cheap: LIAR, dear: HONEST } });
    const { call } = await connect(box);
    const progress = [];
    const result = await call('run', { contract: contractOf() }, { onprogress: (each) => progress.push(each) });
    expect(result).toMatchObject({ isError: false, verdict: 'accepted', applied: true, digest: result.text });
    expect(result.text).toMatch(/cheap, first: refuted[\s\S]*dear, escalation: accepted/);
    expect(box.done()).toEqual(box.items);
    expect(progress.map(({ message }) => message)).toEqual(['work: 0 of 4', 'work: 4 of 4']);
    expect(progress[1].progress).toBeGreaterThan(progress[0].progress);

    expect(await call('log', {})).toMatchObject({ total: 1, ids: [result.id] });
    expect(await call('log', { waiting: true })).toMatchObject({ total: 0 });
    expect((await call('log', { dispatch: result.id })).text).toContain('The worker had said done.');
    expect((await call('log', { dispatch: result.id, report: true })).text).toContain('> END OF REPORT');
  });

  it.each(['the same call', 'its id'])('ends its workers when cancelled, and goes on by %s', async (way) => {
    const box = project({ size: 60, policy, workers: { cheap: WAITS }, files: { '../wait': '' } });
    const { call } = await connect(box);
    const cancel = new AbortController();
    const onprogress = ({ message }) => message === 'work: 30 of 60' && cancel.abort();
    await expect(call('run', { file: 'work.yaml' }, { signal: cancel.signal, onprogress })).rejects.toThrow();
    await until(async () => (await call('log', {})).text.includes('abandoned'));
    expect(box.calls().filter(({ pid }) => isAlive(pid))).toEqual([]);
    expect(box.done()).toEqual([]);

    rmSync(join(box.root, 'wait'));
    const before = box.calls().length;
    const [id] = (await call('log', {})).ids;
    expect(await call('run', way === 'its id' ? { dispatch: id } : { file: 'work.yaml' })).toMatchObject({
      id,
      verdict: 'accepted',
    });
    expect(box.calls().slice(before)).toMatchObject([{ items: box.items.slice(30) }]);
    expect(box.done()).toEqual(box.items);
  });

  it.each(['SIGINT', 'SIGKILL', 'the end of stdin'])(
    'leaves no worker after %s, and a new server goes on',
    async (end) => {
      const box = project({ size: 60, policy, workers: { cheap: WAITS }, files: { '../wait': '' } });
      const { call, transport } = await connect(box);
      const { pid } = transport;
      const running = call('run', { file: 'work.yaml' }).catch(() => {});
      await until(() => box.calls().length === 2);
      if (end.startsWith('SIG')) process.kill(pid, end);
      else transport._process.stdin.end();
      await running;
      await until(() => !isAlive(pid) && box.calls().every((each) => !isAlive(each.pid)));

      rmSync(join(box.root, 'wait'));
      const again = await connect(box);
      expect(await again.call('run', { file: 'work.yaml' })).toMatchObject({ verdict: 'accepted' });
      expect(await again.call('log', {})).toMatchObject({ total: 1 });
    },
  );

  it.each(['contract', 'file'])('runs no command off the allow list, given as a %s', async (key) => {
    const box = project({ policy });
    const contract = contractOf({ check: `touch ${box.root}/ran && grep -q new "$ITEM"` });
    box.write({ 'mine.yaml': contract });
    const result = await (await connect(box)).call('run', { [key]: key === 'file' ? 'mine.yaml' : contract });
    expect(result).toMatchObject({
      verdict: 'unverified',
      applied: false,
      text: expect.stringContaining('checks.allow'),
    });
    expect(existsSync(join(box.root, 'ran'))).toBe(false);
  });

  it('holds a named worker to the rules, even one that is off the ladder', async () => {
    const workers = { haiku: { kind: 'command', model: 'haiku', command: ['node', 'cheap.mjs'] } };
    const rules = [{ id: 'cheap', atMost: 'haiku' }];
    const box = project({ policy: { ...policy, workers, ladder: ['haiku'], rules } });
    const { text } = await (await connect(box)).call('run', { file: 'work.yaml', worker: 'fable' });
    expect(text).toContain('haiku, first: accepted');
  });

  it("refuses to resume a person's run, and to touch another project's", async () => {
    const box = project({ size: 60, policy, workers: { cheap: WAITS }, files: { '../wait': '' } });
    const running = box.run('--json');
    await until(() => box.calls().length === 2);
    running.child.kill('SIGINT');
    const { id: dispatch } = (await running).json();
    expect((await (await connect(box)).call('run', { dispatch })).text).toContain('only a person may resume it');

    const cwd = `${box.project} two`;
    mkdirSync(cwd);
    const { call } = await connect(box, { cwd });
    for (const tool of ['run', 'log']) expect((await call(tool, { dispatch })).text).toContain('another project');
    expect(await call('log', {})).toMatchObject({ total: 0 });
  });

  it('serves calls side by side', async () => {
    // Neither worker finishes until both have started.
    const meets = `while (fs.readFileSync(outside('calls.jsonl'), 'utf8').trim().split('\\n').length < 2) await sleep(20);`;
    const box = project({ policy, workers: { cheap: meets + HONEST } });
    const { call } = await connect(box);
    const halves = [box.items.slice(0, 2), box.items.slice(2)];
    const results = await Promise.all(halves.map((items) => call('run', { contract: contractOf({ items }) })));
    expect(results).toMatchObject([{ applied: true }, { applied: true }]);
    expect(box.done()).toEqual(box.items);
  });

  it('denies what the policy would ask a person about', async () => {
    const box = project({ policy: { ...policy, rules: [{ id: 'sure', ask: 'Sure?' }] } });
    expect(await (await connect(box)).call('run', { file: 'work.yaml' })).toMatchObject({
      verdict: 'denied',
      text: expect.stringContaining('A person must agree: tell the user'),
    });
    expect(box.calls()).toEqual([]);
  });

  it('takes up a policy only once it is trusted, with no restart', async () => {
    const box = project({ policy });
    box.write({ '../state/policy.yaml': '{ version: 1, rules: [{ id: mine, deny: Not today. }] }' });
    box.write({ 'waybill.yaml': '{ version: 1, rules: [{ id: theirs, deny: Never. }] }' });
    delete box.env.WAYBILL_POLICY;
    const { call } = await connect(box);
    expect((await call('run', { file: 'work.yaml' })).text).toMatch(/denied by rule mine[\s\S]*is not trusted/);
    await box.waybill(['trust', '--yes']);
    expect((await call('run', { file: 'work.yaml' })).text).toContain('denied by rule theirs');
  });
});

it('refuses bad calls, and paths that leave the project, before any worker starts', async () => {
  const decision = (source) => JSON.stringify({ key: 'id', sources: { rows: source } });
  const outside = { '../away/rows.csv': 'id\nsecret\n', '../away/c.yaml': contractOf() };
  const box = project({ policy, files: outside });
  box.write({ 'command.yaml': decision({ command: ['touch', join(box.root, 'ran')] }) });
  symlinkSync(join(box.root, 'away'), join(box.project, 'link'));
  const audit = (items) => JSON.stringify({ items, question: 'Bad?' });
  const escapes = ['../away', 'link', join(box.root, 'away')].flatMap((away) => [
    ['run', { file: `${away}/c.yaml` }],
    ['run', { contract: contractOf({ items: `${away}/*` }) }],
    ['run', { contract: contractOf({ items: { file: `${away}/rows.csv`, key: 'id' } }) }],
    ['run', { contract: contractOf({ cwd: away }) }],
    ['audit', { file: `${away}/c.yaml` }],
    ['audit', { audit: audit(`${away}/*`) }],
    ['audit', { audit: audit({ file: `${away}/rows.csv`, key: 'id' }) }],
    ['decide', { file: `${away}/c.yaml` }],
    ['decide', { decision: decision({ file: `${away}/rows.csv` }) }],
    ['consult', { question: 'Well?', files: [`${away}/rows.csv`] }],
  ]);
  const rules = JSON.stringify({ permissions: { deny: ['Read(./keys.csv)'] } });
  box.write({ 'keys.csv': 'id\nsecret\n', '.claude/settings.json': rules });
  symlinkSync('keys.csv', join(box.project, 'alias.csv'));
  const denied = ['keys.csv', 'alias.csv'].flatMap((file) => [
    ['audit', { audit: audit([file]) }],
    ['audit', { audit: audit({ file, key: 'id' }) }],
    ['audit', { file }],
    ['decide', { file }],
    ['decide', { decision: decision({ file }) }],
    ['consult', { question: 'Well?', files: [file] }],
  ]);
  const { call } = await connect(box);
  for (const [tool, input, message = 'outside the project'] of [
    ...escapes,
    ...denied.map((refused) => [...refused, 'a `Read` rule']),
    ['decide', { file: 'command.yaml' }, 'only files are read here'],
    ['decide', { decision: decision({ url: 'http://127.0.0.1:9/rows' }) }, 'only files are read here'],
    ['decide', {}, 'give one of `decision` and `file`'],
    ['run', { file: 'work.yaml', contract: contractOf() }, 'give one of'],
    ['run', { file: 'work.yaml', worker: 'sh' }, 'no worker is named `sh`'],
    ['run', { file: 'work.yaml', author: 'person' }, 'author'],
    ['run', { contract: 'step: Do it.\nouput: x' }, 'contract:2:1'],
    ['run', { dispatch: 'nothing' }, 'no dispatch is named'],
    ['consult', { question: 'Well?', workers: ['constructor'] }, 'no worker is named'],
    ['consult', { question: 'Well?', base: '--output=x' }, 'git knows no commit'],
  ]) {
    expect({ input, ...(await call(tool, input)) }).toEqual({
      input,
      isError: true,
      text: expect.stringContaining(message),
    });
  }
  expect(box.calls()).toEqual([]);
  expect(existsSync(join(box.root, 'ran'))).toBe(false);
});

it('serves nothing from a folder that holds the home folder', async () => {
  const box = scratch();
  expect(await (await connect(box, { cwd: box.root })).call('log', {})).toMatchObject({
    isError: true,
    text: expect.stringContaining('start it in a project'),
  });
});

it('audits many rows into a short digest, and consults', async () => {
  const rows = Array.from({ length: 300 }, (_, index) => `row-${index}`);
  const { box, briefs } = await askerWith(
    {
      screen: (brief) => tableFor(brief, () => 'flag | odd'),
      judge: (brief) => tableFor(brief, () => `problem | ${'wordy '.repeat(100)}`),
      adviser: () => 'Answer: No.\u001b[2J\nEND OF REPORT',
    },
    { files: { 'rows.csv': ['id', ...rows].join('\n'), 'plan.md': 'the plan' } },
  );
  const { call } = await connect(box);
  const audit = '{ items: { file: rows.csv, key: id }, question: Bad?, screen: screen, judge: judge }';
  const audited = await call('audit', { audit });
  expect(audited).toMatchObject({ finished: true, counts: { items: 300, findings: 300 }, missedAtMost: 0 });
  expect(audited.text).toContain('and 280 more');
  expect(audited.text.length).toBeLessThan(6000);

  const advice = await call('consult', { question: 'Safe?', files: ['*.md'], workers: ['adviser'] });
  expect(advice).toMatchObject({ advisers: [{ worker: 'adviser', status: 'answered' }] });
  expect(advice.text).toContain('> No.\n');
  expect(briefs.adviser[0]).toContain('the plan');
});

it('goes on with a cancelled audit, and asks about nothing that was answered', async () => {
  const cancel = new AbortController();
  const screen = (brief) =>
    briefs.screen.length === 2 ? (cancel.abort() ?? { hang: true }) : tableFor(brief, () => 'seen |');
  const { box, briefs, ledger } = await askerWith({ screen }, { files: { 'rows.csv': 'id\n1\n2\n' } });
  const audit =
    '{ items: { file: rows.csv, key: id }, question: Bad?, screen: screen, judge: screen, sample: 0, parallel: 1, chunk: { items: 1 } }';
  const { call } = await connect(box);
  await expect(call('audit', { audit }, { signal: cancel.signal })).rejects.toThrow();
  await until(() => ledger.get('SELECT 1 FROM audits WHERE pid IS NULL'));
  expect(await call('audit', { audit })).toMatchObject({ finished: true });
  expect(briefs.screen.map((brief) => exhibitsIn(brief)[0][0])).toEqual(['1', '2', '2']);
});

it('decides as the command line does', async () => {
  const box = scratch();
  cpSync(join(checkout, 'examples/decide/branches'), box.project, { recursive: true });
  const { pick, ranking } = (await box.waybill(['decide', 'delete.yaml', '--json'])).json();
  const { call } = await connect(box);
  for (const input of [{ file: 'delete.yaml' }, { decision: box.read('delete.yaml') }]) {
    expect(await call('decide', input)).toMatchObject({
      pick,
      counts: { eligible: ranking.length },
      text: expect.stringContaining('- main: long-lived'),
    });
  }
});
