// The page on the screen, and how a newer one takes its place.

const FOCUSABLE = 'a, button, summary, input, select, pre';
const SCROLLING = 'pre, .scroll';

const all = <Kind extends HTMLElement>(selector: string, root = document): Kind[] => [
  ...root.querySelectorAll<Kind>(selector),
];
const partsOf = (root: Document): HTMLElement[] => all('[data-part]', root);

export async function fetchText(address: string): Promise<string> {
  const response = await fetch(address);
  if (response.status === 401) throw new Error('another server has this port now');
  return response.text();
}

export async function fetchPage(address: string): Promise<Document> {
  return new DOMParser().parseFromString(await fetchText(address), 'text/html');
}

/** What tells a link, a field, a button or a fold from the others, from one version of the page to the next. */
function keyOf(element: HTMLElement): string | null | undefined {
  if (element.tagName === 'SUMMARY') return element.parentElement?.id;
  const href = element.getAttribute('href');
  return element.id || element.ariaLabel || (href && `${element.closest('[data-part]')?.id} ${href}`);
}

/** A field that has the cursor, or words that were typed and not yet sent. */
function isBeingFilled(part: HTMLElement): boolean {
  if (part instanceof HTMLInputElement && part.value !== part.defaultValue) return true;
  return part === document.activeElement && part.matches('input, select');
}

export class Shown {
  /** The HTML of each part, as the server last gave it. */
  readonly #served = new Map(partsOf(document).map((part) => [part.id, part.outerHTML]));
  readonly #draw: () => void;

  constructor(draw: () => void) {
    this.#draw = draw;
  }

  /** Whether showing `fresh` would take away text that is selected. */
  wouldLoseSelection(fresh: Document): boolean {
    const selection = getSelection();
    if (!selection || selection.isCollapsed) return false;
    return this.#changesIn(fresh).some(([old]) => !isBeingFilled(old) && selection.containsNode(old, true));
  }

  /** Replaces the parts that differ, with the same folds open, scrolled and in focus. `whole` spares no field. */
  replace(fresh: Document, { whole = false } = {}): void {
    const open = new Map(all<HTMLDetailsElement>('details').map((each) => [each.id, each.open]));
    const scrolled = all(SCROLLING).map(({ scrollLeft, scrollTop }) => [scrollLeft, scrollTop] as const);
    const focused = document.activeElement as HTMLElement;
    const place = all(FOCUSABLE).indexOf(focused);
    const key = keyOf(focused);
    const top = scrollY;

    for (const [old, part] of this.#changesIn(fresh, whole)) {
      if (!whole && isBeingFilled(old)) {
        old.className = part.className;
        continue;
      }
      this.#served.set(part.id, part.outerHTML);
      old.replaceWith(part);
      if (part.id === 'main') {
        for (const each of all<HTMLDetailsElement>('details')) each.open = open.get(each.id) ?? each.open;
        this.#draw();
      }
    }
    document.title = fresh.title;
    document.body.dataset.version = fresh.body.dataset.version;
    for (const [index, each] of all(SCROLLING).entries()) each.scrollTo(...(scrolled[index] ?? [0, 0]));
    if (!focused.isConnected) {
      const same = key ? all(FOCUSABLE).find((each) => keyOf(each) === key) : undefined;
      (same ?? all(FOCUSABLE)[place])?.focus({ preventScroll: true });
    }
    scrollTo(0, top);
  }

  #changesIn(fresh: Document, whole = false): [old: HTMLElement, part: HTMLElement][] {
    return partsOf(fresh).flatMap((part) => {
      const old = document.getElementById(part.id);
      return old && (whole || this.#served.get(part.id) !== part.outerHTML) ? [[old, part]] : [];
    });
  }
}
