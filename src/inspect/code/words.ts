/** Any two tests have these in common. */
const FRAMEWORK_WORD =
  /^(tests?|should|expect|assert|require|that|to|be|is|equals?|eq|strict|deep|self|t|true|false|null)$/;

/** The words in names and strings, which outlast a rename, another letter case and another framework. */
export function wordsOf(texts: Iterable<string>): Set<string> {
  const words = new Set<string>();
  for (const text of texts) {
    for (const word of text.match(/\p{Lu}?\p{Ll}+|\p{Lu}+(?!\p{Ll})|\p{Lo}+|\d+/gu) ?? [])
      words.add(word.toLowerCase());
  }
  return new Set([...words].filter((word) => !FRAMEWORK_WORD.test(word)));
}

/** The share of `part` that is in `whole`, where a word counts for less the more holders it has. */
export function rareShare(
  part: ReadonlySet<string>,
  whole: ReadonlySet<string>,
  holders: ReadonlyMap<string, number>,
): number {
  let [found, total] = [0, 0];
  for (const word of part) {
    const weight = 1 / (1 + (holders.get(word) ?? 0));
    total += weight;
    if (whole.has(word)) found += weight;
  }
  return total === 0 ? 0 : found / total;
}
