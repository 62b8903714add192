import { describeCost } from '../ask/cost.js';
import { describeBound, headline } from '../audit/describe.js';
import type { ProjectedStage, Projection } from '../audit/projection.js';
import type { AuditedItem, AuditResult } from '../audit/result.js';
import { count, dollars, listSome, number, oneLine } from '../core/text.js';
import { asText } from './document.js';
import { bullets, paragraphs, UNCLIPPED } from './prose.js';
import { formatTable } from './table.js';

const ROWS_SHOWN = 100;

export function formatProjection({ question, items, unreadable, screen, judge, projectedCostUsd }: Projection): string {
  const row = (name: string, stage: ProjectedStage): string[] => [
    name,
    stage.model && stage.model !== stage.worker ? `${stage.worker} (${stage.model})` : stage.worker,
    number(stage.items),
    number(stage.calls),
    dollars(stage.costUsd),
  ];
  const unpriced = new Set([screen, judge.most].filter(({ costUsd }) => costUsd === null).map(({ worker }) => worker));
  const cost = projectedCostUsd
    ? `about ${dollars(projectedCostUsd.least)} to ${dollars(projectedCostUsd.most)}, by how much the screen flags. A model's thinking adds to it.`
    : `unknown, since no price is known for ${[...unpriced].join(' and ')}. prices.yaml can give one.`;
  const figures = ['items', 'calls', 'cost'].map((title) => ({ title, align: 'right' as const }));
  return paragraphs(
    asText([{ blocks: [question, `${count(items.length, 'item')}: ${listSome(items, 5)}`] }]),
    bullets(
      `Not text, so sent to nobody (${number(unreadable.length)})`,
      unreadable.slice(0, 5).map(({ item, why }) => `${item}: ${why}`),
    ),
    formatTable(
      [{ title: 'stage' }, { title: 'worker' }, ...figures],
      [row('screen', screen), row('judge, none flagged', judge.least), row('judge, all flagged', judge.most)],
    ),
    asText([{ blocks: [`Projected cost: ${cost}`, 'No worker was called.'] }]),
  );
}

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
