import { type Exhibit, quote } from '../core/quote.js';
import { END_MARKER, isEndMarker } from '../core/report/answer-table.js';

export interface Advice {
  answer: string;
  concerns: string[];
  /** What nobody asked. */
  questions: string[];
  /** It closes with the end marker. */
  ended: boolean;
}

const HEADING =
  /^[\s#*_]*(answer|concerns?|(?:unasked |open )?questions?(?: (?:that )?(?:nobody|no one) asked)?)[\s*_]*(?:[:：][*_]*\s*(.*))?$/i;
const BULLET = /^ ?(?:[-*•]|\d+[.)])\s+/;

export function adviceBrief(question: string, exhibits: readonly Exhibit[]): string {
  return [
    'You are an independent adviser. Give an opinion, and do none of the work: change nothing. You have been told nothing of what the asker thinks, so form your own view, and disagree where you have cause.',
    exhibits.length > 0 && quote(exhibits),
    `The question:\n\n${question}`,
    `Answer in this form. Cite path:line where you can, and write "none" under a heading that has nothing.\n\n## Answer\n<your view, briefly>\n\n## Concerns\n- <what could go wrong, the gravest first>\n\n## Questions nobody asked\n- <what should have been asked>\n\n${END_MARKER}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Text under no heading is part of the answer, so advice in another form is still delivered. */
export function readAdvice(text: string): Advice {
  const lines = text
    .trim()
    .replace(/^```\w*\r?\n([\s\S]*\n\W*END OF REPORT\W*?)\n```$/i, '$1')
    .split(/\r?\n/);
  const ended = isEndMarker(lines.at(-1) ?? '');
  const sections = { answer: [] as string[], concerns: [] as string[], questions: [] as string[] };
  let section = sections.answer;
  let fenced = false;
  for (const line of ended ? lines.slice(0, -1) : lines) {
    if (/^\s*```/.test(line)) fenced = !fenced;
    const [, heading, rest] = (!fenced && HEADING.exec(line)) || [];
    if (heading)
      section = /^answer/i.test(heading)
        ? sections.answer
        : /^concern/i.test(heading)
          ? sections.concerns
          : sections.questions;
    if (!heading || rest) section.push(rest ?? line);
  }
  return {
    answer: sections.answer.join('\n').trim(),
    concerns: pointsOf(sections.concerns),
    questions: pointsOf(sections.questions),
    ended,
  };
}

function pointsOf(lines: readonly string[]): string[] {
  const points: string[][] = [];
  for (const line of lines) {
    if (BULLET.test(line) || points.length === 0) points.push([]);
    points.at(-1)?.push(line.replace(BULLET, ''));
  }
  return points
    .map((point) => point.join('\n').trim())
    .filter((point) => !/^[\s\p{P}]*(none|n\/a)?[\s\p{P}]*$/iu.test(point.slice(0, 200)));
}
