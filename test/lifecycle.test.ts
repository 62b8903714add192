// One contract for every way in which work starts: the same limits, the same end after a kill, and a way to go on.
import { spawn } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Ledger } from '../src/ledger/ledger.js';
import { recordResponses } from '../src/ledger/responses.js';
import { attempts, recordDispatch } from '../src/ledger/writable.js';
import { log, report } from '../src/library/ledger.js';
import { serveDashboard } from '../src/web/server.js';
import { connect } from './mcp/support.js';
import { isAlive, project, until } from './run/support.js';
import { tableFor } from './support/asker.js';
import { playHost } from './support/hook-events.js';
import { cliFile } from './support/scratch.js';
import { scriptedApi } from './support/scripted-api.js';

const ADVICE = 'Yes.\nEND OF REPORT';
/** It waits while the file `hold` is there, and then does what its stage asks. */
const WORKER = `while (fs.existsSync(outside('hold'))) await sleep(20);
const names = [...brief.matchAll(/^<item-\\w+ name="(.*)">$/gm)].map(([, name]) => '| ' + name + ' | seen | |');
if (process.env.WAYBILL_STAGE === 'work') { items.forEach(fix); report(); }
else if (process.env.WAYBILL_STAGE === 'screen') console.log(['| item | mark | why |', '|---|---|---|', ...names, 'END OF REPORT'].join('\\n'));
else console.log(${JSON.stringify(ADVICE)});`;
/** The one kind of process that the hook starts. */
const CHECK = `if [ -e ../hold ]; then echo "{\\"pid\\": $$}" >> ../calls.jsonl; fi
while [ -e ../hold ]; do sleep 0.05; done
grep -q new src/f000.txt`;
const CONTRACT = '```waybill\nstep: Replace old with new.\noutput: The file.\ncheck: sh check.sh\n```';
const DONE =
  '| item | status | files | verified | questions |\n|---|---|---|---|---|\n| task | done | | | |\nEND OF REPORT';

function setUp(limits, { workers = {}, policy = {}, ...rest } = {}) {
  const files = {
    'check.sh': CHECK,
    'audit.yaml': '{ items: src/*, question: Bad?, sample: 0, chunk: { items: 1 } }',
    'decide.yaml': 'key: id\nsources: { a: { file: a.csv } }',
    'a.csv': 'id\n1\n2\n',
  };
  const box = project({
    size: 2,
    files,
    workers: { cheap: WORKER, ...workers },
    policy: { ladder: ['cheap'], limits, checks: { allow: ['sh check.sh'] }, ...policy },
    ...rest,
  });
  const ledger = new Ledger(box.state);
  const exec = box.exec;
  const children = [];
  onTestFinished(() => {
    for (const child of children) child.kill('SIGKILL');
    ledger.close();
  });
  return Object.assign(box, {
    ledger,
    host: playHost(box),
    exec(...args) {
      const running = exec(...args);
      children.push(running.child);
      return running;
    },
    newestProcess: () => children.at(-1),
    hold: () => box.write({ '../hold': '' }),
    release: () => rmSync(join(box.root, 'hold')),
    verdicts: (table = 'dispatches') => ledger.all(`SELECT verdict FROM ${table}`).map(({ verdict }) => verdict),
    /** The most attempts that were ever open together. */
    mostAtOnce: () =>
      ledger.get(`SELECT max((SELECT count(*) FROM attempts AS other
        WHERE other.id <= own.id AND coalesce(other.endedAt, 9e15) > own.startedAt)) AS most FROM attempts AS own`)
        .most,
  });
}

const COMMANDS = {
  run: ['run', 'work.yaml', '--chunk-size', '1'],
  audit: ['audit', 'audit.yaml', '--fresh'],
  consult: ['consult', 'Is it safe?'],
  'consult --labels': ['consult', '--labels'],
  'decide --explain': ['decide', 'decide.yaml', '--explain', '--worker', 'cheap'],
};
const MAIN = ['run', 'audit', 'consult'];

/** A host's worker that holds a slot. The host is this process, or one that has nothing to do with it. */
async function hostWorker(box, { above }) {
  const stranger = above ? null : spawn('sleep', ['600']);
  onTestFinished(() => stranger?.kill());
  const worker = await box.host.dispatch('Look around.');
  await worker.start({ CLAUDE_PID: String(stranger?.pid ?? process.pid) });
  return worker;
}

function spend(box, outputTokens) {
  const dispatchId = recordDispatch(box.ledger, { source: 'hook', verdict: 'unverified' }, 'Earlier work.');
  const attemptId = attempts.insert(box.ledger, { dispatchId, reason: 'first', startedAt: 1, endedAt: 2 });
  const tokens = { input: 0, output: outputTokens, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0 };
  const response = { key: dispatchId, model: 'claude-haiku-4-5', at: new Date().setHours(0, 0, 0, 0), tokens };
  recordResponses(box.ledger, [response], { dispatchId, attemptId });
}

describe('limits.parallel', () => {
  it.each(Object.keys(COMMANDS))("makes %s wait for a host's worker, and then the host for it", async (door) => {
    const box = setUp({ parallel: 1 });
    const worker = await hostWorker(box, { above: false });
    box.hold();
    const running = box.waybill(COMMANDS[door]);
    await until(() => box.verdicts().length > 1);
    await sleep(300);
    expect(box.calls()).toEqual([]);

    await worker.stop('Done.');
    await until(() => box.calls().length > 0);
    expect((await box.host.dispatch('More.')).denial).toContain('limits.parallel');
    box.release();
    await running;
    expect(box.mostAtOnce()).toBe(1);
    expect((await box.host.dispatch('More.')).denial).toBeUndefined();
  });

  it('holds across three audits, two consultations and a run', async () => {
    const box = setUp({ parallel: 2 });
    box.hold();
    const all = ['audit', 'audit', 'audit', 'consult', 'consult', 'run'].map((door) => box.waybill(COMMANDS[door]));
    await until(() => box.verdicts().length === 6 && box.calls().length >= 2);
    box.release();
    expect((await Promise.all(all)).map(({ code }) => code)).toEqual([0, 0, 0, 0, 0, 0]);
    expect([box.calls().length, box.mostAtOnce()]).toEqual([10, 2]);
  });

  it.each(MAIN)("lends %s the slot of a host's worker that may be its caller, and no more", async (door) => {
    const box = setUp({ parallel: 1 });
    await hostWorker(box, { above: true });
    expect(await box.waybill(COMMANDS[door])).toMatchObject({ code: 0 });
    expect(box.mostAtOnce()).toBe(2);
  });

  it("lends a worker's slot to the consultation that it starts", async () => {
    const asks = `execSync(process.execPath + ' ${cliFile} consult Well? --worker cheap', { cwd: outside('my project') });`;
    const box = setUp({ parallel: 1 }, { workers: { asking: `${asks} items.forEach(fix); report();` } });
    const asking = { kind: 'command', command: ['node', 'asking.mjs'], env: ['WAYBILL_HOME', 'WAYBILL_POLICY'] };
    box.setPolicy({ limits: { parallel: 1 }, workers: { asking } });
    expect(await box.run('--worker', 'asking')).toMatchObject({ code: 0 });
    expect(box.verdicts()).toEqual(['accepted', 'unverified']);
  });
});

describe('limits.dayUsd', () => {
  it.each(Object.keys(COMMANDS))('lets %s start no worker once it is spent', async (door) => {
    const box = setUp({ dayUsd: 1 });
    spend(box, 200_000);
    const { stdout, stderr } = await box.waybill(COMMANDS[door]);
    expect(stdout + stderr).toContain('limits.dayUsd');
    expect(box.calls()).toEqual([]);
  });

  it('stops the hook once it is spent, at the prices of the moment', async () => {
    const box = setUp({ dayUsd: 1 });
    const denial = async () => (await box.host.dispatch('More.')).denial;
    spend(box, 100_000);
    expect(await denial()).toBeUndefined();
    spend(box, 100_000);
    expect(await denial()).toContain('has cost $1.00');
    box.write({ [join(box.state, 'prices.yaml')]: 'models: { claude-haiku-4-5: { input: 1, output: 50 } }' });
    expect(await denial()).toContain('has cost $10.00');
    box.write({ [join(box.state, 'cache/spend.json')]: '{"version": ' });
    expect(await denial()).toContain('has cost $10.00');
  });
});

describe('limits.dispatchUsd', () => {
  const answerTo = (brief) => (brief.includes('| item | mark') ? tableFor(brief, () => 'flag | x') : ADVICE);

  // Each call costs a dollar. One at a time, the third must not start.
  it.each([
    ['run', ['run', 'work.yaml', '--chunk-size', '1']],
    ['audit, over both of its stages', ['audit', 'audit.yaml']],
    ['consult, over all of its advisers', ['consult', 'Well?', '--worker', 'a,b,c']],
  ])('stops %s', async (_, command) => {
    const api = await scriptedApi(({ prompt }) => ({ text: answerTo(prompt), usage: { output: 200_000 } }));
    const paid = { kind: 'api', protocol: 'anthropic', model: 'claude-haiku-4-5', baseUrl: api.url };
    const box = setUp({}, { contract: { scope: [], check: 'grep -q never "$REPORT"' } });
    box.setPolicy({ ladder: ['a'], workers: { a: paid, b: paid, c: paid }, limits: { dispatchUsd: 2, parallel: 1 } });
    const { stdout } = await box.waybill(command);
    expect(stdout).toContain('limits.dispatchUsd');
    expect(api.requests).toHaveLength(2);
  });

  it('stops an audit at its budget, though four calls could run at once', async () => {
    const api = await scriptedApi(({ prompt }) => ({ text: answerTo(prompt), usage: { output: 200_000 } }));
    const paid = { kind: 'api', protocol: 'anthropic', model: 'claude-haiku-4-5', baseUrl: api.url };
    const box = setUp({}, { size: 20 });
    const limitTo = (dispatchUsd) => box.setPolicy({ ladder: ['paid'], workers: { paid }, limits: { dispatchUsd } });
    limitTo(3);
    expect(await box.waybill(['audit', 'audit.yaml'])).toMatchObject({ code: 3 });
    expect(api.requests).toHaveLength(3);
    limitTo(5);
    await box.waybill(['audit', 'audit.yaml']);
    expect(api.requests).toHaveLength(5);
  });

  it("stops the hook's send-back", async () => {
    const box = setUp({ dispatchUsd: 0.5 });
    const worker = await box.host.dispatch(CONTRACT);
    expect((await worker.stop(DONE, { usage: { output_tokens: 200_000 } })).sendBack).toBeUndefined();
    expect((await worker.returned()).told).toContain('limits.dispatchUsd');
  });
});

/** Each starts work that hangs, and gives the way to go on after a kill, with the verdict that must come of that. */
const KILLABLE = {
  async 'the hook, at the gate'(box) {
    box.hold();
    box.host.start('PreToolUse', box.host.payload('PreToolUse', box.host.call(CONTRACT)));
    return async () => {
      const worker = await box.host.dispatch(CONTRACT);
      worker.edit({ 'src/f000.txt': 'new\n' });
      await worker.stop(DONE);
      return 'accepted';
    };
  },
  async 'the hook, at a stop'(box) {
    const worker = await box.host.dispatch(CONTRACT);
    await worker.start({ CLAUDE_PID: String(process.pid) });
    worker.edit({ 'src/f000.txt': 'new\n' });
    box.hold();
    const stop = { agent_id: worker.agentId, agent_type: 'general-purpose', last_assistant_message: DONE };
    box.host.start('SubagentStop', box.host.payload('SubagentStop', stop));
    // The host lives on, and still delivers the result.
    return async () => {
      expect((await worker.returned(DONE)).told).toContain('is accepted');
      return 'accepted';
    };
  },
  run: (box) => hanging(box, ['run', 'work.yaml'], ['run', '--resume'], 'accepted'),
  audit: (box) => hanging(box, ['audit', 'audit.yaml'], ['audit', 'audit.yaml'], 'unverified'),
  consult: (box) => hanging(box, COMMANDS.consult, COMMANDS.consult, 'unverified'),
};

function hanging(box, command, again, verdict) {
  box.hold();
  box.waybill(command);
  return async () => {
    expect(await box.waybill(again)).toMatchObject({ code: 0 });
    return verdict;
  };
}

async function kill(box, signal) {
  await until(() => box.calls().length > 0);
  // A process is listed for ending just after it starts, and a crowded machine can stretch that moment.
  await sleep(300);
  const child = box.newestProcess();
  child.kill(signal);
  await until(() => !isAlive(child.pid) && box.calls().every(({ pid }) => !isAlive(pid)));
}

describe.each(['SIGKILL', 'SIGTERM'])('after %s', (signal) => {
  it.each(Object.keys(KILLABLE))('%s leaves nothing running, frees its slot, and can go on', async (door) => {
    const box = setUp({ parallel: 1 });
    const goOn = await KILLABLE[door](box);
    await kill(box, signal);
    await until(() => box.leftovers().every((name) => name.startsWith('waybill-check-')));

    expect(await log({}, { env: box.env })).toMatchObject([{ verdict: 'abandoned' }]);
    expect(box.verdicts('attempts').filter((verdict) => verdict !== 'abandoned')).toEqual([]);
    box.release();
    const verdict = await goOn();
    expect(box.verdicts().at(-1)).toBe(verdict);
  });
});

it('shows killed work as abandoned to whoever looks first, though it was only waiting for a slot', async () => {
  const box = setUp({ parallel: 1 });
  box.hold();
  box.waybill(COMMANDS.consult);
  await until(() => box.calls().length > 0);
  const first = box.newestProcess();
  box.waybill(COMMANDS.audit);
  await until(() => box.verdicts().length === 2);
  const waiting = box.newestProcess();
  waiting.kill('SIGKILL');
  await until(() => !isAlive(waiting.pid));
  first.kill('SIGKILL');
  await until(() => !isAlive(first.pid));
  expect(box.verdicts()).toEqual(['running', 'running']);

  const readers = {
    log: async (env) => (await box.waybill(['log'], { env })).stdout,
    report: async (env) => (await box.waybill(['report', '--json'], { env })).json().outcomes.verdicts,
    library: async (env) => (await report({}, { env })).outcomes.verdicts,
    mcp: async (env) => (await (await connect({ ...box, env })).call('log', {})).text,
    async dashboard(env) {
      const { url, close } = await serveDashboard(env.WAYBILL_HOME);
      onTestFinished(close);
      return /<tbody>.*<\/tbody>/s.exec(await (await fetch(`${url}dispatches`)).text())[0];
    },
  };
  for (const [name, read] of Object.entries(readers)) {
    const home = join(box.root, name);
    cpSync(box.state, home, { recursive: true });
    const shown = JSON.stringify(await read({ ...box.env, WAYBILL_HOME: home }));
    expect(shown, name).toMatch(/"abandoned","count":2|abandoned.*abandoned/i);
    expect(shown, name).not.toMatch(/running/i);
  }
});
