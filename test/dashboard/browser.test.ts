import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { fillLedger } from '../../bench/sample-ledger.mjs';
import { auditItems, audits } from '../../src/ledger/audits.js';
import { recordQuota } from '../../src/ledger/quota.js';
import { attempts, recordDispatch } from '../../src/ledger/writable.js';
import { HONEST, project } from '../run/support.js';
import { agentCall, agentResult, assistant, history, OPUS, START, user, workerLines } from '../support/claude-logs.js';
import { describeWith } from '../support/programs.js';
import { checkout, cliFile, scratch } from '../support/scratch.js';
import { countsBehindLinks, listed, PHONE, serve, useBrowser } from './support.js';

const HOSTILE = '"><script>window.ran = 1</script><img src=x onerror="window.ran = 1">';
const TABS = ['Overview', 'Dispatches', 'Bill', 'Savings', 'Audits and decisions', 'Waiting'];

describeWith(['chromium'], 'the dashboard in Chromium', () => {
  const visit = useBrowser();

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
    { colorScheme: 'dark', ...PHONE, background: 'rgb(15, 19, 26)' },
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
    await follow('All time');
    expect(await follow('Bill')).toContain(`$${report.bill.totalUsd.toFixed(2)}`);
    expect(await follow(/^Dispatches$/)).toContain('1 to 50 of 900');
    expect(await follow('Older')).toContain('51 to 100 of 900');
    expect(await follow('Savings')).toContain(
      `Routing saves ${Math.round(rule.saving.estimate * 100)}% per accepted dispatch`,
    );
    expect(await page.locator('[data-chart=saving] circle').count()).toBe(2);
    expect(await follow('Rename')).toMatch(/Afterwards[\s\S]*took out 4 of the 6 lines/);
    expect(await follow('Waiting')).toMatch(/waybill resolve d\w+/);
    expect(await follow('Rename')).toMatch(
      /Waits for you[\s\S]*checked-goes-cheapest[\s\S]*&& dispatch.checkable[\s\S]*First try[\s\S]*said done[\s\S]*Sent back[\s\S]*step: Replace/,
    );
    await follow('Audits and decisions');
    expect(await follow('billing anomaly')).toContain(HOSTILE);
    await follow('Audits and decisions');
    expect(await follow('postpone')).toMatch(/Pick: [\s\S]*Ranking[\s\S]*Excluded/);
    expect(faults).toEqual([]);
  });

  it('keeps one filter in the address, across pages and through Back', async () => {
    const box = await filled();
    const ofCodex = { source: 'hook', host: 'codex', project: '/home/dev/shop/billing', startedAt: START };
    recordDispatch(box.ledger, { ...ofCodex, description: 'The one', verdict: 'blocked' }, 'a needle, 100% of it');
    recordDispatch(box.ledger, { ...ofCodex, description: 'The other' }, 'a needle in hay');
    const logged = async (...flags) => (await box.waybill(['log', '--json', ...flags])).json().length;
    const { page, follow, filter, choose, search, faults } = await visit(`${(await serve(box)).url}dispatches`);
    const names = () => page.locator('tbody a').allInnerTexts();

    expect(listed(await choose('Project', 'billing'))).toBe(await logged('--project', 'billing'));
    await choose('Model', 'haiku-4-5');
    await choose('Rule', 'checked-goes-cheapest');
    await choose('Role', 'general-purpose');
    const narrow = listed(await choose('State', 'accepted'));
    expect(narrow).toBeGreaterThan(0);
    expect(narrow).toBe(await logged('--project', 'billing', '--model', 'haiku', '--state', 'accepted'));
    await follow('Clear');

    await choose('Host', 'Codex');
    await filter(() => page.getByLabel('From').fill('2026-09-01'));
    await filter(() => page.getByLabel('To', { exact: true }).fill('2026-09-30'));
    expect(await follow('Savings')).toContain('Nothing matches');
    expect(await follow('Waiting')).toMatch(/\d+ dispatches wait outside this filter/);
    expect(await follow('Overview')).toMatch(/Dispatches\s+2\s/);
    expect(listed(await follow(/^Dispatches$/))).toBe(2);
    expect(page.url()).toMatch(/since=2026-09-01&until=2026-09-30&host=codex$/);

    await search('100% NEEDLE');
    expect(await names()).toEqual(['The one']);
    await search('hay needle');
    expect(await names()).toEqual(['The other']);
    await follow('The other');
    await page.goBack();
    expect([await page.getByRole('searchbox').inputValue(), await names()]).toEqual(['hay needle', ['The other']]);
    await filter(() => page.goBack());
    expect([await page.getByRole('searchbox').inputValue(), await names()]).toEqual(['100% NEEDLE', ['The one']]);
    expect(faults).toEqual([]);
  });

  it('can be filtered by keyboard alone', async () => {
    const { page, filter } = await visit(`${(await serve(await filled())).url}dispatches`);
    await page.getByRole('searchbox').focus();
    await page.keyboard.press('Tab');
    for (const state of ['waiting', 'not+applied']) {
      await filter(() => page.keyboard.press('ArrowDown'));
      expect(page.url()).toContain(`state=${state}`);
    }
  });

  it('leads from each figure, bar and finding to the dispatches behind it', async () => {
    const box = await filled();
    const denied = { source: 'hook', role: 'Explore', verdict: 'denied', project: '/home/dev/shop/search' };
    recordDispatch(box.ledger, denied, null);
    const { page, follow } = await visit(`${(await serve(box)).url}?project=search`);
    const { counted, lists } = await countsBehindLinks(page);
    expect(counted.length).toBeGreaterThan(12);
    expect(lists).toEqual(counted);

    const { dispatches } = (await box.waybill(['report', '--json', '--project', 'search'])).json();
    const opus = dispatches.byModel.find(({ model }) => model === OPUS);
    expect(listed(await follow(page.locator('rect[aria-label$="began on opus-4-8"]')))).toBe(opus.count);
    expect(listed(await follow('Remove the filter: Began on'))).toBe(dispatches.ran.count);
    await follow('Overview');
    expect(listed(await follow(page.locator('rect[aria-label^=Workers]').last()))).toBeGreaterThan(0);
    expect(await page.getByLabel('From').inputValue()).toBe(new URL(page.url()).searchParams.get('until'));
  });

  it('offers every way forward for 29 of 30 items, and goes on refreshing while they are copied', async () => {
    const cheap = HONEST.replace('items.', "items.filter((item) => !item.includes('017')).");
    const box = project({ size: 30, workers: { cheap } });
    const { id } = (await box.run('--json')).json();
    const options = { ...PHONE, permissions: ['clipboard-read', 'clipboard-write'] };
    const { page, follow, faults } = await visit((await serve(box)).url, options);
    expect(await follow('Waiting 1')).toContain('29 of 30 items accepted (29 files), and not applied.');
    const copied = async (target) => {
      await target.click();
      await page.getByRole('status').getByText('Copied').waitFor();
      return (await page.evaluate(() => navigator.clipboard.readText())).split(' ').slice(1);
    };

    await box.waybill(await copied(page.getByText('waybill resolve')));
    await page.getByText('--dismiss').waitFor();
    expect(await page.innerText('#live')).toBe('Live');
    expect(await follow(page.locator('h2 a'))).toMatch(/29 files, \+29 −29[\s\S]*src\/f000.txt[\s\S]*-old\s+\+new/);
    await box.waybill(await copied(page.getByRole('button', { name: 'Copy waybill apply' })));
    await page.getByRole('button', { name: `Copy waybill undo ${id}` }).waitFor();
    expect(box.done()).toHaveLength(29);
    expect(await follow(/^Waiting$/)).toContain('Nothing waits for you');
    expect(faults).toEqual([]);
  });

  it('refreshes under a cursor in the search box, and says that it is paused while text is selected', async () => {
    const box = history();
    const add = (description) => recordDispatch(box.ledger, { source: 'hook', description }, null);
    add('First');
    const { page } = await visit(`${(await serve(box)).url}dispatches`);
    await page.getByRole('searchbox').pressSequentially('half a wo');
    add('Second');
    await page.getByRole('link', { name: 'Second' }).waitFor();
    await page.keyboard.type('rd');
    expect(await page.getByRole('searchbox').inputValue()).toBe('half a word');

    await page.getByRole('searchbox').clear();
    await page.getByRole('heading', { name: 'Dispatches' }).selectText();
    add('Third');
    await page.getByRole('button', { name: 'Paused while text is selected' }).waitFor();
    expect(await page.evaluate(() => String(getSelection()))).toBe('Dispatches');
    await page.click('#live');
    await page.getByRole('link', { name: 'Third' }).waitFor();
  });

  it('draws a conversation turn by turn and quota over time, at the prices in force', async () => {
    const box = history();
    const turn = (index) => assistant(`m${index}`, { input: 1e5 * index, at: START + index * 60_000 });
    box.log('s1.jsonl', [user('Go'), ...[1, 2, 3].map(turn)]);
    for (const [hours, usedPercent] of [
      [0, 12],
      [1, 57.5],
    ]) {
      const reading = {
        window: 'five_hour',
        usedPercent,
        resetsAt: START + 2 * 3_600_000,
        readAt: START + hours * 3_600_000,
      };
      recordQuota(box.ledger, { host: 'claude-code', account: box.env.CLAUDE_CONFIG_DIR }, [reading]);
    }
    const price = (input) =>
      writeFileSync(join(box.state, 'prices.yaml'), `models: { ${OPUS}: { input: ${input}, output: 1 } }`);
    price(10);
    const { page, follow } = await visit((await serve(box)).url);
    expect(await page.innerText('main')).toMatch(/Claude Code quota[\s\S]*Five hours.*57\.5%/);
    expect(await page.locator('[data-chart=quota] circle').count()).toBe(2);
    await page.getByText('What used it').click();
    expect(await follow(page.locator('details[open]').getByText('$6.00'))).toContain('The dearest conversations');
    expect(await follow('shop')).toMatch(/\$6\.00[\s\S]*Turn 3[\s\S]*300\.0k\s+\$3\.00[\s\S]*Base context/);
    expect(await page.locator('.chart > svg').count()).toBe(2);

    price('ten');
    await page.getByText('prices.yaml:1').waitFor();
    price(20);
    await page.getByText('$12.00').first().waitFor();
  });

  it('shows the levers that tune gives, with a command that applies one', async () => {
    const box = history();
    const usage = { cache_creation_input_tokens: 200_000 };
    const turn = (index) => assistant(`m${index}`, { usage, at: START + index * 600_000, cwd: box.project });
    box.log('s1.jsonl', [user('Go', { cwd: box.project }), ...[1, 2, 3, 4, 5].map(turn)]);
    const { combined } = (await box.waybill(['tune', '--json'])).json();
    expect(combined.levers).toContain('cache');
    const { page, follow, choose, faults } = await visit((await serve(box)).url, PHONE);
    await follow(/^Tune$/);
    await choose('Project', 'my project');
    await page.getByText('this project’s present ones').waitFor();
    expect(await follow(/^Tune$/)).toContain(`$${combined.usd.low.toFixed(2)}`);

    const command = await page.getByText('waybill tune --apply cache').innerText();
    const script = `waybill() { node "${cliFile}" "$@"; }; ${command} --yes`;
    expect((await box.exec(['sh', '-c', script], { cwd: box.home })).stdout).toContain('Applied.');
    await page.getByText('waybill tune --apply cache').waitFor({ state: 'detached' });
    expect(await follow('Savings')).toMatch(/no control[\s\S]*predicted saving/);
    expect(faults).toEqual([]);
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
      /accepted\s+Waybill's own check passes on all 30 items, and[\s\S]*refuted[\s\S]*Escalated[\s\S]*accepted/,
    );
    expect(faults).toEqual([]);
    expect((await stop()).code).toBe(0);
  });
});
