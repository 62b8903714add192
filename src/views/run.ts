import { clip, count, listSome, number, oneLine } from '../core/text.js';
import type { RunResult } from '../run/digest.js';
import type { Preview } from '../run/plan.js';
import { paragraphs, quoted } from './prose.js';

const ITEMS_SHOWN = 10;
const ANSWER_SHOWN = 20_000;

export function formatPreview(preview: Preview): string {
  const { items, alreadyDone, chunks, route, rule, action, message } = preview;
  const sizes = [...new Set(chunks)].sort((a, b) => a - b).map(number);
  const more = items.length - ITEMS_SHOWN;
  const done = alreadyDone.length > 0 ? ` (${number(alreadyDone.length)} more pass already, and are left out)` : '';
  const proof = preview.checkable ? 'its check fails now, as it should' : 'no check can accept it';
  return [
    `Class:  ${preview.class}; ${proof}`,
    `Rule:   ${rule ? `${rule} (${action})` : 'none matches'}${message ? `: ${oneLine(message)}` : ''}`,
    `Route:  ${route.length > 0 ? `${listSome(route, 10).replaceAll(', ', ', then ')}` : 'none, it would be denied'}`,
    ...(items.length > 0
      ? [`Chunks: ${number(chunks.length)}, of ${sizes.join(' or ')} ${sizes.join() === '1' ? 'item' : 'items'}`]
      : []),
    `Items:  ${items.length > 0 ? `${number(items.length)}${done}` : 'none, it is a single task'}`,
    ...items.slice(0, ITEMS_SHOWN).map((item) => `  ${clip(oneLine(item), 200)}`),
    ...(more > 0 ? [`  and ${count(more, 'more', 'more')} (--json lists all)`] : []),
    ...preview.notices.map((notice) => `Note: ${oneLine(notice)}`),
    'No worker was started.',
  ].join('\n');
}

/** The answer to a single task that changed no file is its whole result, and so is a sample's patch, so they are shown. */
export function withAnswer(digest: string, { run }: RunResult, read: (file: string) => string | null): string {
  const answer = run?.answerFile && !run.patch && run.counts.items === 0 ? read(run.answerFile) : null;
  const diff = run?.sample && run.patch ? read(run.patch) : null;
  const shown = answer || diff;
  return paragraphs(shown ? quoted(clip(shown.trim(), ANSWER_SHOWN)) : '', digest);
}
