import { describeCost } from '../ask/cost.js';
import { describeBound, headline } from '../audit/describe.js';
import type { AuditedItem, AuditResult } from '../audit/result.js';
import { number, oneLine } from '../core/text.js';
import { asText } from './document.js';
import { bullets, paragraphs, UNCLIPPED } from './prose.js';
import { formatTable } from './table.js';

const ROWS_SHOWN = 100;

export function formatAudit(result: AuditResult): string {
  const { id, question, findings, unsure, unresolved, stages, gaps, finished, seed } = result;
  const section = (title: string, items: AuditedItem[], most = ROWS_SHOWN): string => {
    if (items.length === 0) return '';
    const rows = items.slice(0, most).map(({ item, via, why }) => [item, via ?? '', why ?? '']);
    const more = items.length > most ? `\n… and ${number(items.length - most)} more.` : '';
    return `${title} (${number(items.length)})\n${formatTable([{ title: 'item' }, { title: 'via' }, { title: 'why' }], rows, UNCLIPPED)}${more}`;
  };
  const figures = ['answered', 'calls', 'cost'].map((title) => ({ title, align: 'right' as const }));
  return paragraphs(
    asText([{ blocks: [question, headline(result)] }]),
    section('Findings', findings),
    section('Unsure, for a person', unsure),
    section('Unresolved', unresolved, 5),
    bullets('Gaps', gaps),
    asText([{ blocks: describeBound(result) }]),
    formatTable(
      [{ title: 'stage' }, { title: 'worker' }, ...figures],
      Object.entries(stages).map(([name, stage]) => [
        name,
        stage.worker,
        number(stage.items),
        number(stage.calls),
        describeCost(stage),
      ]),
    ),
    `${finished ? '' : 'The audit is unfinished. Run it again to go on where it stopped.\n'}Seed ${oneLine(seed)}. For every item: waybill audit --show ${id} --csv`,
  );
}
