import fc from 'fast-check';
import { expect, it } from 'vitest';
import { scratch } from '../../../test/support/scratch.js';
import { attemptsOf } from '../../ledger/attempts.js';
import { dispatches } from '../../ledger/dispatches.js';
import { Ledger } from '../../ledger/ledger.js';
import { loadPolicy } from '../../policy/load.js';
import { concludeWorker } from './conclude.js';
import { gateCall } from './gate-call.js';
import { lesson } from './lesson.js';
import { gateResume } from './other-gates.js';
import { endConversation } from './session.js';

const PROMPT = '```waybill\nitems: [a.txt]\nstep: Fix.\noutput: Files.\ncheck: grep -q fixed "$ITEM"\n```';

it('under any order of racing events, sends no worker back twice and leaves nothing running', async () => {
  const box = scratch({
    files: { 'a.txt': 'broken', '../policy.yaml': 'version: 1\nchecks: { allow: ["grep *"] }' },
    git: true,
  });
  const ledger = new Ledger(box.state);
  const context = {
    ledger,
    env: box.env,
    inForce: await loadPolicy({ cwd: box.project, env: box.env, file: '../policy.yaml' }),
    tellUser() {},
  };
  const event = fc.constantFrom('stop', 'stop', 'stop twice at once', 'failure', 'resume', 'dispatch');
  let [runs, sendBacks] = [0, 0];

  await fc.assert(
    fc.asyncProperty(fc.array(event, { minLength: 3, maxLength: 9 }), async (events) => {
      const session = `session-${runs++}`;
      const conversation = {
        host: 'claude-code',
        session,
        cwd: box.project,
        root: box.project,
        hostPid: null,
        planMode: false,
        canStart: () => true,
      };
      const sentBack = [];
      let [calls, worker] = [0, null];
      const end = async (ending, reachable) => {
        const turn = {
          ...worker,
          role: null,
          prompt: null,
          ending,
          answer: 'Done.',
          toolLog: null,
          responses: [],
          model: null,
          reachable,
        };
        if (await concludeWorker(context, conversation, turn)) sentBack.push(turn.agentId);
      };
      const stop = () => end({ kind: 'whole' }, true);
      for (const each of ['dispatch', ...events]) {
        const callId = `call-${calls++}`;
        if (each === 'dispatch') {
          const call = {
            callId,
            parentAgent: null,
            role: 'worker',
            description: '',
            prompt: PROMPT.replace('Fix.', session),
            model: 'opus',
            modelNamed: false,
          };
          if (!(await gateCall(context, conversation, call)).deny) worker = { callId, agentId: `agent-of-${callId}` };
        }
        if (each === 'stop') await stop();
        if (each === 'stop twice at once') await Promise.all([stop(), stop()]);
        if (each === 'failure') await end({ kind: 'cut-off', why: 'limit' }, false);
        if (each === 'resume') await gateResume(context, conversation, { agentId: worker.agentId, callId });
      }
      endConversation(context, conversation);

      expect(new Set(sentBack).size).toBe(sentBack.length);
      sendBacks += sentBack.length;
      for (const { id, verdict } of dispatches.where(ledger, 'session = ?', session)) {
        expect(['refuted', 'incomplete', 'denied', 'abandoned']).toContain(verdict);
        expect(
          attemptsOf(ledger, id).filter(({ endedAt, slotUntil }) => endedAt === null || slotUntil !== null),
        ).toEqual([]);
      }
    }),
    { seed: 5, numRuns: 25 },
  );
  expect(sendBacks).toBeGreaterThan(10);
});

it('teaches the block in 200 tokens, whatever the policy allows', () => {
  const text = lesson(Array.from({ length: 50 }, (_, index) => `npm run check:${index}`));
  // No tokenizer of these models is public, so count high: a token for each mark, and for each six letters of a word.
  expect(text.match(/[a-zA-Z]{1,6}|\d|[^\w\s]|\n/g).length).toBeLessThanOrEqual(200);
});
