import type { Exhibit } from '../core/quote.js';

export interface ChunkSize {
  items: number;
  characters: number;
}

export const CHUNK_SIZE: ChunkSize = { items: 50, characters: 60_000 };

/** Exhibits in order, as many to a chunk as fit. One that is too long for any has a chunk to itself. */
export function chunksOf(exhibits: readonly Exhibit[], size: ChunkSize): Exhibit[][] {
  const chunks: Exhibit[][] = [];
  let characters = 0;
  for (const exhibit of exhibits) {
    const last = chunks.at(-1);
    const length = exhibit.name.length + exhibit.text.length;
    characters += length;
    if (last && last.length < size.items && characters <= size.characters) {
      last.push(exhibit);
    } else {
      chunks.push([exhibit]);
      characters = length;
    }
  }
  return chunks;
}

/** A text in parts of at most `characters`, cut at line ends where it can be. */
export function partsOf(text: string, characters: number): string[] {
  const parts: string[] = [];
  let start = 0;
  while (text.length - start > characters) {
    const window = text.slice(start, start + characters);
    const lineEnd = window.lastIndexOf('\n') + 1;
    const part = lineEnd > characters / 2 ? window.slice(0, lineEnd) : window.replace(/[\ud800-\udbff]$/, '');
    parts.push(part);
    start += part.length;
  }
  return [...parts, text.slice(start)];
}
