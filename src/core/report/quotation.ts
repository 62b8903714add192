// Code that follows a citation is often no quotation, but a sketch of what happens there or a sample of its data.

/** The names that a block's language and a file's ending may have, and still be the same kind of text. */
const KINDS = [
  'javascript typescript js jsx mjs cjs ts tsx mts cts vue svelte astro',
  'python py pyi',
  'golang go',
  'rust rs',
  'ruby rb erb',
  'c h cc cpp cxx hpp objc m mm',
  'csharp cs',
  'kotlin kt kts',
  'elixir ex exs heex',
  'haskell hs',
  'shell bash sh zsh',
  'yaml yml',
  'json jsonc',
  'markdown md mdx',
  'css scss sass less',
].map((names) => names.split(' '));

const STRING_OR_COMMENT = /"[^"]*"|'[^']*'|`[^`]*`|(?:^|\s)(?:\/\/|#|--|<-|←)\s.*/g;
/** The arrows and branches of a diagram, or a step of a list. */
const DRAWN = /[→⇒↓↑↳\u2500-\u257f]|^(?:[|+`\\]-+|-+>|=>|\d+[.)]|-) /;
const FOUR_WORDS = /(?:^|\s)(?:[a-z]+ ){3}[a-z]+(?![\w(.])/i;
const MEMBER = /^[[{\s]*"[^"]+":/;

function endingOf(path: string): string {
  return path.slice(Math.max(path.lastIndexOf('.'), path.lastIndexOf('/')) + 1).toLowerCase();
}

/** Models name the language of code that they copy. A block with none is as often output, a diagram or pseudo-code. */
export function isLanguageOf(language: string, path: string): boolean {
  const [named, ending] = [language.toLowerCase(), endingOf(path)];
  return named === ending || KINDS.some((names) => names.includes(named) && names.includes(ending));
}

/** Whether these lines could be meant as the text of that file. */
export function readsAsSource(lines: readonly string[], path: string): boolean {
  const code = lines.map((line) => line.slice(0, 400).replace(STRING_OR_COMMENT, '""'));
  const isList = /^(?:md|mdx|ya?ml|txt|rst)$/.test(endingOf(path));
  if (!isList && code.some((line) => DRAWN.test(line))) return false;
  if (!isList && code.filter((line) => FOUR_WORDS.test(line)).length * 2 >= lines.length) return false;
  return /^jsonc?$/.test(endingOf(path)) || !MEMBER.test(lines.slice(0, 3).join(' '));
}
