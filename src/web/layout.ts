import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { html } from 'hono/html';
import { number } from '../core/text.js';
import { packageRoot } from '../system/package-root.js';
import { address } from './address.js';
import type { Html, Page, Tab } from './parts.js';

const TABS: Record<Tab, string> = {
  './': 'Overview',
  bill: 'Bill',
  dispatches: 'Dispatches',
  savings: 'Savings',
  tune: 'Tune',
  advice: 'Audits and decisions',
  waiting: 'Waiting',
};

const LOGO = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#2563c9"/><path d="M7 11l4.500 11L16 13l4.500 9L25 11" fill="none" stroke="#fff" stroke-width="3" stroke-linecap="round" stroke-linejoin="round"/></svg>',
)}`;

export function asset(kind: 'js' | 'css'): string {
  return readFileSync(join(packageRoot, `dist/dashboard.${kind}`), 'utf8');
}

export function frame(
  page: Page,
  parts: { head: Html; bar: Html; filters?: Html; end?: Html; version?: string },
): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${page.title} · Waybill</title>
<link rel="icon" href="${LOGO}">
${parts.head}
</head>
<body data-version="${parts.version}">
<a class="skip" href="#main">Skip to the content</a>
<header class="bar"><div><span class="brand"><img src="${LOGO}" alt="" width="22" height="22">Waybill</span>${parts.bar}</div></header>
${parts.filters}
<main id="main" tabindex="-1" data-part>
<div class="heading"><h1>${page.title}</h1>${page.lead && html`<p>${page.lead}</p>`}</div>
${page.body}
</main>
${parts.end}
</body>
</html>
`;
}

export interface Surroundings {
  tab: Tab;
  filters: Html;
  version: string;
  /** Whatever the filter. */
  waiting: number;
}

export function dashboardPage(page: Page, { tab, filters, version, waiting }: Surroundings): Html {
  const tabs = Object.entries(TABS).map(
    ([href, name]) =>
      html`<a href="${address(href)}" aria-current="${href === tab ? 'page' : 'false'}">${name}${
        href === 'waiting' && waiting > 0 && html` <span class="count">${number(waiting)}</span>`
      }</a>`,
  );
  return frame(page, {
    version,
    filters,
    end: html`<p id="toast" role="status"></p>`,
    head: html`<link rel="stylesheet" href="dashboard.css"><script src="dashboard.js" defer></script>`,
    bar: html`<nav id="tabs" aria-label="Pages" data-part>${tabs}</nav><button type="button" id="live" title="Pause or resume refreshing" aria-live="polite">Live</button>`,
  });
}
