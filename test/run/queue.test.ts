import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { useClaudeCode } from '../support/agents.js';
import { installPacked } from '../support/packed.js';
import { describeWith } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { HONEST, isAlive, LIAR, project, story, until } from './support.js';

/** Starts a process, and waits until it prints `ready`. It ends with the test. */
async function started(child, stream, ready) {
  let output = '';
  child[stream].on('data', (chunk) => {
    output += chunk;
  });
  onTestFinished(() => child.kill('SIGKILL'));
  await until(() => output.includes(ready));
  return child;
}

async function redis(box, ...args) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const flags = ['--port', String(port), '--bind', '127.0.0.1', '--save', '', '--dir', box.root, ...args];
  await started(spawn('redis-server', flags), 'stdout', 'Ready to accept');
  return `redis://127.0.0.1:${port}`;
}

/** Another machine: its own home and state, and no copy of the project. */
async function machine(policy, url, args = [], env = {}) {
  const box = scratch();
  const { child } = box.waybill(
    ['queue', 'serve', url, '--policy', policy, '--lease', '2', '--parallel', '1', ...args],
    { env },
  );
  return started(child, 'stderr', 'Serving');
}

// Two machines start their workers together, and only one of them can make the folder.
const HANGS_ONCE = `if (await fs.promises.mkdir(outside('first')).then(() => true, () => false)) {
  fs.writeFileSync(outside('hung'), String(process.ppid)); fs.appendFileSync(items[0], 'half'); await sleep(600000); }`;
const hungMachine = (box) => until(() => existsSync(join(box.root, 'hung')) && Number(box.read('../hung')));

/** A way to Redis whose traffic can be held up. */
async function link(url) {
  const sockets = [];
  const server = createServer((near) => {
    const far = connect(Number(new URL(url).port), '127.0.0.1');
    for (const socket of [near, far]) sockets.push(socket.on('error', () => {}));
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { url: `redis://127.0.0.1:${server.address().port}`, cut: () => sockets.map((socket) => socket.unpipe()) };
}

it("says how to install the queue's packages, which do not come with Waybill", async () => {
  const box = project();
  const cli = join(installPacked(box, box.root), 'dist/cli.js');
  expect(await box.exec([process.execPath, cli, 'run', 'work.yaml', '--queue', 'redis://127.0.0.1:1'])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('npm install --global bullmq@6 ioredis@5'),
  });
});

describeWith(['redis-server'], 'the queue', () => {
  it.each(['cut off from Redis', 'robbed of its lock'])('ends the worker of a machine that is %s', async (fault) => {
    const box = project({ size: 1, workers: { cheap: `${HANGS_ONCE} ${HONEST}` } });
    const url = await redis(box);
    const way = await link(url);
    const first = await machine(box.env.WAYBILL_POLICY, way.url);
    const running = box.run('--queue', url, '--json');
    await hungMachine(box);
    const [{ pid }] = box.calls();
    if (fault === 'cut off from Redis') {
      way.cut();
      await machine(box.env.WAYBILL_POLICY, url);
    } else {
      const unlock = "for _, key in ipairs(redis.call('keys', '*:lock')) do redis.call('del', key) end";
      await box.exec(['redis-cli', '-u', url, 'eval', unlock, '0']);
    }
    await until(() => !isAlive(pid));
    expect(story((await running).json())).toEqual(['cheap first accepted']);
    expect([box.read(box.items[0]), box.calls().length, isAlive(first.pid)]).toEqual(['new\n', 2, true]);
  });

  it.each(['SIGKILL', 'SIGTERM'])('gives a clean result when one of two machines gets %s mid-job', async (signal) => {
    const box = project({
      size: 6,
      workers: {
        cheap: `${HANGS_ONCE} items.filter((item) => !item.includes('5')).forEach(fix); report();`,
        dear: HONEST,
      },
    });
    box.write({ 'src/f000.txt': 'old, uncommitted\n' });
    const url = await redis(box);
    const machines = await Promise.all([1, 2].map(() => machine(box.env.WAYBILL_POLICY, url)));
    const running = box.run('--queue', url, '--chunk-size', '2', '--json');
    const pid = await hungMachine(box);
    machines.find((child) => child.pid === pid).kill(signal);

    const result = (await running).json();
    expect(story(result).sort()).toEqual([
      ...['cheap first accepted', 'cheap first accepted', 'cheap first refuted'],
      ...['cheap retry refuted', 'dear escalation accepted'],
    ]);
    expect(box.items.map(box.read)).toEqual(['new, uncommitted\n', ...Array(5).fill('new\n')]);
    expect(result.gaps).toEqual([expect.stringContaining('unknown cost')]);
    expect(box.calls().filter(({ cwd }) => cwd.startsWith(box.root))).toEqual([]);
  });

  it('collects a finished job after its submitter was killed, and does not pay twice', async () => {
    const box = project({ workers: { cheap: `while (!fs.existsSync(outside('go'))) await sleep(20); ${HONEST}` } });
    const url = await redis(box, '--requirepass', 'p@ss');
    const env = { REDISCLI_AUTH: 'p@ss' };
    expect(await box.run('--queue', url)).toMatchObject({ code: 3, stderr: expect.stringContaining('NOAUTH') });
    await machine(box.env.WAYBILL_POLICY, url, [], env);
    const running = box.run('--queue', url.replace('//', '//:p%40ss@'));
    await until(() => box.calls().length > 0);
    running.child.kill('SIGKILL');
    await running;
    box.write({ '../go': '' });
    expect((await box.waybill(['run', '--resume'], { env })).code).toBe(0);
    expect([box.calls().length, box.done()]).toEqual([1, box.items]);
    expect(readFileSync(join(box.state, 'ledger.db'), 'latin1')).not.toMatch(/p(@|%40)ss/);
  });

  it("runs a worker as the machine's own policy defines it, and believes nothing that it says", async () => {
    const [box, other] = [project(), project({ workers: { cheap: LIAR } })];
    const url = await redis(box);
    await machine(other.env.WAYBILL_POLICY, url);
    expect((await box.run('--queue', url, '--json')).json().verdict).toBe('refuted');
    expect([box.calls().length, other.calls().length, box.done()]).toEqual([0, 2, []]);
  });

  it("never sends back a value from the machine's own environment", async () => {
    const cheap = { kind: 'command', command: ['sh', '-c', 'echo "refused $KEY" >&2; exit 1'], env: ['KEY'] };
    const [box, other] = [project(), project({ policy: { workers: { cheap } } })];
    const url = await redis(box);
    await machine(other.env.WAYBILL_POLICY, url, [], { KEY: 'sk-live-4f9a0c77' });
    const { stdout } = await box.run('--queue', url, '--json');
    expect(stdout).toContain('refused [masked KEY]');
    expect(stdout).not.toContain('sk-live');
  });

  it("lets an agent run only the checks that the machine's own policy allows", async () => {
    const contract = { items: undefined, check: 'sh check.sh', guard: 'sh guard.sh' };
    const files = { 'check.sh': 'echo CHECK RAN; grep -q new src/f000.txt', 'guard.sh': 'echo GUARD RAN' };
    const box = project({ contract, files, policy: { ladder: ['haiku'] } });
    const commands = ['sed -i s/old/new/ src/f000.txt', contract.check, contract.guard];
    const api = await scriptedApi(
      inTurn({ tools: commands.map((command) => ({ name: 'Bash', input: { command } })) }, 'Done.'),
    );
    const other = project({ policy: { ladder: ['haiku'], checks: { allow: ['sh guard.sh'] } } });
    useClaudeCode(other, api);
    const url = await redis(box);
    await machine(other.env.WAYBILL_POLICY, url, [], other.env);
    const result = (await box.run('--queue', url, '--json')).json();
    expect(api.requests[1].latest.match(/\w+ RAN/g)).toEqual(['GUARD RAN']);
    expect([result.verdict, result.costUsd > 0]).toEqual(['accepted', true]);
    expect(result.run.notes).toEqual([
      'it changed src/f000.txt',
      expect.stringContaining('did not grant the worker `sh check.sh`'),
    ]);
  });

  it("is blocked by the machine's own rules, and waits where no machine offers the worker", async () => {
    const box = project({ workers: { cheap: HONEST, dear: HONEST } });
    const other = project({ policy: { rules: [{ id: 'small', when: 'dispatch.items > 2', deny: 'Too many.' }] } });
    const url = await redis(box);
    await machine(other.env.WAYBILL_POLICY, url);
    expect(await box.run('--queue', url)).toMatchObject({ code: 3, stdout: expect.stringContaining('Too many.') });
    const waiting = box.run('--queue', url, '--worker', 'dear');
    (await started(waiting.child, 'stderr', 'waiting for a machine to serve dear')).kill('SIGINT');
    expect([(await waiting).code, box.calls(), other.calls()]).toEqual([3, [], []]);
  });
});
