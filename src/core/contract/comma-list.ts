/** The entries of `a.ts, src/*.{ts,js} !gen/**`. A comma inside braces or brackets belongs to its glob. */
export function commaList(text: string): string[] {
  const entries = [''];
  let depth = 0;
  for (const piece of text.split(/([,{}()[\]]|(?<=\s)(?=![^\s(]))/)) {
    if (/^[{([]$/.test(piece)) depth++;
    if (/^[})\]]$/.test(piece) && depth > 0) depth--;
    const last = entries.length - 1;
    if (depth === 0 && piece === ',') entries.push('');
    else if (depth === 0 && piece.startsWith('!') && /\s$/.test(entries[last] ?? '')) entries.push(piece);
    else entries[last] += piece;
  }
  return entries.map((entry) => entry.trim()).filter(Boolean);
}
