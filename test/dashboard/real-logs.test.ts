import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { describeWith } from '../support/programs.js';
import { transcripts } from '../support/real-logs.js';
import { scratch } from '../support/scratch.js';
import { countsBehindLinks, listed, PHONE, serve, useBrowser } from './support.js';

describeWith(['chromium'], 'the dashboard on real logs', () => {
  const visit = useBrowser();

  it('filters, links and copes with 390 px', async ({ skip }) => {
    skip(!existsSync(transcripts), `needs the public transcripts in ${transcripts}`);
    const box = scratch();
    const folders = ['claude-1.0', 'claude-2.1-early', 'claude-2.1-progress', 'claude-2.1-recent'];
    box.env.CLAUDE_CONFIG_DIR = folders.map((name) => join(transcripts, name)).join();
    box.env.CODEX_HOME = join(transcripts, 'codex');
    const report = async (...flags) => (await box.waybill(['report', '--json', ...flags])).json();
    const [all, codex] = [await report(), await report('--host', 'codex')];
    const { page, follow, choose, search, faults } = await visit((await serve(box)).url, PHONE);

    expect(await follow('Overview')).toContain(`$${all.usage.costUsd.toFixed(2)}`);
    const { counted, lists } = await countsBehindLinks(page);
    expect(counted.length).toBeGreaterThan(8);
    expect(lists).toEqual(counted);

    expect(await follow('Bill')).toContain(`$${all.bill.totalUsd.toFixed(2)}`);
    expect(await follow(page.locator('a[href^=conversation]').first())).toContain('Cost, turn by turn');
    expect(await page.locator('[data-chart=turnCosts] rect').count()).toBeGreaterThan(20);
    const { billUsd } = (await box.waybill(['tune', '--json', '--user'])).json();
    await follow(/^Tune$/);
    await page.getByText(`they would cost $${billUsd.toFixed(2)}`).waitFor();
    await follow(/^Tune$/);
    for (const tab of ['Savings', 'Audits and decisions', 'Waiting']) await follow(tab);

    expect(listed(await follow(/^Dispatches$/))).toBe(all.dispatches.total);
    const name = await page.locator('tbody a').last().innerText();
    await search(name.toUpperCase().split(' ').reverse().join(' '));
    expect(await follow(name)).toContain('No policy saw this dispatch');

    await follow('Overview');
    expect(codex.usage.costUsd).toBeLessThan(all.usage.costUsd);
    expect(await choose('Host', 'Codex')).toContain(`$${codex.usage.costUsd.toFixed(2)}`);
    expect(listed(await follow(/^Dispatches$/))).toBe(codex.dispatches.total);
    expect(faults).toEqual([]);
  });
});
