import { once } from 'node:events';
import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { checkWrapper } from '../../src/workers/sandbox.js';
import { describeWith, findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { AGENT_KINDS, KINDS, workerOf } from './kinds.js';

const TRY_WRITES = 'touch inside.txt; touch ../outside.txt; touch .git/planted; echo tried\n';
const sandboxedScript = (script) => ({ command: ['sh', '-c', script], sandbox: true });

/** Serves on a port and on sockets of its own, and asks each with a client that obeys the proxy variables. */
const OWN_SERVERS = `
const ask = (...args) => require('node:util').promisify(require('node:child_process').execFile)('curl', ['-sf', ...args]);
const serve = (...at) => new Promise((up) => require('node:http').createServer((_, reply) => reply.end('own ')).listen(...at, function () { up(this.address()); }));
(async () => {
  const { port } = await serve(0, '127.0.0.1');
  for (const host of ['localhost', '127.0.0.1']) process.stdout.write((await ask(host + ':' + port)).stdout);
  for (const path of ['own.sock', process.env.TMPDIR + '/own.sock'])
    process.stdout.write((await ask('--unix-socket', await serve(path), 'localhost')).stdout);
  process.exit();
})();`;

/** A server outside the sandbox, which counts its connections. */
async function outsideServer(...place) {
  const server = Object.assign(
    createServer((_, reply) => reply.end('outside')),
    { reached: 0 },
  );
  server.on('connection', () => server.reached++).listen(...place);
  onTestFinished(() => server.close());
  await once(server, 'listening');
  return server;
}

describeWith(['bwrap', 'socat', 'rg', 'curl'], 'the sandbox', () => {
  it.each(AGENT_KINDS)('lets a real %s worker reach its API and write only its tree', async (name) => {
    const script = inTurn({ tools: [KINDS[name].shell('sh try.sh')] }, 'Done.');
    const { run, box, api } = await workerOf(name, script, { 'try.sh': TRY_WRITES });
    const result = await run({ access: 'edit', commands: ['sh try.sh'] }, { sandbox: true });

    expect(result).toMatchObject({ ending: { kind: 'whole' }, answer: 'Done.', place: { sandboxed: true } });
    expect(result.responses).toHaveLength(2);
    expect(api.requests[1].latest).toContain('tried');
    expect(box.git('status', '--porcelain')).toBe('?? inside.txt\n');
    expect([join(box.root, 'outside.txt'), join(box.project, '.git/planted')].filter(existsSync)).toEqual([]);
  });

  it.each(['command', 'codex'])('keeps a %s worker with read access from writing', async (name) => {
    const script = inTurn({ tools: [KINDS.codex.write('new.txt'), KINDS.codex.shell('sh try.sh')] }, 'tried');
    const { run, box } = await workerOf(name, script, { 'try.sh': TRY_WRITES });
    const result = await run({}, name === 'command' ? sandboxedScript('sh try.sh') : { sandbox: true });
    expect(result.answer).toContain('tried');
    expect(box.git('status', '--porcelain')).toBe('');
  });

  it('reaches the hosts in `network` and no other', async () => {
    const { run, api } = await workerOf('command', () => 'allowed');
    const other = await scriptedApi(() => 'other');
    const ask = ({ url }) => `curl -s -d '{"messages":[]}' ${url}/v1/chat/completions`;
    await run({}, { ...sandboxedScript(`${ask(api)}; ${ask(other)}`), network: [new URL(api.url).host] });
    expect([api.requests.length, other.requests.length]).toEqual([1, 0]);
  });

  it('leaves nothing behind when it is killed', async () => {
    const stop = new AbortController();
    const { run, box, api } = await workerOf('command', () => {
      stop.abort();
      return { hang: true };
    });
    const spec = sandboxedScript(`curl -s -d '{"messages":[]}' ${api.url}/v1/chat/completions`);
    const { ending } = await run(
      { access: 'edit', signal: stop.signal },
      { ...spec, network: [new URL(api.url).host] },
    );
    expect(ending).toEqual({ kind: 'blocked', why: 'it was stopped' });
    expect(box.git('status', '--porcelain')).toBe('');
    expect(readdirSync(box.env.TMPDIR)).toEqual([]);
  });

  it('runs a check with its input, environment, arguments and exit code', async () => {
    const box = scratch({ files: { 'try.sh': TRY_WRITES }, git: true });
    const wrap = checkWrapper({ kind: 'command', sandbox: true }, box.project);
    const check = wrap(['sh', '-c', 'sh try.sh; cat; echo "$ITEM" "$0"; exit 7', `it's ! $(text)`]);
    const result = await box.exec(check, { input: 'in ', env: { ITEM: '-a 甲' } });
    expect(result).toMatchObject({ code: 7, stdout: "tried\nin -a 甲 it's ! $(text)\n" });
    expect(existsSync(join(box.root, 'outside.txt'))).toBe(false);
  });

  const checkIn = (box, command, spec = {}) =>
    box.exec(checkWrapper({ kind: 'command', sandbox: true, ...spec }, box.project)(command));

  it('lets a check use servers of its own, on localhost and on unix sockets', async () => {
    const box = scratch({ git: true });
    expect(await checkIn(box, ['node', '-e', OWN_SERVERS])).toMatchObject({ code: 0, stdout: 'own own own own ' });
  });

  it('keeps a check from the ports and sockets outside it, also one that is bound later', async () => {
    const box = scratch({ git: true });
    const [early, late] = [join(box.home, 'early.sock'), join(box.env.TMPDIR, 'late.sock')];
    const name = `waybill-test-${process.pid}`;
    const [port, allowed] = [await outsideServer(0, '127.0.0.1'), await outsideServer(0, '127.0.0.1')];
    const servers = [port, await outsideServer(early), await outsideServer(`\0${name}`)];
    const [barred, listed] = [port, allowed].map((server) => `127.0.0.1:${server.address().port}`);
    const asks = `ln -sf '${early}' link; for way in ${barred} '--noproxy 127.0.0.1 ${barred}' '--unix-socket ${early} localhost' \\
      '--unix-socket link localhost' '--unix-socket ${late} localhost' 'localhost --abstract-unix-socket ${name}'
      do curl -sf $way; done; echo asked`;
    const script = `touch started; until test -e go; do sleep 0.05; done; ${asks}; curl -sf ${listed}`;
    const checking = checkIn(box, ['sh', '-c', script], { network: [listed] });
    await vi.waitUntil(() => existsSync(join(box.project, 'started')), { timeout: 60_000 });
    servers.push(await outsideServer(late));
    box.write({ go: '' });
    expect([(await checking).stdout, servers.map(({ reached }) => reached)]).toEqual(['asked\noutside', [0, 0, 0, 0]]);

    await box.exec(['sh', '-c', asks]);
    expect(servers.slice(0, 2).map(({ reached }) => reached)).toEqual([2, 2]);
  });

  it('allows a check no unix socket, and says so, where they could not be kept private', async () => {
    const box = scratch({ git: true });
    writeFileSync(join(box.root, 'bin/mount'), '#!/bin/sh\necho "no overlay here" >&2; exit 32\n', { mode: 0o755 });
    const socket = join(box.home, 'outside.sock');
    const server = await outsideServer(socket);
    const { stdout, stderr } = await checkIn(box, ['sh', '-c', `echo ran; curl -sf --unix-socket ${socket} localhost`]);
    expect([stdout, server.reached]).toEqual(['ran\n', 0]);
    expect(stderr).toMatch(/allowed no unix socket.*no overlay here/);
  });

  it.each([
    ['is missing', null],
    ['is refused by the system', '#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2; exit 1\n'],
  ])('is blocked, and runs nothing, when bubblewrap %s', async (_, stub) => {
    const { run, box } = await workerOf('command', () => 'unused');
    box.env.PATH = join(box.root, 'bin');
    for (const name of ['sh', 'bash', 'which', 'touch', 'git', 'socat', 'rg'])
      symlinkSync(findProgram(name), join(box.env.PATH, name));
    if (stub) writeFileSync(join(box.env.PATH, 'bwrap'), stub, { mode: 0o755 });

    const result = await run({ access: 'edit' }, sandboxedScript('touch ran.txt'));
    expect(result).toMatchObject({ ending: { kind: 'blocked' }, place: { sandboxed: false } });
    expect(result.ending.why).toMatch(/the sandbox could not start/);
    expect(result.ending.why).toMatch(/bwrap/);
    expect(box.git('status', '--porcelain')).toBe('');
  });
});
