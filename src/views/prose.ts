import { oneLine } from '../core/text.js';

/** A table's width where a key, a rule's name or a reason must be shown whole. */
export const UNCLIPPED = 2000;

export function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join('\n\n');
}

export function bullets(title: string, lines: readonly string[]): string {
  return lines.length === 0 ? '' : `${title}\n${lines.map((line) => `- ${oneLine(line)}`).join('\n')}`;
}

/** A model's words with every line marked, so that none can pass for Waybill's own. */
export function quoted(text: string): string {
  return text.replace(/^/gm, '> ').replace(/^> $/gm, '>');
}
