import { indexLoosely, looseKey } from './keys.js';

export interface Dependents {
  /** For each candidate, the number of other rows that name it. */
  counts: Uint32Array;
  /** Entries that name no row. */
  strangers: string[];
}

/** One pass over every row's list. `rows` may hold keys that are no candidates: those can depend on one too. */
export function countDependents(
  candidates: ReadonlyMap<string, number>,
  rows: ReadonlyMap<string, readonly string[]>,
): Dependents {
  const counts = new Uint32Array(candidates.size);
  const strangers = new Set<string>();
  let loosely: Map<string, string[]> | undefined;
  const placesLike = (name: string): number[] | undefined => {
    loosely ??= indexLoosely(candidates.keys());
    return loosely.get(looseKey(name))?.map((key) => candidates.get(key) as number);
  };

  // Spreadsheets turn 007 into 7 and 4 into 4.0, and people write `3 4`. To miss such a name would lift a protection.
  const placesOf = (entry: string): number[] => {
    const exact = candidates.get(entry);
    if (exact !== undefined) return [exact];
    if (rows.has(entry)) return [];
    const whole = placesLike(entry);
    if (whole) return whole;
    const parts = entry.split(/[\s/&+]+/).map(placesLike);
    if (parts.includes(undefined)) strangers.add(entry);
    return parts.flatMap((places) => places ?? []);
  };

  for (const [key, entries] of rows) {
    if (entries.length === 0) continue;
    const own = candidates.get(key);
    for (const place of new Set(entries.flatMap(placesOf))) {
      if (place !== own) counts[place] = (counts[place] ?? 0) + 1;
    }
  }
  return { counts, strangers: [...strangers] };
}
