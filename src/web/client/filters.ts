// The address holds the filter. A field changes its own key there, and Back brings fields and page back together.
import { fetchPage, type Shown } from './shown.js';

export function followFilters(form: HTMLFormElement, shown: Shown): void {
  const isList = new URL(form.action).pathname === location.pathname;
  /** Where the page is going, so that a second change adds to the first. */
  let wanted = location.href;

  const show = async (address: string, isNew: boolean): Promise<void> => {
    wanted = address;
    form.ariaBusy = 'true';
    const fresh = await fetchPage(address).catch(() => null);
    if (wanted !== address) return;
    form.ariaBusy = null;
    if (!fresh) return location.assign(address);
    if (isNew) history.pushState(null, '', address);
    shown.replace(fresh, { whole: !isNew });
  };

  const apply = ({ target }: Event): void => {
    const field = target as HTMLInputElement;
    // A date passes through years such as 0002 while it is typed.
    if (!field.validity.valid) return;
    const url = new URL(form.action);
    url.search = new URL(wanted).search;
    const value = field.value.trim();
    if ((url.searchParams.get(field.name) ?? '') === value) return;
    for (const key of ['page', 'id', 'attempt']) url.searchParams.delete(key);
    if (value) url.searchParams.set(field.name, value);
    else url.searchParams.delete(field.name);
    if (field instanceof HTMLInputElement) field.defaultValue = field.value;
    if (isList) void show(url.href, true);
    else location.assign(url);
  };

  form.addEventListener('change', apply);
  // The cross in a search field sends no `change`.
  form.addEventListener('search', apply);
  form.addEventListener('submit', (event) => event.preventDefault());
  addEventListener('popstate', () => {
    // A jump within the page is a step of history too.
    if (new URL(wanted).search !== location.search) void show(location.href, false);
  });
  // A page that the browser kept whole comes back with the field that led away from it.
  addEventListener('pageshow', ({ persisted }) => persisted && void show(location.href, false));
}
