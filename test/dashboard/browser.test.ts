import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { fillLedger } from '../../bench/sample-ledger.mjs';
import { auditItems, audits } from '../../src/ledger/audits.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { agentCall, agentResult, history, workerLines } from '../support/claude-logs.js';
import { describeWith, findProgram } from '../support/programs.js';
import { checkout, scratch } from '../support/scratch.js';
import { serve } from './support.js';

const HOSTILE = '"><script>window.ran = 1</script><img src=x onerror="window.ran = 1">';
const TABS = ['Overview', 'Dispatches', 'Savings', 'Audits and decisions', 'Waiting'];

describeWith(['chromium'], 'the dashboard in Chromium', () => {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram('chromium') });
  });
  afterAll(() => browser.close());

  /** `faults` gathers script errors, policy violations and requests to anywhere else. */
  async function visit(url, options = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(url) || faults.push(request.url()));
    await page.goto(url);
    const follow = async (name) => {
      await Promise.all([page.waitForEvent('load'), page.getByRole('link', { name }).first().click()]);
      expect(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), `${name} fits`).toBe(0);
      return page.innerText('main');
    };
    return { page, faults, follow };
  }

  async function filled() {
    const box = history();
    fillLedger(box.state, 900);
    const audit = {
      id: 'u1',
      fingerprint: '',
      file: 'a.yaml',
      project: '',
      screen: 'haiku',
      judge: 'opus',
      seed: '1',
      startedAt: 1,
    };
    audits.insert(box.ledger, { ...audit, question: 'Is this a billing anomaly?', status: 'done' });
    auditItems.insert(box.ledger, {
      auditId: 'u1',
      item: 'row-7',
      place: 0,
      mark: 'flag',
      ruling: 'problem',
      rulingWhy: HOSTILE,
    });
    await box.waybill(['decide', join(checkout, 'examples/decide/shots/postpone.yaml')]);
    return box;
  }

  it.each([
    { colorScheme: 'light', viewport: { width: 1280, height: 800 }, background: 'rgb(245, 246, 248)' },
    { colorScheme: 'dark', viewport: { width: 360, height: 700 }, background: 'rgb(15, 19, 26)' },
  ])('shows every page, $colorScheme and $viewport.width wide', async ({ background, ...options }) => {
    const box = await filled();
    const report = (await box.waybill(['report', '--json'])).json();
    const [rule] = (await box.waybill(['savings', '--json'])).json().rules;
    const { page, faults, follow } = await visit((await serve(box)).url, options);
    expect(await page.evaluate(() => getComputedStyle(document.body).backgroundColor)).toBe(background);

    expect(await follow('Overview')).toContain(`$${report.usage.costUsd.toFixed(2)}`);
    expect(await page.locator('.chart > svg').count()).toBe(3);
    expect(await page.locator('[data-chart=shares] rect').count()).toBe(report.dispatches.byModel.length * 2);
    expect(await follow('7 days')).not.toContain(`$${report.usage.costUsd.toFixed(2)}`);
    expect(await follow('Dispatches')).toContain('1 to 50 of 900');
    expect(await follow('Older')).toContain('51 to 100 of 900');
    expect(await follow('Savings')).toContain(
      `Routing saves ${Math.round(rule.saving.estimate * 100)}% per accepted dispatch`,
    );
    expect(await page.locator('[data-chart=saving] circle').count()).toBe(2);
    expect(await follow('Rename')).toMatch(/Afterwards[\s\S]*took out 4 of the 6 lines/);
    expect(await follow('Waiting')).toMatch(/waybill resolve d\w+/);
    expect(await follow('Rename')).toMatch(
      /checked-goes-cheapest[\s\S]*First try[\s\S]*said done[\s\S]*Sent back[\s\S]*Waits for you[\s\S]*step: Replace/,
    );
    await follow('Audits and decisions');
    expect(await follow('billing anomaly')).toContain(HOSTILE);
    await follow('Audits and decisions');
    expect(await follow('postpone')).toMatch(/Pick: [\s\S]*Ranking[\s\S]*Excluded/);
    expect(faults).toEqual([]);
  });

  it('filters and searches by keyboard alone', async () => {
    const box = await filled();
    recordDispatch(box.ledger, { source: 'hook', description: 'The one', verdict: 'blocked' }, 'a needle, 100% of it');
    const { page } = await visit(`${(await serve(box)).url}dispatches`);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press('Tab', 'Enter', 'Tab');
    await page.keyboard.type('NEEDLE, 100%');
    await press('Tab', 'b', 'Tab', 'Tab');
    await Promise.all([page.waitForEvent('load'), press('Enter')]);
    expect(page.url()).toContain('verdict=blocked');
    expect(await page.locator('tbody a').allInnerTexts()).toEqual(['The one']);
  });

  it('keeps a prompt that holds <script> as text, on the pages and in the saved report', async () => {
    const box = history();
    const row = {
      source: 'hook',
      role: HOSTILE,
      description: HOSTILE,
      modelRan: HOSTILE,
      reason: HOSTILE,
      next: 'person',
    };
    const dispatchId = recordDispatch(box.ledger, row, HOSTILE);
    attempts.insert(box.ledger, { dispatchId, reason: 'first', startedAt: 1, report: HOSTILE });
    box.write({ 'report.html': (await box.waybill(['report', '--html'])).stdout });
    const { url } = await serve(box);
    const paths = ['', `dispatches?search=${encodeURIComponent(HOSTILE)}`, `dispatch?id=${dispatchId}`, 'waiting'];
    for (const address of [...paths.map((path) => url + path), pathToFileURL(join(box.project, 'report.html')).href]) {
      // The escaping must hold without the content security policy behind it.
      const { page } = await visit(address, { bypassCSP: true });
      expect(await page.innerText('main')).toContain(HOSTILE);
      expect(await page.evaluate(() => [window.ran, document.querySelector('main script, main img')])).toEqual([
        undefined,
        null,
      ]);
    }
  });

  it('draws the saved report with nothing to load', async () => {
    const box = await filled();
    box.write({ 'report.html': (await box.waybill(['report', '--html'])).stdout });
    const { page, faults } = await visit(pathToFileURL(join(box.project, 'report.html')).href, { offline: true });
    expect(await page.locator('.chart > svg').count()).toBe(3);
    expect(faults).toEqual([]);
  });

  it('says what to do while empty, follows the work, and says when it has stopped', async () => {
    const box = history();
    const { url, stop } = await serve(box);
    box.log('s1.jsonl', [agentCall('c1'), agentResult('c1', 'w1')]);
    const { page, follow } = await visit(url);
    await page.getByRole('button', { name: 'Live' }).click();
    expect(await page.innerText('main')).toContain('waybill init');
    await page.getByRole('button', { name: 'Paused' }).click();
    box.log('s1/subagents/agent-w1.jsonl', workerLines('w1'));
    await page.getByText('Figures').first().click();

    recordDispatch(box.ledger, { source: 'hook', next: 'person' }, null);
    await page.getByRole('link', { name: 'Waiting 1' }).waitFor();
    expect(
      await page.evaluate(() => [document.activeElement.tagName, document.activeElement.parentElement.open]),
    ).toEqual(['SUMMARY', true]);
    expect(await follow('Savings')).toContain('holdout: 0.2');
    expect(await follow('Audits and decisions')).toMatch(/waybill audit[\s\S]*waybill decide/);
    await stop();
    await page.getByRole('button', { name: 'Stopped' }).waitFor();
  });

  it('shows nothing without the token', async () => {
    const { page } = await visit(new URL((await serve(await filled())).url).origin);
    expect(await page.innerText('body')).toMatch(/^Open the whole address that `waybill ui` printed/);
  });

  it('opens on the demo’s ledger', async () => {
    const { url, stop } = await serve(scratch(), ['demo', '--ui']);
    const { page, faults, follow } = await visit(url);
    for (const tab of TABS.toReversed().slice(0, -1)) await follow(tab);
    expect(await follow(await page.innerText('tbody a'))).toMatch(
      /accepted Waybill's own check passes on all 30 items, and[\s\S]*refuted[\s\S]*Escalated[\s\S]*accepted/,
    );
    expect(faults).toEqual([]);
    expect((await stop()).code).toBe(0);
  });
});
