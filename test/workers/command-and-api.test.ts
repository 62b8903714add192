import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { workerOf } from './kinds.js';

describe('a command worker', () => {
  const unused = () => 'unused';

  it('gets its items as JSON, its stage, and the end of its input', async () => {
    const { run } = await workerOf('command', unused);
    const items = ['a b.ts', '-rf', `"$(touch x)"`, '甲.ts'];
    const command = ['sh', '-c', 'cat; echo " $WAYBILL_STAGE"; cat "$WAYBILL_ITEMS_FILE"'];
    const { answer } = await run({ items, stage: 'screen' }, { command });
    expect(answer).toBe(`Do the task. screen\n${JSON.stringify(items)}`);
  });

  it("finds its script from the policy's folder, and other paths from its own", async () => {
    const files = { 'tools/show.sh': 'cat "$1"', 'a.txt': 'policy folder', 'tree/a.txt': 'worktree' };
    const { run, box } = await workerOf('command', unused, files);
    const { answer } = await run(
      { cwd: join(box.project, 'tree') },
      { command: ['sh', '-e', 'tools/show.sh', 'a.txt'] },
    );
    expect(answer).toBe('worktree');
  });

  it('ends with all its children at the deadline, keeping what it printed', async () => {
    const { run } = await workerOf('command', unused);
    const result = await run(
      { timeoutMs: 1000, access: 'edit' },
      { command: ['sh', '-c', 'echo $$; sleep 600 & sleep 600'] },
    );
    expect(result).toMatchObject({ ending: { kind: 'blocked' }, answer: expect.stringMatching(/^\d+\n$/) });
    const group = Number(result.answer);
    await vi.waitFor(() => expect(() => process.kill(-group, 0)).toThrow('ESRCH'), { timeout: 30_000 });
  });

  it.each([
    [['no-such-program'], '`no-such-program` was not found'],
    [['sh', '-c', 'printf "\\033[31mout of\\ncredit" >&2; exit 4'], 'it exited 4: out of credit'],
  ])('is blocked when %j fails', async (command, why) => {
    const { run } = await workerOf('command', unused);
    expect((await run({}, { command })).ending).toEqual({ kind: 'blocked', why });
  });
});

describe('an api worker', () => {
  it("is given its items' content, and nothing from outside the tree", async () => {
    const { run, box, api } = await workerOf('api (openai)', () => 'Seen.', {
      'a.txt': 'alpha',
      '../private.txt': 'private note',
    });
    symlinkSync('../private.txt', join(box.project, 'link.txt'));
    await run({ items: ['a.txt', 'link.txt', '../private.txt', 'row-7'] });
    expect(api.requests[0]).toMatchObject({ tools: [], prompt: expect.stringContaining('name="a.txt">\nalpha\n') });
    expect(api.requests[0].prompt).not.toContain('private note');
  });

  it.each([
    ['work that edits', { access: 'edit' }, 'only read-only work'],
    ['items that are too large', { items: ['big.txt'] }, '2 MB'],
    ['an item that is not text', { items: ['image.png'] }, 'not UTF-8'],
  ])('refuses %s before it pays for a call', async (_, order, why) => {
    const files = { 'big.txt': 'x'.repeat(2_000_001), 'image.png': Buffer.from([0x89, 0xff]) };
    const { run, api } = await workerOf('api (openai)', () => 'unused', files);
    expect((await run(order)).ending).toEqual({ kind: 'blocked', why: expect.stringContaining(why) });
    expect(api.requests).toEqual([]);
  });

  it('keeps a secret in its address out of the record', async () => {
    const { run, api } = await workerOf('api (openai)', () => 'unused');
    const { place } = await run(
      { access: 'edit' },
      { baseUrl: `${api.url.replace('//', '//me:secret@')}/v1?key=secret` },
    );
    expect(place.baseUrl).toBe(`${api.url}/v1`);
  });
});

describe("an api worker's server", () => {
  async function listen(server) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    return `127.0.0.1:${server.address().port}`;
  }

  async function resultOf(finish_reason, usage) {
    const event = { model: 'm', choices: [{ delta: { content: 'Seen.' }, finish_reason }], usage };
    const address = await listen(createServer((_, response) => response.end(`data: ${JSON.stringify(event)}\n\n`)));
    return (await workerOf('api (openai)', () => 'unused')).run({}, { baseUrl: `http://${address}` });
  }

  it('is reached through the proxy, unless it is exempt or local', async () => {
    const { run, box, api } = await workerOf('api (openai)', () => 'Seen.');
    const { port } = new URL(api.url);
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      if (url.endsWith(':443')) return socket.end('HTTP/1.1 403 No\r\n\r\n');
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(port, '127.0.0.1'), socket, () => {});
    });
    box.env.HTTP_PROXY = box.env.HTTPS_PROXY = await listen(proxy);
    const remote = { baseUrl: `http://127.0.0.2:${port}/v1` };
    expect([(await run()).answer, (await run({}, remote)).answer]).toEqual(['Seen.', 'Seen.']);
    await run({ timeoutMs: 1000 }, { baseUrl: 'https://127.0.0.2/v1' });
    box.env.no_proxy = 'example.invalid, 127.0.0.2';
    await run({ timeoutMs: 300 }, remote);
    expect(tunnels).toEqual([`127.0.0.2:${port}`, '127.0.0.2:443']);
  });

  it('is given the time that it asks for, within the deadline', async () => {
    const waits = ['1', null, '60', '3600'];
    const { run, api } = await workerOf('api (openai)', () => {
      const wait = waits.shift();
      return wait ? { status: 429, headers: { 'retry-after': wait } } : 'Seen.';
    });
    expect((await run()).answer).toBe('Seen.');
    // Left to itself, the SDK would ask again after 2 s.
    expect((await run({ signal: AbortSignal.timeout(2500) })).ending.why).toBe('it was stopped');
    expect((await run()).ending.why).toMatch(/429: the server asks to wait 3,600 s, which is past the deadline/);
    expect(api.requests).toHaveLength(4);
  });

  it.each([
    ['eos', 'whole'],
    ['end_turn', 'whole'],
    ['model_length', 'cut-off'],
    ['insufficient_system_resource', 'cut-off'],
  ])('may end with %s, which is %s', async (reason, kind) => {
    expect((await resultOf(reason)).ending.kind).toBe(kind);
  });

  it.each([
    [
      { prompt_tokens_details: { cached_tokens: 20, cache_write_tokens: 30 } },
      { input: 50, cacheRead: 20, cacheWrite5m: 30 },
    ],
    [{ cache_creation_input_tokens: 30 }, { input: 70, cacheWrite5m: 30 }],
    [{ prompt_cache_hit_tokens: 20 }, { input: 80, cacheRead: 20 }],
    [{ total_tokens: 150, completion_tokens_details: { reasoning_tokens: 40 } }, { output: 50 }],
    [{ total_tokens: 110, completion_tokens_details: { reasoning_tokens: 4 } }, { output: 10 }],
  ])('may report %j', async (usage, tokens) => {
    const { responses } = await resultOf('stop', { prompt_tokens: 100, completion_tokens: 10, ...usage });
    expect(responses).toMatchObject([{ tokens }]);
  });

  it("has Anthropic's cache writes counted by their duration", async () => {
    const usage = { input: 5, cacheRead: 7, cacheWrite5m: 30, cacheWrite1h: 40, output: 9 };
    const { run } = await workerOf('api (anthropic)', () => ({ text: 'Seen.', usage }));
    expect((await run()).responses[0].tokens).toEqual(usage);
  });
});
