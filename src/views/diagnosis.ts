import { wrapAnsi } from 'fast-wrap-ansi';
import { count, oneLine } from '../core/text.js';
import type { Diagnosis } from '../doctor/diagnose.js';

const LABELS = { ok: 'ok', warning: 'warning', problem: 'PROBLEM' };
const INDENT = 11;

/** Paths and commands are never broken inside, so that they can be copied. */
function line(label: string, text: string): string {
  const wrapped = wrapAnsi(oneLine(text), 80 - INDENT).replaceAll('\n', `\n${' '.repeat(INDENT)}`);
  return `  ${label}`.padEnd(INDENT) + wrapped;
}

export function formatDiagnosis({ findings }: Diagnosis): string {
  const sections = [...new Set(findings.map(({ host }) => host))].map((host) => [
    host ?? 'waybill',
    ...findings
      .filter((finding) => finding.host === host)
      .flatMap(({ status, message, fix }) => [
        line(LABELS[status], message),
        ...(fix ? [line('', `Fix: ${fix}`)] : []),
      ]),
  ]);
  const counts = (['problem', 'warning'] as const).flatMap((status) => {
    const total = findings.filter((finding) => finding.status === status).length;
    return total > 0 ? count(total, status) : [];
  });
  const summary = counts.length > 0 ? `Found ${counts.join(' and ')}.` : 'All is well.';
  return [...sections.map((lines) => lines.join('\n')), summary].join('\n\n');
}
