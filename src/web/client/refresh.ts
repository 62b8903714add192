import { fetchPage, fetchText, type Shown } from './shown.js';

const POLL_MS = 2000;
/** A page that is slow to make is asked for less often, so that it never keeps the server busy. */
const REST_PER_MS_OF_WORK = 5;
const STATES = { live: 'Live', paused: 'Paused', held: 'Paused while text is selected', stopped: 'Stopped' };

/** Follows the ledger. The button shows the state, and pauses. It reads "Live" only while nothing is held back. */
export async function keepFresh(button: HTMLElement, shown: Shown): Promise<void> {
  let paused = false;
  const show = (state: keyof typeof STATES): void => {
    if (button.textContent !== STATES[state]) button.textContent = STATES[state];
    button.className = state;
  };
  button.addEventListener('click', () => {
    if (button.className === 'held') getSelection()?.removeAllRanges();
    else paused = !paused;
    show(paused ? 'paused' : 'live');
  });

  const catchUp = async (): Promise<keyof typeof STATES> => {
    if ((await fetchText('version')) === document.body.dataset.version) return 'live';
    const { href } = location;
    const fresh = await fetchPage(href);
    if (paused || href !== location.href) return 'live';
    if (shown.wouldLoseSelection(fresh)) return 'held';
    shown.replace(fresh);
    return 'live';
  };
  for (let rest = POLL_MS; ; ) {
    await new Promise((done) => setTimeout(done, rest));
    if (paused || document.hidden) continue;
    const began = performance.now();
    const state = await catchUp().catch(() => 'stopped' as const);
    if (!paused) show(state);
    rest = Math.max(POLL_MS, (performance.now() - began) * REST_PER_MS_OF_WORK);
  }
}
