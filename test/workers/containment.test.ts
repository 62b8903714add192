import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { listedSecrets, masked } from '../../src/core/secrets.js';
import { project } from '../run/support.js';
import { describeWith, findProgram } from '../support/programs.js';
import { KINDS, workerOf } from './kinds.js';

const TOKEN = 'sk-live-4f9a"0c/77+e1';

function filesHolding(text, folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((file) => readFileSync(file).includes(text));
}

describe('a value that Waybill passed to a worker', () => {
  it.each(Object.keys(KINDS))('is masked in the error and the answer of a %s worker', async (name) => {
    let fails = true;
    const { run, box } = await workerOf(name, ({ key }) =>
      fails ? { status: 400, message: `400 no such key: ${key}` } : `The key is ${key}.`,
    );
    box.env.WORKER_KEY = 'sk-live-4f9a0c77e1';
    const failed = await run();
    fails = false;
    const answered = await run();
    expect(failed.ending.why).toContain('no such key: [masked ');
    expect(answered.answer).toMatch(/^The key is \[masked \w+\]\.$/);
    expect(JSON.stringify([failed, answered])).not.toContain('4f9a0c77e1');
    // Codex also keeps an index of its own, which other workers have open.
    expect(filesHolding('4f9a0c77e1', box.root).filter((file) => !file.includes('thread_history'))).toEqual([]);
  });

  it("is masked when it came from the account's settings", async () => {
    const { run, box } = await workerOf('claude-code', ({ key }) => ({ status: 400, message: `no such key: ${key}` }));
    box.write({ '../account/settings.json': JSON.stringify({ env: { ANTHROPIC_API_KEY: 'sk-account-1234' } }) });
    const { ending } = await run({}, { account: '../account', env: [] });
    expect(ending.why).toContain('no such key: [masked ANTHROPIC_API_KEY]');
  });

  it('is in no output and no stored file of a run, an audit or a consultation', async () => {
    const box = project({ files: { 'audit.yaml': '{ items: src/*, question: Bad? }' } });
    const command = ['sh', '-c', 'echo "sent $MY_TOKEN"; echo "refused $MY_TOKEN" >&2; exit 1'];
    box.setPolicy({ workers: { cheap: { kind: 'command', command, env: ['MY_TOKEN'] } } });
    box.env.MY_TOKEN = TOKEN;
    for (const args of [
      ['run', 'work.yaml'],
      ['audit', 'audit.yaml'],
      ['consult', 'Well?'],
    ]) {
      const { stdout, stderr } = await box.waybill(args);
      expect(stdout).toContain('refused [masked MY_TOKEN]');
      expect(stdout + stderr).not.toContain('4f9a');
    }
    expect(filesHolding('live-4f9a', box.state)).toEqual([]);
  });

  it.each([
    ['TOKEN', TOKEN, JSON.stringify({ TOKEN }), '{"TOKEN":"[masked TOKEN]"}'],
    ['TOKEN', TOKEN, `?t=${encodeURIComponent(TOKEN)}`, '?t=[masked TOKEN]'],
    ['TOKEN', TOKEN, `Basic ${btoa(TOKEN)}`, 'Basic [masked TOKEN]'],
    ['PEM', 'first/line+1\nsecond/line+2\n', 'bad: second/line+2', 'bad: [masked PEM]'],
    ['DB', 'postgres://me:s3cr3t-word@db/x', 'wrong: s3cr3t-word', 'wrong: [masked DB]'],
    ['PASSWORD', 'hunter2', 'tried hunter2', 'tried [masked PASSWORD]'],
    ['NODE_ENV', 'production', 'fine in production', 'fine in production'],
    ['API_KEY', 'dummy', 'a dummy value', 'a dummy value'],
    ['REGION', 'eu-west-1', '| eu-west-1.tf | done |', '| eu-west-1.tf | done |'],
  ])('with %s=%j, turns %j into %j', (name, value, text, shown) => {
    const order = { cwd: '/project', items: ['eu-west-1.tf'] };
    expect(masked(text, listedSecrets([name], { [name]: value }), order)).toBe(shown);
  });
});

describe('read-only work by a command', () => {
  const ASKS = {
    consult: ['consult', 'Well?'],
    audit: ['audit', 'audit.yaml'],
    'decide --explain': ['decide', 'decide.yaml', '--explain', '--worker', 'cheap'],
    run: ['run', 'work.yaml'],
  };
  function meddling() {
    const files = {
      'audit.yaml': '{ items: src/*, question: Bad?, sample: 0 }',
      'decide.yaml': 'key: id\nsources: { a: { file: a.csv } }',
      'a.csv': 'id\n1\n',
      '.gitignore': '.env\n',
    };
    const meddle = `for (const file of ['src/f000.txt', '.env'])
      try { fs.writeFileSync(outside('my project/' + file), 'mine'); } catch {}
      fs.writeFileSync(process.env.TMPDIR + '/own', ''); report();`;
    const contract = { scope: [], check: 'grep -q done "$REPORT"' };
    return project({ size: 1, files, contract, workers: { cheap: meddle } });
  }

  describeWith(['bwrap'], 'where the system can confine it', () => {
    it.each(Object.keys(ASKS))("can't write to the project in %s, and writes elsewhere as ever", async (name) => {
      const box = meddling();
      const { stdout } = await box.waybill(ASKS[name]);
      expect(box.calls().length).toBeGreaterThan(0);
      expect(box.git('status', '--porcelain', '--ignored')).toBe('');
      expect(stdout).not.toMatch(/unconfined|exited/);
    });
  });

  it.each(Object.keys(ASKS))('has its changes named in %s where it is not confined', async (name) => {
    const box = meddling();
    for (const fence of ['bwrap', 'sandbox-exec']) symlinkSync(findProgram('false'), join(box.root, 'bin', fence));
    const { stdout } = await box.waybill(ASKS[name]);
    expect(stdout.replace(/\s+/g, ' ')).toContain('the project changed meanwhile: .env, src/f000.txt');
  });

  it('raises no alarm when an unconfined one changes nothing', async () => {
    const { run } = await workerOf('command', () => 'Fine.');
    expect(await run({}, { sandbox: false })).toMatchObject({ answer: 'Fine.', notes: [] });
  });
});

describe('a worker that never stops printing', () => {
  const OVERLONG = { kind: 'cut-off', why: 'it printed more than Waybill keeps' };

  it('is cut off when it is a command, with both ends kept', async () => {
    const { run } = await workerOf('command', () => '');
    const { ending, answer } = await run({}, { command: ['sh', '-c', 'echo start; yes | head -c 20000000; echo end'] });
    expect(ending).toEqual(OVERLONG);
    expect([answer.slice(0, 5), answer.length, answer.slice(-4)]).toEqual(['start', 2_000_000, 'end\n']);
  });

  const delta = `data: ${JSON.stringify({ choices: [{ delta: { content: 'y'.repeat(60_000) } }] })}\n\n`;
  it.each([
    ['text', 200, delta],
    ['one line', 200, 'y'.repeat(1e6)],
    ['an error', 400, 'y'.repeat(1e6)],
  ])('is cut off when it is an API that sends %s without end', async (_, status, piece) => {
    const server = createServer((_request, response) => {
      response.writeHead(status, { 'content-type': 'text/event-stream' });
      new Readable({
        read() {
          this.push(piece);
        },
      }).pipe(response);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    const { run } = await workerOf('api (openai)', () => '');
    const { ending, answer } = await run({}, { baseUrl: `http://127.0.0.1:${server.address().port}` });
    expect(ending).toEqual(OVERLONG);
    expect(answer.length).toBeLessThanOrEqual(2_000_000);
  });
});
