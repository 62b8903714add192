import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as readAll } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { anthropic } from './protocols/anthropic.js';
import { chat } from './protocols/chat.js';
import { gemini } from './protocols/gemini.js';
import { responses } from './protocols/responses.js';

const PROTOCOLS = [anthropic, responses, gemini, chat];
const USAGE = { input: 100, output: 20, cacheRead: 0, cacheWrite5m: 0, cacheWrite1h: 0 };

/**
 * A model API on loopback that speaks Anthropic Messages, OpenAI Responses, OpenAI chat and Gemini. It closes when the
 * test ends, and fails the test if the script threw.
 *
 * `script(request)` may be async. A request has:
 *   model, agentId (null for the main agent), tools (names), system, key, headers, body, bytes, id (of the response)
 *   messages     [{ role, text, toolCalls: [{ id, name, input }], toolResults: [{ id, text, isError }] }]
 *   turn         how many answers the conversation holds already
 *   prompt       all text before the first answer
 *   latest       all text and tool results since the last answer
 *   text         the whole conversation
 *   toolResults  those since the last answer
 *
 * It returns a string, or an object with any of:
 *   text, tools: [{ name, input }], stop: 'length' | 'refusal'
 *   usage        { input, output, cacheRead, cacheWrite5m, cacheWrite1h }, as Waybill counts them
 *   status       an HTTP error, with `message`
 *   headers      more of them, on an error or a stream
 *   cut          'inside' | 'after': the socket drops inside the first block, or after the last whole one
 *   delayMs, hang
 */
export async function scriptedApi(script) {
  const requests = [];
  const failures = [];
  const server = createServer((incoming, outgoing) => {
    serve(incoming, outgoing, script, requests).catch((error) => {
      if (error.code !== 'ECONNRESET') failures.push(error);
      outgoing.writeHead(400).end();
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
    if (failures.length > 0) throw failures[0];
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** A script that gives each conversation these replies in order, and then repeats the last. */
export function inTurn(...replies) {
  return (request) => {
    const reply = replies[Math.min(request.turn, replies.length - 1)];
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

async function serve(incoming, outgoing, script, requests) {
  const protocol = PROTOCOLS.find(({ path }) => path.test(incoming.url));
  if (!protocol || incoming.method !== 'POST') return outgoing.writeHead(404).end();
  const request = describeRequest(protocol, incoming, await readAll(incoming));
  requests.push(request);

  const scripted = await script(request);
  const given = typeof scripted === 'string' ? { text: scripted } : scripted;
  const tools = (given.tools ?? []).map((call, index) => ({ id: `toolu_${request.id.slice(4)}_${index}`, ...call }));
  const reply = { text: '', ...given, tools, usage: { ...USAGE, ...given.usage } };
  request.reply = reply;

  if (reply.delayMs) await sleep(reply.delayMs);
  if (reply.hang) return;
  const json = { 'content-type': 'application/json', 'request-id': request.id.replace('msg', 'req') };
  if (reply.status) {
    const error = protocol.error(reply.status, reply.message ?? `scripted error ${reply.status}`);
    return outgoing.writeHead(reply.status, { ...json, ...reply.headers }).end(JSON.stringify(error));
  }
  if (!request.stream) {
    if (reply.cut) return outgoing.destroy();
    return outgoing.writeHead(200, json).end(JSON.stringify(protocol.whole(request, reply)));
  }
  const stream = protocol
    .events(request, reply)
    .map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
    .join('');
  outgoing.writeHead(200, { ...json, ...reply.headers, 'content-type': 'text/event-stream' });
  if (!reply.cut) return outgoing.end(stream);
  outgoing.write(stream);
  // The client must read what was sent before it sees the socket drop.
  await sleep(100);
  outgoing.destroy();
}

function describeRequest(protocol, { url, headers }, raw) {
  const body = JSON.parse(raw);
  const parsed = protocol.parse(body, headers, url);
  const messages = parsed.messages.map((message) => ({ text: '', toolCalls: [], toolResults: [], ...message }));
  const isAnswer = (message) => message?.role === 'assistant';
  const textOf = (some) =>
    some
      .flatMap((message) => [...message.toolResults.map((result) => result.text), message.text])
      .filter(Boolean)
      .join('\n');
  const firstAnswer = messages.findIndex(isAnswer);
  const sinceAnswer = messages.slice(messages.findLastIndex(isAnswer) + 1);
  return {
    agentId: null,
    ...parsed,
    id: `msg_${randomUUID().replaceAll('-', '')}`,
    key: headers['x-api-key'] ?? headers['x-goog-api-key'] ?? headers.authorization?.replace('Bearer ', '') ?? null,
    headers,
    body,
    bytes: Buffer.byteLength(raw),
    messages,
    turn: messages.filter((message, index) => isAnswer(message) && !isAnswer(messages[index - 1])).length,
    prompt: textOf(firstAnswer < 0 ? messages : messages.slice(0, firstAnswer)),
    latest: textOf(sinceAnswer),
    text: textOf(messages),
    toolResults: sinceAnswer.flatMap((message) => message.toolResults),
  };
}
