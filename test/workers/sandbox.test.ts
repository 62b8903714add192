import { existsSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { checkWrapper } from '../../src/workers/sandbox.js';
import { describeWith, findProgram } from '../support/programs.js';
import { scratch } from '../support/scratch.js';
import { inTurn, scriptedApi } from '../support/scripted-api.js';
import { AGENT_KINDS, KINDS, workerOf } from './kinds.js';

const TRY_WRITES = 'touch inside.txt; touch ../outside.txt; touch .git/planted; echo tried\n';
const sandboxedScript = (script) => ({ command: ['sh', '-c', script], sandbox: true });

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
