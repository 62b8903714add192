import { isLanguageOf, readsAsSource } from './quotation.js';

/** A place in a file that a report points to. */
export interface Citation {
  path: string;
  /** The first line of a range. */
  line: number;
  /** Lines that the report gives as the code at that place. Empty when it quotes none. */
  quote: string[];
  /** The files named before it, whose line it may be: "main.go embeds `help.md` (line 47)". */
  orOf: string[];
}

/** One character of a path, or a route segment such as `[id]` or `/(shop)`. Prose in other scripts may touch a path. */
const PATH_PART = String.raw`(?:[\w\u00c0-\u024f.@$+~/\\…-]|\[{1,2}[\w.]{1,40}\]{1,2}(?=[/.])|(?<=/)\([\w.-]{1,40}\))`;
const PATH = new RegExp(`${PATH_PART}+`, 'g');
const LINE_AFTER = /(?::L?|#L|[`*]{0,3},? \(?(?:at |on )?lines? )(\d{1,6})(?!\.?\d|[a-zA-Z/])(?:[:,–-]L?\d+)*/y;
const LINE_BEFORE = /\blines? (\d{1,6})(?:[–-]\d+)? (?:of|in) [`*]{0,3}$/i;
const LINE_APART = /\(lines? |(?:at|on) lines? /;
const MOST_EARLIER_FILES = 12;
const MAY_CITE = /[\w*`]:L?\d|#L\d|\blines? \d/i;

/** Known endings only: `db.internal:5432` and `user.id:7` have the shape of a citation too. */
const ENDINGS =
  'astro bash c cc cfg cjs clj cmake conf cpp cs css csv cts cxx dart erb erl ex exs fs go gradle graphql groovy h hcl heex hpp hs html ini java jl js json jsonc jsx kt kts less lua m md mdx mjs ml mm mts nix php pl proto ps1 py pyi r rb rs rst sass scala scss sh sol sql svelte swift tex tf toml ts tsx txt vue xml yaml yml zig zsh';
const FILE_NAME = new RegExp(
  String.raw`(?:[\w\]\u00c0-\u024f]\.(?:${ENDINGS.replaceAll(' ', '|')})|(?:^|/)(?:Make|Docker|Gem|Rake)file)$`,
);
const NOT_A_FILE = /^\/\/|^(?:www\.|[\w.-]+\.(?:com|org|net|io|dev)\/)|^(?:node|next|vue|nuxt)\.js$/i;

/** The report speaks of a place that is not there, or not yet. */
const IMAGINED =
  /\b(?:creat(?:e|ing)(?! ?\()|new (?:file|module|test)|propos\w+|suggest\w*|e\.g|example|such as|hypothetical|imagine|suppose|would (?:be|go|live)|(?:does not|doesn't|no longer) exists?|no such|non-?existent|(?:not|n't) (?:find|found)|(?:was|were|been|is|now) (?:deleted|removed|renamed|moved)|formerly|previously)\b|\(new\)/i;
/** The code that follows is what should be there. */
const WANTED =
  /\b(?:add\w*|after|append|becomes?|better|chang\w+|consider|correct\w*|could|expected|fix\w*|insert|instead|lacks?|missing|needs?|no|prefer|propos\w+|recommend\w*|refactor\w*|renam\w+|replac\w+|rewrit\w+|roughly|should|simplif\w+|suggest\w*|to|try|updat\w+|use|with(?:out)?|pseudo\w*)\b/i;

const FENCE = /^\s*(?:```|~~~)\s*(\w*)/;
const HEADING = /^\s*(?:#{1,6} |\*\*[^*]+\*\*:?\s*$)|:\**\s*$/;
const COMMENT = /^\s*(?:\/\/|#|--|\/\*|<!--)/;
/** Code that is all that the line has left to say. With words after it, it is the subject of a sentence. */
const INLINE_QUOTE = /^[`*_)\]]*\s*[-–—:|]?\**\s*`([^`]{1,400})`[\s.|]*$/;

interface Place extends Omit<Citation, 'quote'> {
  end: number;
}

/** Adds each file that the text names to `named`. */
function placesIn(text: string, named: string[]): Place[] {
  const places: Place[] = [];
  for (const { 0: word, index: start } of text.matchAll(PATH)) {
    const written = word.length > 300 ? '' : word.replace(/\.+$/, '');
    if (!FILE_NAME.test(written) || NOT_A_FILE.test(written)) continue;
    LINE_AFTER.lastIndex = start + written.length;
    const after = LINE_AFTER.exec(text);
    const line = Number((after ?? LINE_BEFORE.exec(text.slice(Math.max(0, start - 40), start)))?.[1]);
    const end = start + written.length + (after?.[0].length ?? 0);
    const unescaped = written.replaceAll('\\_', '_').replaceAll('\\', '/');
    const path = text[end] === '_' ? unescaped.replace(/^_+/, '') : unescaped;
    const orOf = LINE_APART.test(after?.[0] ?? '') ? named.filter((other) => other !== path) : [];
    if (line > 0) places.push({ path, line, orOf, end });
    if (!named.includes(path) && named.push(path) > MOST_EARLIER_FILES) named.shift();
  }
  return places;
}

/** The words of a line that are the report's own: no code and no paths. */
function proseOf(text: string): string {
  return text.replace(/`[^`]*`/g, ' ').replace(PATH, (word) => (/\w[./]\w\w/.test(word) ? ' ' : word));
}

/** Every distinct place that a report presents as real, with the code that it quotes from there. */
export function readCitations(report: string): Citation[] {
  if (!MAY_CITE.test(report)) return [];
  const found: Citation[] = [];
  const named: string[] = [];
  let heading = '';
  let fence: string | null = null;
  /** The citation that the next lines of code would belong to. */
  let quoting: Citation | undefined;

  for (const text of report.split(/\r?\n/)) {
    const language = FENCE.exec(text)?.[1];
    if (language !== undefined) {
      if (fence !== null) quoting = undefined;
      fence = fence === null ? language : null;
      continue;
    }
    if (!text.trim()) continue;
    const places = fence === null || MAY_CITE.test(text) ? placesIn(text, named) : [];
    // In a block only a comment cites. Anything else is a string in the code or a program's output.
    if (fence !== null && !(places.length > 0 && COMMENT.test(text))) {
      if (quoting && !COMMENT.test(text) && isLanguageOf(fence, quoting.path)) quoting.quote.push(text.trim());
      continue;
    }
    quoting = undefined;
    const isHeading = fence === null && HEADING.test(text);
    if (places.length === 0 && !isHeading) continue;
    const own = proseOf(text);
    if (isHeading && (places.length === 0 || text.startsWith('#'))) heading = own;
    if (IMAGINED.test(own) || (fence === null && IMAGINED.test(heading))) continue;

    const mayQuote = !WANTED.test(own) && !WANTED.test(heading);
    for (const { path, line, orOf, end } of places) {
      const inline = mayQuote ? INLINE_QUOTE.exec(text.slice(end, end + 450))?.[1] : undefined;
      const citation = { path, line, orOf, quote: inline ? [inline] : [] };
      found.push(citation);
      // A label introduces a quotation. After a whole sentence, a block may as well be the remedy.
      if (mayQuote && !inline && places.length === 1 && (own.match(/[a-z]+/gi) ?? []).length <= 6) quoting = citation;
    }
  }
  const distinct = new Map<string, Citation>();
  for (const citation of found) {
    if (!readsAsSource(citation.quote, citation.path)) citation.quote = [];
    const key = `${citation.path}:${citation.line}`;
    if (!distinct.get(key)?.quote.length) distinct.set(key, citation);
  }
  return [...distinct.values()];
}

/** The part of a file's name that `readCitations` would pick up: all of it, unless it has a space or another script. */
export function citedName(name: string): string {
  return name.match(PATH)?.at(-1) ?? name;
}
