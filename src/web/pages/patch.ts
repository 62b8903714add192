// A run's patch, file by file.
import { html } from 'hono/html';
import { isWaybillError } from '../../core/errors.js';
import { count, number } from '../../core/text.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type ChangedFile, type Diff, diffKept } from '../../run/review/diff.js';
import { runs } from '../../run/state.js';
import { splitPatch } from '../../tree/patch-file.js';
import { formatName, formatPatch } from '../../views/diff.js';
import { type Content, card, fold, type Html, link, prose, sentence } from '../parts.js';

const [MOST_FILES, OPEN_FILES, MOST_LINES, LONGEST_LINE] = [300, 8, 5000, 2000];
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

function size({ added, removed }: Pick<ChangedFile, 'added' | 'removed'>): Content {
  if (added === null) return 'binary';
  return html`<span class="good">+${number(added)}</span> <span class="bad">−${number(removed ?? 0)}</span>`;
}

function linesOf(patch: Buffer): string[] {
  const lines = formatPatch(patch, false).split('\n');
  const first = lines.findIndex((line) => line.startsWith('@@ '));
  // With no hunk, the header says all there is: a mode, a move or binary data.
  return lines.slice(first < 0 ? 1 : first);
}

/** A line has its number in the new file. */
function numbered(lines: readonly string[]): Html {
  let next = 0;
  const rows = lines.map((line) => {
    const start = /^@@ -\S+ \+(\d+)/.exec(line)?.[1];
    if (start) next = Number(start);
    const place = next > 0 && /^[ +]/.test(line) && String(next++);
    const shown = line.length > LONGEST_LINE ? `${line.slice(0, LONGEST_LINE)}… (cut here)` : line;
    return html`<span class="${KINDS[line.charAt(0)]}" data-line="${place}">${shown}</span>`;
  });
  return html`<pre class="patch" tabindex="0">${rows}</pre>`;
}

function filesOf({ files, patch }: Diff, whole: string): Content {
  let room = MOST_LINES;
  let isCut = files.length > MOST_FILES;
  const folds = splitPatch(patch)
    .slice(0, MOST_FILES)
    .map(({ bytes }, index) => {
      const file = files[index] as ChangedFile;
      const lines = room > 0 ? linesOf(bytes) : ['…'];
      isCut ||= lines.length > room;
      const shown = lines.slice(0, Math.max(1, room));
      room -= shown.length;
      const name = formatName(file.from ? `${file.from} → ${file.path}` : file.path);
      const summary = html`<code>${name}</code><span>${file.status !== 'changed' && `${file.status} `}${size(file)}</span>`;
      return fold(`file-${index}`, summary, numbered(shown), index < OPEN_FILES);
    });
  return [
    html`<div class="files">${folds}</div>`,
    isCut && html`<p class="note">${prose(`Cut here. \`${whole}\` has all of it.`)}</p>`,
  ];
}

/** The run's result, or the patch of one attempt, counted from 1. */
export async function patchCard(ledger: Ledger, id: string, attempt?: number): Promise<Html> {
  const title = attempt ? `The patch of attempt ${attempt}` : 'The patch';
  const back = attempt && html` ${link('dispatch', { id }, 'Show the result')}`;
  let body: Content;
  try {
    const diff = await diffKept({ ledger, env: process.env }, id, { attempt, readable: true });
    const total = (key: 'added' | 'removed'): number => diff.files.reduce((sum, file) => sum + (file[key] ?? 0), 0);
    const isResult = !attempt && runs.get(ledger, id)?.outcome?.patch;
    const what = isResult
      ? 'The work that stands'
      : `${attempt ? 'This' : 'The last'} attempt was ${diff.verdict ?? 'not judged'}`;
    body = [
      html`<p class="note">${count(diff.files.length, 'file')}, ${size({ added: total('added'), removed: total('removed') })}. ${what}.${back}</p>`,
      filesOf(diff, `waybill diff ${id}${attempt ? ` --attempt ${attempt}` : ''}`),
    ];
  } catch (error) {
    if (!isWaybillError(error)) throw error;
    body = html`<p class="note">${sentence(error.message)}${back}</p>`;
  }
  return html`<div id="patch">${card(title, body)}</div>`;
}
