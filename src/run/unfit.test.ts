import { expect, it } from 'vitest';
import { withLoginHint } from '../workers/credentials.js';
import { unfitEnding } from './unfit.js';

const unfitOf = (why, more = {}) =>
  unfitEnding({ ending: { kind: 'blocked', why }, answer: '', responses: [], ...more })?.unfit ?? null;

// As Claude Code, Codex, Gemini CLI and an `api` worker word them.
it.each([
  ['API Error: 400 This model is not enabled', 'model'],
  [withLoginHint('API Error: 403 No access to this model', 'ANTHROPIC_API_KEY'), 'model'],
  ['unexpected status 404 Not Found: no such model, url: http://127.0.0.1:1/v1/responses', 'model'],
  ['{"error":{"message":"This model is not enabled"}}', 'model'],
  ['HTTP 404: no such model', 'model'],
  ['HTTP 400: prompt is too long: 250000 tokens > 200000 maximum', 'task'],
  ['[API Error: prompt is too long: 250000 tokens > 200000 maximum]', 'task'],
  ['HTTP 400: Your credit balance is too low', null],
  ['{"error":{"message":"Your credit balance is too low"}}', null],
  ['unexpected status 403 Forbidden: OAuth token has been revoked, url: http://127.0.0.1:1/v1/responses', null],
  [withLoginHint('HTTP 403: Forbidden', 'OPENAI_API_KEY', ['WORKER_KEY']), null],
  ['HTTP 401: no', null],
  ['HTTP 429: slow down', null],
  ['HTTP 500: it broke', null],
  ['it exited 1: Argument list too long', null],
])('%s: %s', (why, unfit) => expect(unfitOf(why)).toBe(unfit));

it('does not blame a model that has answered', () => {
  expect(unfitOf('HTTP 400: bad tool result', { responses: [{}] })).toBeNull();
});
