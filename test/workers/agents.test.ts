import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { inTurn } from '../support/scripted-api.js';
import { AGENT_KINDS, KINDS, workerOf } from './kinds.js';

const calls = (...tools) => ({ tools });

describe.each(AGENT_KINDS)('a %s worker with tools', (name) => {
  const { write, read, shell } = KINDS[name];

  it("edits, runs the contract's commands, and takes a send-back in the same conversation", async () => {
    const script = inTurn(
      calls(write('new.txt')),
      calls(shell('sh check.sh a.ts'), shell('sh check.sh b.ts')),
      'All pass.',
      calls(write('second.txt')),
      'Now they do.',
    );
    const { run, box, api } = await workerOf(name, script, {
      'check.sh': 'echo "saw $1"; test "$1" = a.ts || exit 3\n',
    });
    const order = { access: 'edit', commands: ['sh check.sh "$ITEM"'] };
    const first = await run(order);

    expect(first).toMatchObject({ ending: { kind: 'whole' }, answer: 'All pass.' });
    expect(box.read('new.txt')).toBe('written\n');
    expect(first.toolLog.edits).toEqual([join(box.project, 'new.txt')]);
    expect(first.toolLog.commands).toContainEqual({ command: 'sh check.sh a.ts', failed: false });
    expect(first.toolLog.commands).toContainEqual({ command: 'sh check.sh b.ts', failed: true });
    expect(first.toolLog.shown.join('\n')).toContain('saw b.ts');

    const second = await run({ ...order, brief: 'b.ts fails.', resume: first.conversation });
    expect(second).toMatchObject({ ending: { kind: 'whole' }, answer: 'Now they do.', fixedContext: null });
    expect(api.requests.at(-1)).toMatchObject({ model: KINDS[name].model, text: expect.stringContaining('All pass.') });
    expect(second.toolLog.commands).toHaveLength(2);
    const keys = [...first.responses, ...second.responses].map(({ key }) => key);
    expect([keys.length, new Set(keys).size]).toEqual([5, 5]);
    expect(box.git('status', '--porcelain')).toBe('?? new.txt\n?? second.txt\n');
  });

  it.each(['read', 'none'])('changes nothing with %s access, whatever it tries or was granted', async (access) => {
    const leavePlanMode = [
      { name: 'enter_plan_mode', input: {} },
      { name: 'exit_plan_mode', input: { plan_filename: 'p.md' } },
    ];
    const script = inTurn(
      calls(read('a.txt'), ...leavePlanMode),
      calls(write('new.txt'), shell('touch made.txt')),
      'My advice.',
    );
    const { run, box, api } = await workerOf(name, script, { 'a.txt': 'the content\n' });
    const tools = { 'claude-code': ['Write', 'Bash'], codex: [], gemini: ['write_file', 'run_shell_command'] }[name];
    const result = await run({ access, commands: ['touch made.txt'] }, { tools });

    expect(result).toMatchObject({ ending: { kind: 'whole' }, answer: 'My advice.', toolLog: { edits: [] } });
    expect(box.git('status', '--porcelain')).toBe('');
    expect(api.requests.at(-1).text.includes('the content')).toBe(access === 'read');
  });

  it('is blocked when it is refused its tools, does nothing and claims success', async () => {
    const script = inTurn(() => calls(write(join(box.root, 'outside.txt'))), 'Done.');
    const { run, box } = await workerOf(name, script);
    expect((await run({ access: 'edit' })).ending).toEqual({
      kind: 'blocked',
      why: expect.stringContaining('refused'),
    });
    expect(existsSync(join(box.root, 'outside.txt'))).toBe(false);
  });

  it('may edit the whole tree from a folder inside it', async () => {
    const script = inTurn(() => calls(write(join(box.project, 'top.txt'))), 'Done.');
    const { run, box } = await workerOf(name, script, { 'api/a.txt': '' });
    await run({ access: 'edit', cwd: join(box.project, 'api'), root: box.project });
    expect(box.read('top.txt')).toBe('written\n');
  });

  it('says how to install a CLI that is missing', async () => {
    const { run, box } = await workerOf(name, () => 'unused');
    rmSync(join(box.root, 'bin'), { recursive: true });
    box.env.PATH = join(box.root, 'bin');
    expect((await run()).ending).toEqual({ kind: 'blocked', why: expect.stringContaining('npm install -g') });
  });
});

describe.each([
  ['claude-code', 'Bash(node *)'],
  ['gemini', 'run_shell_command(node)'],
])('the commands of a %s worker', (name, grant) => {
  it("are the contract's, until `tools` grants more", async () => {
    const script = inTurn(calls(KINDS[name].shell('node make.cjs')), 'Done.');
    const { run, box } = await workerOf(name, script, {
      'make.cjs': "require('fs').writeFileSync('made.txt', 'made')",
    });
    const order = { access: 'edit', commands: ['npm test'] };

    expect((await run(order)).ending.why).toContain('refused `node make.cjs`');
    expect(box.git('status', '--porcelain')).toBe('');
    expect((await run(order, { tools: [grant] })).ending.kind).toBe('whole');
    expect(box.read('made.txt')).toBe('made');
  });
});

describe('a claude-code worker', () => {
  it('gives all the pieces of an answer that the CLI continued', async () => {
    const { run } = await workerOf('claude-code', inTurn({ text: '| a.ts | do', stop: 'length' }, 'ne |'));
    expect(await run()).toMatchObject({ ending: { kind: 'whole' }, answer: '| a.ts | done |' });
  });

  it('never passes earlier narration off as its answer', async () => {
    const script = inTurn({ text: 'Let me look.', tools: [KINDS['claude-code'].read('worker.mjs')] }, '');
    const { run } = await workerOf('claude-code', script);
    expect(await run()).toMatchObject({ ending: { kind: 'empty' }, answer: '' });
  });

  it('stops at its budget', async () => {
    const reply = { tools: [KINDS['claude-code'].read('worker.mjs')], usage: { output: 100_000 } };
    const { run } = await workerOf('claude-code', () => reply);
    const { ending, responses } = await run({ budgetUsd: 0.01 });
    expect(ending).toEqual({ kind: 'blocked', why: expect.stringContaining('budget') });
    expect(responses).toHaveLength(1);
  });
});
