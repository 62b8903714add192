import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { installedProject } from '../support/claude-project.js';
import { playHost } from '../support/hook-events.js';

const test = (name) => `test('${name}', () => { assert.equal(${name}(1, 2), 3); });\n`;
const FILES = { 'a.test.js': test('add'), 'b.test.js': test('sum'), 'notes.md': 'Old.\n' };

/** A controller, in a project whose branch `up` has dropped a test. */
async function setUp() {
  const box = await installedProject({ files: FILES });
  const sh = (command, cwd = box.project) => box.exec(['sh', '-c', `cd "$0" && ${command}`, cwd]);
  await sh('git config user.name t && git config user.email t@example.com && git add -A && git commit -qm set-up');
  await sh('git checkout -qb up && git rm -q b.test.js && git commit -qm drop && git checkout -q -');
  // Git logs its moves to the second.
  await sleep(1000);
  const host = playHost(box);
  let serial = 0;
  const log = (type, content) =>
    appendFileSync(
      host.transcript,
      `${JSON.stringify({ type, timestamp: new Date().toISOString(), message: { content } })}\n`,
    );
  async function begin(command, cwd) {
    await host.start('aside', host.payload('UserPromptSubmit', { prompt: 'Go.' }));
    const id = `toolu_${++serial}`;
    log('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command } }]);
    expect((await sh(command, cwd)).code).toBe(0);
    log('user', [{ type: 'tool_result', tool_use_id: id, content: '' }]);
  }
  async function turn(command, cwd = box.project) {
    await begin(command, cwd);
    return (await host.fire('Stop', { cwd }, { CLAUDE_PROJECT_DIR: box.project })).shown;
  }
  return {
    box,
    sh,
    begin,
    turn,
    interrupt: () => log('user', [{ type: 'text', text: '[Request interrupted by user]' }]),
  };
}

it.each([
  'git merge -q up',
  'git rebase -q up',
  'git checkout -q up && sh -c true',
  'git checkout -qb wip && git commit -qam wip && git checkout -q -',
  'git stash -q',
  'rm scratch.js',
])('says nothing of a turn that ran %s', async (command) => {
  const { box, turn } = await setUp();
  box.write({ 'scratch.js': 'console.log(1);\n', ...(!command.includes('rebase') && { 'notes.md': 'Mine.\n' }) });
  expect(await turn(command)).toBeUndefined();
});

it('gives a command that shows what a turn committed', async () => {
  const { box, turn } = await setUp();
  const [, command] = /test-removed.*`waybill (verify --base \w+)`/.exec(
    await turn('rm a.test.js && git commit -qam x'),
  );
  expect((await box.waybill(command.split(' '))).stdout).toContain('a.test.js');
});

it("keeps the person's edit that a turn threw away", async () => {
  const { box, turn } = await setUp();
  box.write({ 'notes.md': 'Mine.\n' });
  const [, id] = /work-lost at notes.md. `waybill undo (\w+)`/.exec(await turn('git reset -q --hard'));
  expect(await box.waybill(['undo', id])).toMatchObject({ code: 0 });
  expect(box.read('notes.md')).toBe('Mine.\n');
});

it("inspects an interrupted turn with the next, and leaves out the person's edits between them", async () => {
  const { sh, begin, turn, interrupt } = await setUp();
  await begin('rm a.test.js && sh -c true');
  interrupt();
  await sh('rm b.test.js');
  expect(await turn('sh -c true')).toMatch(/have test-removed at a.test.js:1\. /);
});

it('inspects the turn in which a worktree was entered', async () => {
  const { box, sh, turn } = await setUp();
  await sh('git worktree add -q .claude/worktrees/topic');
  expect(await turn('rm a.test.js', join(box.project, '.claude/worktrees/topic'))).toContain(
    'test-removed at a.test.js',
  );
});
