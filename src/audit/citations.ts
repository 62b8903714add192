import type { Exhibit } from '../core/quote.js';
import { citedName, readCitations } from '../core/report/citations.js';
import { clip, count, oneLine } from '../core/text.js';
import { inventedLine } from '../evidence/cited/quotes.js';
import { nameOf } from '../evidence/cited/tree.js';
import type { AuditPlan } from './load.js';

/** A line with no file named, or in a file of a kind that `readCitations` does not know. */
const OWN_LINE = /(?:\b[Ll]ines? |(?<![\w#])L|([^\s`(]+\.\w+):)(\d{1,9})\b(?![.,]\d)/g;

/**
 * Gives what is false in the places that a judge cites about an item, or null. It saw nothing but the question and the
 * items, so its words are held against those. What can't be told either way passes.
 */
export function citationChecker({ spec, items, areFiles }: AuditPlan): (item: Exhibit, why: string) => string | null {
  const files = new Map<string, Exhibit[]>();
  const shortName = (path: string): string => citedName(nameOf(path)).toLowerCase();
  for (const item of areFiles ? items : []) {
    if ('text' in item && !files.get(shortName(item.name))?.push(item)) files.set(shortName(item.name), [item]);
  }

  return (item, why) => {
    const wasShown = (words: string): boolean => item.text.includes(words) || spec.question.includes(words);
    const isOwn = (path: string): boolean => areFiles && shortName(path) === shortName(item.name);
    const pastTheEnd = (line: number, among: readonly Exhibit[]): string | null => {
      const lines = among.reduce(
        (most, { text }) => Math.max(most, text.replace(/\n$/, '').split(/\r\n?|\n/).length),
        0,
      );
      // The line after the last is where something would be appended, and a log may speak of another file's lines.
      const isPast = line > lines + 1 && !new RegExp(`(?:line |\\w:)${line}\\b`, 'i').test(item.text);
      return isPast ? `is past the end of the file, which has ${count(lines, 'line')}` : null;
    };

    const citations = readCitations(why);
    for (const { path, line, quote } of citations) {
      const isItself = isOwn(path) && `/${item.name}`.endsWith(`/${path}`);
      const cited = isItself ? [item] : (files.get(shortName(path)) ?? []);
      if (cited.length === 0 && wasShown(nameOf(path))) continue;
      if (cited.length === 0) return `\`${path}:${line}\` names a file that the judge was not shown`;
      const invented = inventedLine(quote, [item.text, ...cited.map(({ text }) => text)]);
      const wrong =
        pastTheEnd(line, cited) ?? (invented && `quotes code that is not there: \`${clip(oneLine(invented), 80)}\``);
      if (wrong) return `\`${path}:${line}\` ${wrong}`;
    }
    const placed = new Set(citations.map(({ line }) => line));
    for (const [, path, line] of areFiles ? why.matchAll(OWN_LINE) : []) {
      if (placed.has(Number(line)) || (path && !isOwn(path))) continue;
      const wrong = pastTheEnd(Number(line), [item]);
      if (wrong) return `line ${line} ${wrong}`;
    }
    return null;
  };
}
