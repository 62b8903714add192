import { afterEach, expect, it, vi } from 'vitest';
import { withNoticeIfSlow } from './slow-checks.js';

afterEach(() => vi.useRealTimers());

it('says once in a run that checks are slow, and nothing of quick ones', async () => {
  vi.useFakeTimers();
  const told = [];
  const job = { plan: { options: { checkTimeoutSeconds: 1800 } }, context: { tellUser: (line) => told.push(line) } };
  const check = async (seconds) => {
    const checking = withNoticeIfSlow(job, 'cheap', new Promise((done) => setTimeout(done, seconds * 1000, 'judged')));
    await vi.runAllTimersAsync();
    return checking;
  };
  expect([await check(59), told]).toEqual(['judged', []]);
  await check(61);
  await check(300);
  expect(told).toEqual([expect.stringMatching(/^cheap has finished.*1,800 seconds$/)]);
});
