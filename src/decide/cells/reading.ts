/** A value, or why a cell has none, in words that follow the cell's text. */
export type Settled = number | string;

/** A cell whose value may depend on a convention gives its value under each one that fits it. */
export type Reading = Settled | Record<string, Settled>;

export interface SettledColumn {
  values: Settled[];
  /** The convention that decided some cell, when it was the column's other cells that showed it. */
  shown: string | null;
}

interface Conventions {
  /** The user's choice. No other is tried. */
  chosen: string | undefined;
  /** The source's key that would make the choice. */
  setting: string;
  /** Whether a cell that nothing else settles may be read by this convention. */
  usual?: (index: number) => string | undefined;
}

/** Settles cells such as 03/04/2026 and 1,234 by the conventions that fit the whole column. It never guesses. */
export function settleColumn(readings: readonly Reading[], { chosen, setting, usual }: Conventions): SettledColumn {
  let fitting: string[] | undefined;
  for (const reading of readings) {
    if (typeof reading === 'object') fitting = (fitting ?? Object.keys(reading)).filter((name) => name in reading);
  }
  let shown: string | null = null;
  const values = readings.map((reading, index): Settled => {
    if (typeof reading !== 'object') return reading;
    if (chosen) return reading[chosen] ?? `does not fit \`${setting}: ${chosen}\``;
    const agreed = (names: string[] = []): Settled | undefined => {
      const first = reading[names[0] ?? ''];
      return names.every((name) => reading[name] === first) ? first : undefined;
    };
    const names = Object.keys(reading);
    const alone = agreed(names);
    if (alone !== undefined) return alone;
    const byColumn = agreed(fitting);
    const byHabit = usual?.(index);
    if (byColumn !== undefined && fitting?.[0] !== byHabit) shown = fitting?.[0] ?? null;
    return (
      byColumn ??
      (fitting?.length ? reading[byHabit ?? ''] : undefined) ??
      `is ambiguous: set \`${setting}\` to ${names.join(' or ')} on the source`
    );
  });
  return { values, shown };
}
