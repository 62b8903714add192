import type { Report } from '../../insight/report/report.js';
import { asMarkdown, asText } from '../document.js';
import { fullSections } from './full.js';
import { summarySections } from './summary.js';

export function reportText(report: Report, { full, markdown }: { full?: boolean; markdown?: boolean }): string {
  if (markdown) return asMarkdown('Waybill report', fullSections(report));
  return asText(full ? fullSections(report) : summarySections(report));
}
