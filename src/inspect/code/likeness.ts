/** The share of `part` that is in `whole`. Nothing is wholly inside anything. */
export function shareIn(part: readonly string[], whole: ReadonlySet<string>): number {
  return part.length === 0 ? 1 : part.filter((token) => whole.has(token)).length / part.length;
}

/** From 0 for sets with nothing in common to 1 for equal ones. */
export function likeness(one: ReadonlySet<string>, other: ReadonlySet<string>): number {
  if (one.size + other.size === 0) return 1;
  let shared = 0;
  for (const token of one) if (other.has(token)) shared++;
  return (2 * shared) / (one.size + other.size);
}
