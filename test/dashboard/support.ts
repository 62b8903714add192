import { chromium } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { findProgram } from '../support/programs.js';

/** Starts `waybill ui` or `waybill demo --ui`, and gives its address. `stop` is Ctrl-C. */
export async function serve(box, args = ['ui']) {
  const running = box.waybill(args);
  const stop = () => {
    running.child.kill('SIGINT');
    return running;
  };
  onTestFinished(stop);
  const url = await new Promise((found, fail) => {
    running.child.stdout.on('data', (text) => /http:\S+/.test(text) && found(/http:\S+/.exec(text)[0]));
    running.then(({ stderr }) => fail(new Error(stderr)));
  });
  return { url, stop };
}

export const PHONE = { viewport: { width: 390, height: 800 } };

/** Starts Chromium for a suite. `faults` gathers script errors, policy violations and requests to anywhere else. */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: findProgram('chromium') });
  });
  afterAll(() => browser.close());

  return async function visit(url, options = {}) {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const faults = [];
    const root = url.replace(/[^/]*(\?.*)?$/, '');
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => message.type() === 'error' && faults.push(message.text()));
    page.on('request', (request) => request.url().startsWith(root) || faults.push(request.url()));
    await page.goto(url);
    /** Clicks a link, by its name or as a locator, and gives the text of the page that it leads to. */
    const follow = async (link) => {
      const target = link.click ? link : page.getByRole('link', { name: link }).first();
      await Promise.all([page.waitForEvent('load'), target.click()]);
      expect(await offScreen(page), `after ${link}`).toEqual([]);
      return page.innerText('main');
    };
    /** Does something to the filter bar, and gives the text of the page once it has followed. */
    const filter = async (change) => {
      const before = page.url();
      await change();
      await page.waitForURL((now) => now.href !== before);
      await page.locator('#filters:not([aria-busy])').waitFor();
      return page.innerText('main');
    };
    const choose = (label, option) => filter(() => page.getByLabel(label, { exact: true }).selectOption(option));
    const search = (words) =>
      filter(async () => {
        await page.getByRole('searchbox').fill(words);
        await page.keyboard.press('Enter');
      });
    return { page, faults, follow, filter, choose, search };
  };
}

/** The costs that can't be seen without scrolling sideways, with every fold open, and the page if it is too wide. */
function offScreen(page) {
  return page.evaluate(() => {
    const shut = [...document.querySelectorAll('details:not([open])')];
    for (const fold of shut) fold.open = true;
    const cut = [...document.querySelectorAll('td, .stats b')].filter((cell) => {
      const edge = cell.closest('.scroll, .card').getBoundingClientRect().right;
      const isPast = cell.getBoundingClientRect().right > edge + 1 || cell.scrollWidth > cell.clientWidth + 1;
      return /\$\d/.test(cell.textContent) && (isPast || !cell.checkVisibility());
    });
    const isWide = document.documentElement.scrollWidth > innerWidth;
    for (const fold of shut) fold.open = false;
    return [...cut.map((cell) => cell.textContent), ...(isWide ? ['the page'] : [])];
  });
}

export const listed = (text) => Number(/([\d,]+) dispatch(es)?, newest first/.exec(text)?.[1].replaceAll(',', '') ?? 0);

/** Each link on the page that counts dispatches, with the length of the list that it leads to. */
export function countsBehindLinks(page) {
  return page.evaluate(async () => {
    const counted = [...document.querySelectorAll('main a[href^=dispatches]')].flatMap((link) => {
      const text = link.closest('.cautions li')?.textContent ?? (link.querySelector('b') ?? link).textContent;
      const isCount = /^[\d,]+($| left| logged| dispatch| of [\d,]+ dispatch)/.test(text);
      // That one counts attempts.
      return isCount && !link.href.includes('false-done')
        ? [[link.getAttribute('href'), Number(/^[\d,]+/.exec(text)[0].replaceAll(',', ''))]]
        : [];
    });
    const lengthOf = async (href) =>
      Number(/([\d,]+) dispatch(es)?, newest/.exec(await (await fetch(href)).text())?.[1].replaceAll(',', '') ?? 0);
    const lists = await Promise.all(counted.map(async ([href]) => [href, await lengthOf(href)]));
    return { counted, lists };
  });
}
