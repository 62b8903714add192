import { join } from 'node:path';
import { expect, it } from 'vitest';
import { assistant, history, OPUS, START, user } from '../../../test/support/claude-logs.js';
import { noTokens } from '../../core/usage.js';
import { recordQuota } from '../../ledger/quota.js';
import { recordResponses } from '../../ledger/responses.js';
import { attempts, recordDispatch } from '../../ledger/writable.js';
import { asText } from '../../views/document.js';
import { fullSections } from '../../views/report/full.js';

const hour = (count) => START + count * 3_600_000;
/** Opus bills $25 for a million output tokens. */
const tokensFor = (usd) => usd * 40_000;

it("shows each window's peak beside the work of that account, and of no other", async () => {
  const box = history();
  const { ledger } = box;
  const [own, other] = [box.env.CLAUDE_CONFIG_DIR, join(box.home, '.claude-batch')];
  const turn = (at, usd) => assistant(`m${at}`, { at: hour(at), output: tokensFor(usd) });
  box.log('s1.jsonl', [user('Go.'), turn(1, 2), turn(4, 4), turn(7, 8)]);
  const dispatched = (row, place, usd) => {
    const dispatchId = recordDispatch(ledger, { ...row, startedAt: hour(2), project: '/code/shop' }, null);
    const attemptId = attempts.insert(ledger, { dispatchId, reason: 'first', startedAt: hour(2), place });
    const tokens = { ...noTokens(), output: tokensFor(usd) };
    recordResponses(ledger, [{ key: dispatchId, model: OPUS, at: hour(2), tokens }], { dispatchId, attemptId });
  };
  dispatched({ source: 'hook', host: 'claude-code' }, { account: null }, 1);
  dispatched({ source: 'run', route: 'offsite' }, { account: own }, 16);
  dispatched({ source: 'run', route: 'offsite' }, { account: other }, 32);
  const read = (account, at, usedPercent, resetsAt) =>
    recordQuota(ledger, { host: 'claude-code', account }, [
      { window: 'five_hour', usedPercent, resetsAt, readAt: hour(at) },
    ]);
  read(own, 1, 20, hour(5));
  read(own, 4, 93, hour(5) + 1000);
  read(own, 7, 11, hour(11));
  read(other, 2, 50, hour(5));

  const report = await box.report({ timezone: 'UTC' });
  const usd = (amount) => expect.closeTo(amount);
  expect(report.quota).toMatchObject([
    { account: own, usedPercent: 93, controllersUsd: usd(6), subagentsUsd: usd(1), workersUsd: usd(16) },
    { account: own, usedPercent: 11, controllersUsd: usd(8), subagentsUsd: 0, workersUsd: 0 },
    { account: other, usedPercent: 50, controllersUsd: 0, subagentsUsd: 0, workersUsd: usd(32) },
  ]);
  expect(asText(fullSections(report))).toMatch(/Plan quota[\s\S]*shop +93% +\$6.00 +\$1.00 +\$16.00\n/);
});
