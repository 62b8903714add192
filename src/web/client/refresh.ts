const POLL_MS = 2000;
/** A page that is slow to make is asked for less often, so that it never keeps the server busy. */
const REST_PER_MS_OF_WORK = 5;
const KEPT_PARTS = 'main, .bar nav';
const FOCUSABLE = 'a, button, summary, input, select, pre';

async function fetchText(address: string): Promise<string> {
  const response = await fetch(address);
  if (response.status === 401) throw new Error('another server has this port now');
  return response.text();
}

/** Typing and selecting would be lost in a refresh, so it waits for them. */
function isInUse(): boolean {
  return Boolean(document.activeElement?.closest('form')) || getSelection()?.isCollapsed === false;
}

/** Puts the new page in the old one's place, with the same parts open, scrolled and in focus. */
function swap(fresh: Document, draw: () => void): void {
  const all = <Kind extends HTMLElement>(selector: string): Kind[] => [...document.querySelectorAll<Kind>(selector)];
  const open = new Map(all<HTMLDetailsElement>('details').map((each) => [each.id, each.open]));
  const scrolled = all('pre, .scroll').map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop] as const);
  const focused = all(FOCUSABLE).indexOf(document.activeElement as HTMLElement);
  const href = document.activeElement?.closest('main a')?.getAttribute('href');
  const top = scrollY;

  const parts = [...fresh.querySelectorAll(KEPT_PARTS)];
  for (const [index, part] of all(KEPT_PARTS).entries()) part.replaceChildren(...(parts[index]?.childNodes ?? []));
  document.body.dataset.version = fresh.body.dataset.version;
  for (const each of all<HTMLDetailsElement>('details')) each.open = open.get(each.id) ?? each.open;
  draw();
  for (const [index, each] of all('pre, .scroll').entries()) each.scrollTo(...(scrolled[index] ?? [0, 0]));
  const sameLink = all('main a').find((each) => each.getAttribute('href') === href);
  (sameLink ?? all(FOCUSABLE)[focused])?.focus({ preventScroll: true });
  scrollTo(0, top);
}

/** Follows the ledger. The button shows the state, and pauses. */
export async function keepFresh(button: HTMLElement, draw: () => void): Promise<void> {
  let paused = false;
  const show = (state: string): void => {
    if (button.textContent !== state) button.textContent = state;
    button.className = state.toLowerCase();
  };
  button.addEventListener('click', () => {
    paused = !paused;
    show(paused ? 'Paused' : 'Live');
  });
  for (let rest = POLL_MS; ; ) {
    await new Promise((done) => setTimeout(done, rest));
    if (paused || document.hidden) continue;
    const began = performance.now();
    try {
      if ((await fetchText('version')) !== document.body.dataset.version && !isInUse()) {
        const fresh = new DOMParser().parseFromString(await fetchText(location.href), 'text/html');
        if (!isInUse()) swap(fresh, draw);
      }
      if (!paused) show('Live');
    } catch {
      show('Stopped');
    }
    rest = Math.max(POLL_MS, (performance.now() - began) * REST_PER_MS_OF_WORK);
  }
}
