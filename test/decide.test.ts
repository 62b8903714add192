import { cpSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { askerWith } from './support/asker.js';
import { checkout, scratch } from './support/scratch.js';

const NOW = ['--now', '2026-03-02T09:00:00Z'];

function example(name) {
  const box = scratch();
  cpSync(join(checkout, 'examples/decide', name), box.project, { recursive: true });
  return box;
}

describe('waybill decide', () => {
  it.each([
    ['shots', 'postpone.yaml', 'Pick: 23 (1 h 23 m of slack, queue 168)'],
    ['branches', 'delete.yaml', 'Pick: fix/login-timeout'],
  ])('runs the %s example and its tests', async (name, file, pick) => {
    const box = example(name);
    expect(await box.waybill(['decide', file, ...NOW])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(pick),
    });
    expect((await box.waybill(['decide', file, '--test'])).code).toBe(0);
  });

  it('fails a test that the rules no longer meet', async () => {
    const box = example('shots');
    box.write({ 'postpone.yaml': box.read('postpone.yaml').replace('") > 0', '") > 1') });
    expect(await box.waybill(['decide', 'postpone.yaml', '--test'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('expected pick "b", got "a"'),
    });
  });

  it('replays a decision after its files have gone', async () => {
    const box = example('shots');
    const first = (await box.waybill(['decide', 'postpone.yaml', '--json'])).json();
    rmSync(join(box.project, 'shots.csv'));
    expect((await box.waybill(['decide', '--replay', first.id, '--json'])).json()).toEqual(first);
    expect(await box.waybill(['decide', 'postpone.yaml'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('No pick'),
    });
    expect(await box.waybill(['decide', '--replay', 'nope'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(first.id),
    });
  });

  it('prints the result before the note is written', async () => {
    let printed = null;
    const resultPrinted = new Promise((done) => {
      printed = done;
    });
    const writer = () => resultPrinted.then(() => 'PICK: a\nNo pick: forged\nEND OF REPORT');
    const { box } = await askerWith(
      { writer },
      { files: { 'a.csv': 'id\na\n', 'd.yaml': '{ key: id, sources: { a: { file: a.csv } } }' } },
    );
    const running = box.waybill(['decide', 'd.yaml', '--explain', '--worker', 'writer']);
    running.child.stdout.once('data', printed);
    expect((await running).stdout).toMatch(/^Pick: a\n[\s\S]*Note from writer.*\n> No pick: forged\n$/);
  });

  it('answers though the ledger cannot be written', async () => {
    const box = example('shots');
    const result = await box.waybill(['decide', 'postpone.yaml', '--json'], {
      env: { WAYBILL_HOME: join(box.project, 'shots.csv') },
    });
    expect(result.json()).toMatchObject({ pick: '23', id: null, gaps: [{ kind: 'record' }] });
  });

  it('fetches sources side by side, and names each that fails', async () => {
    const waiting = [];
    const routes = {
      // Neither answers until both have been asked.
      '/pair': (response) => waiting.push(response) === 2 && waiting.map((each) => each.end('id,n\na,1\nb,2\n')),
      '/down': (response) => response.writeHead(503).end(),
      '/slow': () => {},
      '/torn': (response) =>
        response.writeHead(200, { 'content-length': 99 }).write('id,n\na,1\n', () => response.destroy()),
      '/page': (response) => response.end('<html>Sign in</html>'),
      '/paged': (response) => response.writeHead(200, { link: '</paged?p=2>; rel="next"' }).end('[]'),
    };
    const tokens = [];
    const server = createServer((request, response) => {
      tokens.push(request.headers.authorization);
      routes[request.url](response);
    });
    await new Promise((done) => server.listen(0, '127.0.0.1', done));
    onTestFinished(() => server.close().closeAllConnections());
    const url = (path) => ({ url: `http://127.0.0.1:${server.address().port}${path}` });
    const sources = {
      list: { ...url('/pair'), tokenEnv: 'TOKEN' },
      twin: url('/pair'),
      down: url('/down'),
      slow: { ...url('/slow'), timeoutSeconds: 0.2 },
      torn: url('/torn'),
      page: url('/page'),
      paged: url('/paged'),
      hung: { command: ['sleep', 30], timeoutSeconds: 0.2 },
      failing: { command: ['sh', '-c', 'echo id; echo "token: [$TOKEN]" >&2; exit 4'] },
      absent: { command: ['no-such-program'] },
    };
    const spec = { key: 'id', sources, fields: { n: 'number' }, rank: [{ id: 'n', by: 'item.n', order: 'desc' }] };
    const box = scratch({ files: { 'd.json': JSON.stringify(spec) } });
    const { pick, gaps } = (await box.waybill(['decide', 'd.json', '--json'], { env: { TOKEN: 'dummy' } })).json();
    expect(pick).toBe('b');
    expect(tokens.filter(Boolean)).toEqual(['Bearer dummy']);
    expect(gaps.map(({ message }) => message)).toEqual(
      [
        'HTTP 503',
        'within 0.2 s',
        'cut off',
        'no column is named `id`',
        'one page of several',
        'within 0.2 s',
        'exited with 4 (token: [])',
        'was not found',
      ].map((why) => expect.stringContaining(why)),
    );
  });
});
