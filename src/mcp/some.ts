import { clip, number, oneLine } from '../core/text.js';

/** The most entries of a list that a result shows. */
export const SHOWN = 20;

/** A titled list, cut short. Nothing for an empty one. */
export function some<Entry>(title: string, entries: readonly Entry[], line: (entry: Entry) => string): string[] {
  if (entries.length === 0) return [];
  const shown = entries.slice(0, SHOWN).map((entry) => `- ${clip(oneLine(line(entry)), 240)}`);
  return [`${title}:`, ...shown, ...(entries.length > SHOWN ? [`and ${number(entries.length - SHOWN)} more`] : [])];
}
