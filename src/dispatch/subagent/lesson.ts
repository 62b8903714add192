import { briefPattern } from '../../core/contract/patterns.js';

const MOST_TOKENS = 200;
const MOST_SHOWN = 20;
const IN_PROMPT = 'open its prompt with';

/**
 * What a controller is told at start-up. It is paid for on every turn, so it stays under 200 tokens, but for a
 * longer `wayIn`: the clause that says where the block goes.
 */
export function lesson(allowed: readonly string[], wayIn = IN_PROMPT): string {
  const entries = allowed.map((pattern) =>
    briefPattern(pattern)
      .replace(/^(grep|test) \*$/, '$1')
      .replace('<paths>', 'PATH'),
  );
  let shown = Math.min(entries.length, MOST_SHOWN);
  while (shown > 0 && tokensOf(lessonWith(entries, shown, IN_PROMPT)) >= MOST_TOKENS) shown--;
  return lessonWith(entries, shown, wayIn);
}

function lessonWith(entries: readonly string[], shown: number, wayIn: string): string {
  const names = [...entries.slice(0, shown), ...(shown < entries.length ? ['more in policy'] : [])];
  return `Waybill checks agent work. If a task has a rule, ${wayIn}:
\`\`\`waybill
items: src/**, !src/gen # or omit
step: Rename old to new
output: Edits
check: '! grep -qw old "$ITEM"' # fails now, passes after
\`\`\`
Also $ITEM_STEM, $ITEM_DIR. Add guard: [what stays green], permit: [paths to delete or weaken], setup, env, finalGuard. Only these run, joined by &&: ${names.join(', ') || 'none yet'}.
Else a block of only \`judgment: why\` or \`review: what\`. Lookups need none. Trust only the verdict.`;
}

/** No tokenizer of these models is public, so this counts high: one for each mark, and for each six letters of a word. */
function tokensOf(text: string): number {
  return text.match(/[a-zA-Z]{1,6}|\d|[^\w\s]|\n/g)?.length ?? 0;
}
