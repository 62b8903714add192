/** How far apart the words of one quoted line may lie in the source: a statement that was joined onto one line. */
const SPAN = 300;
const MAX_PLACES = 300;
const WORD = /[\p{L}\p{N}_]+/gu;

function wordsOf(line: string): string[] {
  const code = line.replace(/^\d+[\t→:|]|\s(?:\/\/|#|--|<-|←)\s.*$/g, '');
  return code.match(WORD) ?? [];
}

/** Models reflow, shorten and requote what they copy, so a line counts as found where its words stand together. */
function standTogether(words: readonly string[], source: string): boolean {
  const anchor = words.reduce((longest, word) => (word.length > longest.length ? word : longest));
  let places = 0;
  for (let at = source.indexOf(anchor); at >= 0; at = source.indexOf(anchor, at + anchor.length)) {
    if (++places > MAX_PLACES) return words.every((word) => source.includes(word));
    const near = source.slice(Math.max(0, at - SPAN), at + anchor.length + SPAN);
    if (words.every((word) => near.includes(word))) return true;
  }
  return false;
}

/** The first line of a quotation that is in none of the sources, when that goes for most of its lines. Else null. */
export function inventedLine(quote: readonly string[], sources: readonly string[]): string | null {
  const lines = quote
    .slice(0, 12)
    .map((text) => ({ text, words: wordsOf(text.slice(0, 400)) }))
    .filter(({ words }) => words.join('').length >= 6);
  const absent = lines.filter(({ words }) => !sources.some((source) => standTogether(words, source)));
  return absent.length * 3 > lines.length * 2 ? (absent[0]?.text ?? null) : null;
}
