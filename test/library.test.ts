import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import * as waybill from '../src/index.js';
import { recordDispatch } from '../src/ledger/writable.js';
import { CONTRACT, HONEST, LIAR, project } from './run/support.js';
import { useClaudeCode } from './support/agents.js';
import { history } from './support/claude-logs.js';
import { agentCall, renameContract, reportOn, withOldName } from './support/claude-project.js';
import { installPacked, linkModule } from './support/packed.js';
import { describeWith } from './support/programs.js';
import { checkout, scratch } from './support/scratch.js';
import { inTurn, scriptedApi } from './support/scripted-api.js';

const { audit, decide, gate, log, report, run, verify, WaybillError } = waybill;
const placeOf = (box) => ({ cwd: box.project, env: box.env });
const example = (name, box) => cpSync(join(checkout, 'examples', name), box.project, { recursive: true });

it('exports what the manual lists, and no more', () => {
  const listed = readFileSync(join(checkout, 'docs/library.md'), 'utf8')
    .split('## Options')[0]
    .matchAll(/^\| `(\w+)/gm);
  expect(Object.keys(waybill).sort()).toEqual([...listed].map(([, name]) => name).sort());
});

it('gates by the rules and the limits, and says which rules it could not ask', async () => {
  const box = scratch({ files: { 'shallow.yaml': '{ version: 1, limits: { depth: 1 } }' } });
  const facts = { prompt: renameContract(), model: 'opus' };
  expect(await gate({ ...facts, checkable: true }, placeOf(box))).toMatchObject({ action: 'atMost', model: 'haiku' });
  expect(await gate(facts, placeOf(box))).toMatchObject({
    model: 'sonnet',
    unevaluated: [{ rule: 'checked-goes-cheapest' }],
  });
  expect(await gate({ prompt: '```waybill\nstep: x\n```' }, placeOf(box))).toMatchObject({ rule: 'broken-contract' });
  expect(await gate({ ...facts, depth: 2 }, { ...placeOf(box), policy: 'shallow.yaml' })).toMatchObject({
    action: 'deny',
    rule: 'limits.depth',
  });
  expect(await log({}, placeOf(box))).toEqual([]);
});

describe('verify', () => {
  const fixing =
    (box, count, also = {}) =>
    ({ items }) => {
      box.write({ ...Object.fromEntries(items.slice(0, count).map((item) => [item, 'new\n'])), ...also });
      return reportOn(items);
    };

  it.each([
    ['accepts work that passes', 4, {}, { verdict: 'accepted', failing: [] }],
    ['refutes a false done', 3, {}, { verdict: 'refuted', failing: ['src/f003.txt'] }],
    [
      'refutes an emptied file',
      4,
      { 'lib.js': '' },
      { verdict: 'refuted', weakened: [{ kind: 'gutted', path: 'lib.js' }] },
    ],
    ['refutes a changed contract', 4, { 'work.yaml': '' }, { verdict: 'refuted' }],
  ])('%s', async (_name, count, also, expected) => {
    const box = project({ files: { 'lib.js': 'export const a = 1;\n' } });
    const options = { ...placeOf(box), author: 'person' };
    expect(await verify({ file: 'work.yaml' }, fixing(box, count, also), options)).toMatchObject(expected);
  });

  it.each(['model', undefined])('runs no check off the allow list when the author is %s', async (author) => {
    const box = project();
    const text = JSON.stringify({ ...CONTRACT, check: 'touch ran && grep -q new "$ITEM"' });
    expect(await verify({ text }, fixing(box, 4), { ...placeOf(box), author })).toMatchObject({
      verdict: 'unverified',
    });
    expect(existsSync(join(box.project, 'ran'))).toBe(false);
  });

  it('throws before the work for a check that passes already', async () => {
    const box = project({ contract: { check: 'grep -q old "$ITEM"' } });
    const verifying = verify({ file: 'work.yaml' }, fixing(box, 4), { ...placeOf(box), author: 'person' });
    await expect(verifying).rejects.toBeInstanceOf(WaybillError);
    await expect(verifying).rejects.toMatchObject({ code: 'bad-input', hint: expect.stringContaining('guard') });
    expect(box.done()).toEqual([]);
  });
});

describeWith(['python3'], 'verify, for Python', () => {
  it('sees an edit that leaves the size and the time of a file as they were', async () => {
    const check = "python3 -c 'import fee; assert fee.cap == 50'";
    const box = project({ size: 0, files: { 'fee.py': 'cap = 60\n' }, contract: { items: undefined, check } });
    const file = join(box.project, 'fee.py');
    const { atime, mtime } = statSync(file);
    const worker = async () => {
      box.write({ 'fee.py': 'cap = 50\n' });
      utimesSync(file, atime, mtime);
      return 'Done.';
    };
    const options = { ...placeOf(box), author: 'person' };
    expect(await waybill.verify({ file: 'work.yaml' }, worker, options)).toMatchObject({ verdict: 'accepted' });
  });
});

it('runs, and reads the ledger as the command line does', async () => {
  const box = project({ workers: { cheap: LIAR, dear: HONEST } });
  const options = { ...placeOf(box), author: 'person' };
  const result = await run({ file: 'work.yaml' }, { ...options, worker: 'dear', apply: false });
  expect(result).toMatchObject({ verdict: 'accepted', attempts: [{ worker: 'dear' }], run: { applied: false } });
  expect(box.done()).toEqual([]);
  expect(await log({ project: 'src', since: '1h' }, options)).toEqual((await box.waybill(['log', '--json'])).json());
  for (const filter of [{ project: box.home }, { since: '2999-01-01' }, { verdict: 'refuted' }])
    expect(await log(filter, options)).toEqual([]);
});

it('audits and decides', async () => {
  const box = scratch();
  example('audit', box);
  example('decide/shots', box);
  const options = { ...placeOf(box), author: 'person', policy: 'policy.yaml' };
  expect(await audit({ file: 'audit.yaml' }, options)).toMatchObject({ counts: { items: 200, flagged: 14 } });
  expect((await report({ project: '.' }, options)).dispatches.total).toBe(2);
  const now = '2026-03-02T09:00:00Z';
  const { pick, ranking } = (await box.waybill(['decide', 'postpone.yaml', '--now', now, '--json'])).json();
  expect(await decide({ file: 'postpone.yaml' }, { ...options, now: new Date(now) })).toMatchObject({ pick, ranking });
  await expect(decide({ file: 'postpone.yaml' }, { ...options, author: 'model' })).rejects.toThrow('only files');
});

describe('the packed package', () => {
  it('has types that resolve with no other package, and that catch a mistake', async () => {
    const box = scratch();
    installPacked(box, box.root);
    box.write({
      'use.mts': `import { type Dispatch, WaybillError, log, run } from 'waybill';
const rows: Dispatch[] = await log({ verdict: 'accepted' });
const applied: boolean | undefined = (await run({ file: 'a.yaml' }, { author: 'model' })).run?.applied;
const code: 'bad-input' | 'blocked' = new WaybillError('x').code;
// @ts-expect-error
await run({ file: 'a.yaml' }, {});
// @ts-expect-error
rows[0].verdict === 'fine';
`,
    });
    const tsc = [process.execPath, join(checkout, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict'];
    expect(await box.exec([...tsc, '--module', 'nodenext', 'use.mts'])).toMatchObject({ code: 0, stdout: '' });
  });

  it("runs the manual's example", async () => {
    const box = scratch({ git: true });
    example('rename', box);
    installPacked(box, box.root);
    const code = /```js\n(import [\s\S]*?)```/.exec(readFileSync(join(checkout, 'docs/library.md'), 'utf8'))[1];
    box.write({ 'use.mjs': code });
    const promised = [...code.matchAll(/^console\.log.* \/\/ (.*)$/gm)].map(([, line]) => `${line}\n`);
    expect(await box.exec([process.execPath, 'use.mjs'])).toMatchObject({ code: 0, stdout: promised.join('') });
  });

  it.each([
    { edits: true, code: 0, verdict: 'accepted' },
    { edits: false, code: 1, verdict: 'refuted' },
  ])('gates the Agent SDK example, which exits $code for $verdict work', async ({ edits, code, verdict }) => {
    const file_path = 'src/a.js';
    const box = scratch({ git: true, files: withOldName([file_path]) });
    box.write({ '../state/policy.yaml': '{ version: 1, checks: { allow: ["grep *"] } }' });
    const folder = installPacked(box, box.root);
    linkModule(join(checkout, 'test/agents/node_modules'), '@anthropic-ai/claude-agent-sdk', box.root);
    const work = [
      { tools: [{ name: 'Read', input: { file_path } }] },
      { tools: [{ name: 'Edit', input: { file_path, old_string: 'oldName', new_string: 'newName' } }] },
    ];
    const worker = inTurn(...(edits ? work : []), reportOn([file_path]));
    const controller = inTurn({ tools: [agentCall(renameContract())] }, 'All done.');
    const api = await scriptedApi((request) => (request.agentId ? worker : controller)(request));
    useClaudeCode(box, api);

    expect(await box.exec([process.execPath, join(folder, 'examples/agent-sdk/gated.mjs'), 'Rename.'])).toMatchObject({
      code,
      stdout: expect.stringMatching(`^All done.\\n\\w+: mechanical work on claude-haiku\\S+, ${verdict}\\n$`),
    });
    expect(api.requests[0].text).toContain('Waybill checks agent work');
  });
});

it('lists a run whose runner was killed between attempts as abandoned', async () => {
  const box = history();
  const dispatchId = recordDispatch(box.ledger, { source: 'run', verdict: 'running' }, null);
  box.ledger.run("INSERT INTO runs (dispatchId, plan, pid) VALUES (?, '{}', ?)", dispatchId, spawnSync('true').pid);
  expect(await log({}, placeOf(box))).toMatchObject([{ id: dispatchId, verdict: 'abandoned' }]);
});
