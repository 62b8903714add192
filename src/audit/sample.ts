import { seededRandom } from '../core/statistics/random.js';
import type { AuditItemRow } from '../ledger/audits.js';

type Marked = Pick<AuditItemRow, 'item' | 'mark' | 'sampled'>;

/** Only a plain `seen` keeps an item from the judge. */
export function isFlagged({ mark }: Marked): boolean {
  return mark !== 'seen';
}

export function drawSample<Item extends Marked>(items: readonly Item[], size: number, seed: string): Item[] {
  return seededRandom(`sample ${seed}`).sample(
    items.filter((item) => !isFlagged(item)),
    size,
  );
}

/** The flagged and the sampled, shuffled together so that an item's place gives nothing away. */
export function docketOf<Item extends Marked>(items: readonly Item[], seed: string): Item[] {
  return seededRandom(`order ${seed}`).sample(items.filter((item) => isFlagged(item) || item.sampled));
}
