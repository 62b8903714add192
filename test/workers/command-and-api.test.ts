import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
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
