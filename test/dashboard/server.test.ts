import { request } from 'node:http';
import { expect, it } from 'vitest';
import { recordDispatch } from '../../src/ledger/writable.js';
import { openToRead } from '../../src/web/page-data.js';
import { agentCall, agentResult, HAIKU, history } from '../support/claude-logs.js';
import { serve } from './support.js';

const ask = (url, options = {}) =>
  new Promise((done, fail) => {
    request(url, options, async (response) =>
      done({ status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') }),
    )
      .on('error', fail)
      .end();
  });

it('shows a prompt only to a GET with the token and a loopback Host', async () => {
  const box = history();
  const id = recordDispatch(box.ledger, { source: 'hook' }, 'private code');
  const { url, stop } = await serve(box);
  const { origin, port, hostname } = new URL(url);
  const page = `dispatch?id=${id}`;
  expect(hostname).toBe('127.0.0.1');
  expect(await ask(url + page)).toMatchObject({
    status: 200,
    text: expect.stringContaining('private code'),
    headers: {
      'referrer-policy': 'no-referrer',
      'cache-control': 'no-store',
      'content-security-policy': expect.stringContaining("default-src 'none'"),
    },
  });
  expect((await ask(url + page, { headers: { host: `localhost:${port}` } })).status).toBe(200);

  for (const [status, address, options] of [
    [401, `${origin}/`],
    [401, `${origin}/${page}`],
    [401, `${url.slice(0, -2)}/${page}`],
    [403, url + page, { headers: { host: `rebound.example:${port}` } }],
    [403, url + page, { headers: { host: 'localhost.example' } }],
    [405, url + page, { method: 'POST' }],
    [404, `${url}ledger.db`],
    [404, `${url}dispatch?id=nothing`],
    [400, `${url}?since=soon`],
  ]) {
    expect(await ask(address, options), address).toMatchObject({
      status,
      text: expect.not.stringContaining('private code'),
    });
  }

  expect(await box.waybill(['ui', '--port', port])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining('in use'),
  });
  expect((await box.waybill(['ui', '--port', '70000'])).code).toBe(2);
  expect((await stop()).code).toBe(0);
  await serve(box, ['ui', '--port', port]);
  expect((await ask(url)).status).toBe(401);
});

it('speaks of the page, and not of flags, when an address is at fault', async () => {
  const { url } = await serve(history());
  for (const [path, status, words] of [
    ['?since=soon', 400, 'The start date <code>soon</code> is not a date.'],
    ['savings?since=2026-09-09&until=2026-09-01', 400, 'The start date is later than the end date.'],
    ['bill?host=cursor', 400, 'is not a host'],
    ['waiting?timezone=Mars', 400, 'is not a time zone'],
    ['dispatches?state=fine', 400, 'is not a state'],
    ['conversation?id=x', 404, 'No conversation is at this address'],
    ['dispatch', 404, 'No dispatch is at this address'],
    ['dispatches?since=&state=&page=-3', 200, 'No dispatches yet'],
  ]) {
    const { text, ...answer } = await ask(url + path);
    expect([answer.status, text], path).toEqual([status, expect.stringContaining(words)]);
    expect(text, path).toContain('id="filters"');
    expect(text, path).not.toMatch(/--(since|until)|waybill log/);
  }
});

it('says what a figure covers where a worker left no log, and gives its last turn as a lower bound', async () => {
  const box = history();
  const usage = { input_tokens: 0, output_tokens: 1e6 };
  box.log('s1.jsonl', [agentCall('c1', {}, { output: 1e6 }), agentResult('c1', 'w1', { usage, resolvedModel: HAIKU })]);
  const { url } = await serve(box);
  const { text } = await ask(url);
  expect(text).toMatch(/\$5\.00\+.*Last turns only.*1 left no usage.*\$25\.00\+.*Only the controllers’ own/s);
  expect(text).not.toContain('100.0% is');
  expect((await ask(`${url}dispatches?only=no-usage`)).text).toContain('$5.00+<small>last turn only');
});

it('reads over a connection that can not write', () => {
  const { state } = history();
  expect(() => recordDispatch(openToRead(state), { source: 'hook' }, '')).toThrow(/readonly/);
});
