import { expect, it, onTestFinished } from 'vitest';
import { scratch } from '../../test/support/scratch.js';
import { readingOf } from '../core/quota.js';
import { Ledger } from './ledger.js';
import { freshWindows, fullestWindow, recordQuota } from './quota.js';

const MINUTE = 60_000;
const NOW = Date.now();
const MINE = { host: 'claude-code', account: '/home/me/.claude' } as const;

function store() {
  const ledger = new Ledger(scratch().state);
  onTestFinished(() => ledger.close());
  const read = (window, usedPercent, minutesAgo, resetsIn = 60, account = MINE) =>
    recordQuota(ledger, account, readingOf(window, usedPercent, NOW + resetsIn * MINUTE, NOW - minutesAgo * MINUTE));
  return { ledger, read, fullest: (account = MINE) => fullestWindow(ledger, account, NOW) };
}

it('gives the fullest window of that account alone', () => {
  const { read, fullest } = store();
  read('five_hour', 40, 1);
  read('seven_day', 70, 1);
  read('five_hour', 99, 1, 60, { ...MINE, account: '/home/me/.claude-batch' });
  expect(fullest()).toMatchObject({ window: 'seven_day', usedPercent: 70, resetsAt: NOW + 60 * MINUTE });
  expect(fullest({ ...MINE, host: 'codex' })).toBeNull();
});

it('knows nothing from a reading that is stale, has reset, or comes from the future', () => {
  const { ledger, read, fullest } = store();
  read('seven_day', 95, 31);
  read('five_hour', 80, 9, 60);
  read('five_hour', 90, 5, -1);
  read('spend_limit', 90, -600);
  expect(fullest()).toBeNull();
  read('seven_day', 95, 29);
  expect(freshWindows(ledger, MINE, NOW)).toMatchObject([{ window: 'seven_day' }]);
});

it('takes the newest figure, though it is lower or an older one arrives after it', () => {
  const { read, fullest } = store();
  read('five_hour', 90, 10);
  read('five_hour', 20, 2);
  read('five_hour', 91, 6);
  expect(fullest()).toMatchObject({ usedPercent: 20 });
});

it('keeps one row for each figure, however often it is read', () => {
  const { ledger, read } = store();
  for (const _pass of [1, 2]) {
    read('five_hour', 10, 9);
    read('five_hour', 10, 8, 60.01);
    read('five_hour', 11, 7);
  }
  expect(ledger.all('SELECT usedPercent, firstReadAt, readAt FROM quotaReadings')).toEqual([
    { usedPercent: 10, firstReadAt: NOW - 9 * MINUTE, readAt: NOW - 8 * MINUTE },
    { usedPercent: 11, firstReadAt: NOW - 7 * MINUTE, readAt: NOW - 7 * MINUTE },
  ]);
});

it.each([null, undefined, '50', -1, Number.NaN])('makes no reading of the percentage %s', (used) => {
  expect(readingOf('five_hour', used, NOW, NOW)).toEqual([]);
});
