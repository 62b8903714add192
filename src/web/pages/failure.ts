import { html } from 'hono/html';
import { describeError, isWaybillError, messageOf } from '../../core/errors.js';
import { type Content, link, type Page, prose, sentence, type Tab } from '../parts.js';

/** The message says what kind of thing the address names. */
export class NotFound extends Error {}

export function failurePage(error: unknown, tab: Tab): { page: Page; status: 400 | 404 | 500 } {
  const page = (title: string, what: Content, advice: Content): Page => ({
    title,
    body: html`<section class="card empty"><h2>${what}</h2><p>${advice}</p></section>`,
  });
  if (error instanceof NotFound) {
    const advice = html`The address may be cut short, or be of another ledger. ${link(tab, {}, tab === './' ? 'Go to the overview' : 'Go to the list')}`;
    return { status: 404, page: page('Not found', `No ${error.message} is at this address`, advice) };
  }
  if (isWaybillError(error) && error.location) {
    const advice = html`${prose(describeError(error))}<br>This page comes back when you save the file.`;
    return { status: 500, page: page('A file needs mending', 'Waybill can’t read one of your files', advice) };
  }
  if (isWaybillError(error) && error.code === 'bad-input') {
    const advice = html`${prose(error.hint ?? '')} <a href="${tab}">Start again with no filter</a>`;
    return { status: 400, page: page('This filter can’t be used', sentence(error.message), advice) };
  }
  return { status: 500, page: page('Waybill failed', 'This page can’t be shown', sentence(messageOf(error))) };
}
