/** Rows by key, in the order in which the keys first appear. `Map.groupBy` needs Node 21. */
export function groupsOf<T, Key>(rows: readonly T[], keyOf: (row: T) => Key): Map<Key, [T, ...T[]]> {
  const groups = new Map<Key, [T, ...T[]]>();
  for (const row of rows) {
    const key = keyOf(row);
    const group = groups.get(key);
    if (group) group.push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

/** What is left of `these` once each of `those` has cancelled one with the same key. */
export function without<T>(these: readonly T[], those: readonly T[], keyOf: (each: T) => string): T[] {
  const left = new Map<string, number>();
  for (const each of those) left.set(keyOf(each), (left.get(keyOf(each)) ?? 0) + 1);
  return these.filter((each) => {
    const count = left.get(keyOf(each)) ?? 0;
    left.set(keyOf(each), count - 1);
    return count <= 0;
  });
}
