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
