import { describe, expect, it } from 'vitest';
import { KINDS, workerOf } from './kinds.js';

const REPORT = '| item | status |\n|---|---|\n| a.ts | done |\nEND OF REPORT';

describe.each(Object.keys(KINDS))('a %s worker', (name) => {
  const isProgram = name === 'command';

  it('gives a whole answer, with what it cost and where it ran', async () => {
    const usage = { input: 600, cacheRead: 400, output: 50 };
    const { run, api } = await workerOf(name, () => ({ text: REPORT, usage }));
    const result = await run({ brief: 'Rename $(it) in 甲.ts' });

    expect(result).toMatchObject({ ending: { kind: 'whole' }, answer: REPORT, model: KINDS[name].model });
    expect(api.requests).toHaveLength(1);
    expect(api.requests[0].prompt).toContain('Rename $(it) in 甲.ts');
    expect(api.requests[0].key).toBe('worker-key');
    if (isProgram) return expect(result).toMatchObject({ responses: null, toolLog: null, fixedContext: null });
    expect(result.responses).toMatchObject([{ model: KINDS[name].model, tokens: usage }]);
    expect(result.fixedContext).toBe(1000);
    expect(result.place).toMatchObject({ baseUrl: expect.stringContaining(api.url), sandboxed: false });
    // The answer claims work, and the tool log is what shows that none was done.
    expect(result.toolLog).toMatchObject({ commands: [], edits: [], toolCalls: 0 });
  });

  // A program has no signal for it but the missing end marker, which the report reader finds.
  it.skipIf(isProgram)('is cut off at the output limit, and keeps what came', async () => {
    const { run } = await workerOf(name, () => ({ text: '| a.ts | do', stop: 'length' }));
    const { ending, answer, responses } = await run();
    expect(ending.kind).toBe('cut-off');
    expect(answer).toContain('| a.ts | do');
    expect(responses.length).toBeGreaterThan(0);
  });

  it('is empty when the model says nothing', async () => {
    const { run } = await workerOf(name, () => '');
    expect(await run()).toMatchObject({ ending: { kind: 'empty' }, answer: '' });
  });

  it('is blocked by a rate limit', async () => {
    const { run } = await workerOf(name, () => ({
      status: 429,
      message: '429 slow down',
      headers: { 'retry-after': '0' },
    }));
    expect((await run()).ending).toEqual({ kind: 'blocked', why: expect.stringContaining('429') });
  });

  it('is blocked when it is not logged in, and never borrows a key', async () => {
    const { run, box, api } = await workerOf(name, () => ({ status: 401, message: '401 bad key' }));
    for (const vendor of ['ANTHROPIC', 'OPENAI', 'CODEX', 'GEMINI']) box.env[`${vendor}_API_KEY`] = 'parent-key';
    const { ending } = await run({}, { env: [] });
    expect(ending).toEqual({ kind: 'blocked', why: expect.stringContaining(isProgram ? '401' : '`env` lists it') });
    expect(api.requests.length).toBeGreaterThan(0);
    expect(JSON.stringify(api.requests.map(({ headers }) => headers))).not.toMatch(/parent-key|worker-key/);
  });

  it('is never whole when the connection drops', async () => {
    const { run } = await workerOf(name, () => ({ text: REPORT, cut: 'after' }));
    expect((await run()).ending.kind).toBe('blocked');
  });

  it('is ended when it hangs', async () => {
    const stop = new AbortController();
    const { run } = await workerOf(name, () => {
      stop.abort();
      return { hang: true };
    });
    expect((await run({ signal: stop.signal })).ending).toEqual({ kind: 'blocked', why: 'it was stopped' });
    const late = await run({}, { timeoutSeconds: 0.3 });
    expect(late.ending).toEqual({ kind: 'blocked', why: expect.stringContaining('deadline') });
  });
});
