export const COLOURS = ['var(--first)', 'var(--second)', 'var(--third)', 'var(--fourth)'] as const;
export const AXIS = { label: null, tickSize: 0, tickPadding: 8 };

const format = (options: Intl.NumberFormatOptions): ((value: number) => string) =>
  new Intl.NumberFormat('en-US', options).format;
export const percent = format({ style: 'percent' });
export const compact = format({ notation: 'compact' });
export const dollars = format({
  style: 'currency',
  currency: 'USD',
  notation: 'compact',
  minimumSignificantDigits: 1,
  maximumSignificantDigits: 3,
});
export const date = new Intl.DateTimeFormat('en-US', { month: 'short', day: 'numeric', timeZone: 'UTC' }).format;

/** A page's address, narrowed to these days. */
export function onDays(page: string | undefined, since: string, until: string): string | undefined {
  return page && `${page}${page.includes('?') ? '&' : '?'}since=${since}&until=${until}`;
}
